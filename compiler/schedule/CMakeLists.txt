remx_mlir_library(remx_schedule
  SOURCES FormChains.cpp LibraryFrames.cpp MergeKernels.cpp Outline.cpp Placement.cpp PlanArena.cpp
          Stages.cpp
  LINK remx_optimize)
