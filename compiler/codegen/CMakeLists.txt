# What the CPU and CUDA back ends both write their kernels with.
remx_mlir_library(remx_codegen
  SOURCES Element.cpp Emitter.cpp Epilogue.cpp Lanes.cpp Nest.cpp RoutineCall.cpp
  LINK remx_target)
