remx_mlir_library(remx_optimize
  SOURCES AssignLayouts.cpp CommutePooling.cpp Constants.cpp CostModel.cpp Distribute.cpp
          ElementTypes.cpp Equivalence.cpp FoldNorms.cpp Fuse.cpp FuseEpilogues.cpp Layout.cpp
          MergeSiblings.cpp ObserveInputs.cpp Packing.cpp Pairing.cpp PostOps.cpp Quantizable.cpp
          Quantize.cpp Refolding.cpp SelectAlgorithms.cpp Simplify.cpp SplitDepth.cpp Splitting.cpp
          Subsample.cpp
  LINK remx_runtime remx_scalar remx_target)
