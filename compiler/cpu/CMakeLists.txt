remx_mlir_library(remx_cpu
  SOURCES Assemble.cpp Chain.cpp Depthwise.cpp Direct.cpp Element.cpp Emitter.cpp Epilogue.cpp
          Generate.cpp Host.cpp Kernel.cpp Lanes.cpp Link.cpp LoopNest.cpp LowerToLlvm.cpp
          Machine.cpp Microkernel.cpp Native.cpp Paired.cpp Planar.cpp Product.cpp Recurrence.cpp
          Routine.cpp RoutineLibrary.cpp Skipping.cpp Staged.cpp Transpose.cpp Windows.cpp
          Winograd.cpp WinogradTransforms.cpp LocalGlobals.cpp Partition.cpp PortableIntrinsics.cpp
  LINK remx_scalar remx_target remx_bitcode lldELF lldCommon)
