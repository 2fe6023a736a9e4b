remx_mlir_library(remx_schedule
  SOURCES LibraryFrames.cpp MergeKernels.cpp Outline.cpp Placement.cpp PlanArena.cpp
  LINK remx_optimize)
