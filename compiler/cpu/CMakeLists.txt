remx_mlir_library(remx_cpu
  SOURCES Assemble.cpp Chain.cpp Depthwise.cpp Direct.cpp Dots.cpp Factors.cpp Generate.cpp Host.cpp
          Kernel.cpp Link.cpp LocalGlobals.cpp LoopNest.cpp LowerToLlvm.cpp Machine.cpp
          Microkernel.cpp Native.cpp Object.cpp Paired.cpp PairedProduct.cpp
          Partition.cpp Planar.cpp PortableIntrinsics.cpp Product.cpp Recurrence.cpp
          Routine.cpp RoutineLibrary.cpp Skipping.cpp Staged.cpp Transpose.cpp Windows.cpp
          Winograd.cpp WinogradTransforms.cpp
  LINK remx_codegen remx_scalar remx_bitcode remx_format lldELF lldCommon)
