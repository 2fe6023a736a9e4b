remx_mlir_library(remx_optimize
  SOURCES AssignLayouts.cpp Constants.cpp CostModel.cpp Equivalence.cpp FoldNorms.cpp Fuse.cpp
          FuseEpilogues.cpp Layout.cpp Packing.cpp Pairing.cpp PostOps.cpp SelectAlgorithms.cpp Simplify.cpp
          Subsample.cpp CommutePooling.cpp
  LINK remx_target)
