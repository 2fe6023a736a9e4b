remx_mlir_library(remx_cpu
  SOURCES Assemble.cpp Depthwise.cpp Direct.cpp Element.cpp Emitter.cpp Epilogue.cpp Generate.cpp
          Host.cpp Kernel.cpp Lanes.cpp Link.cpp LoopNest.cpp LowerToLlvm.cpp Microkernel.cpp
          Machine.cpp Native.cpp Paired.cpp Planar.cpp Product.cpp Recurrence.cpp Routine.cpp
          RoutineLibrary.cpp Staged.cpp Windows.cpp Winograd.cpp
  LINK remx_scalar remx_target remx_bitcode lldELF lldCommon)
