remx_mlir_library(remx_legalize
  SOURCES Element.cpp Legalize.cpp Routine.cpp
          Anchors.cpp Detection.cpp Ordering.cpp Regions.cpp Sampling.cpp Scatter.cpp
          Convolution.cpp Creation.cpp Elementwise.cpp Image.cpp Indexing.cpp Layout.cpp
          Normalization.cpp Pooling.cpp Product.cpp Reduction.cpp Sequence.cpp Slicing.cpp
          Diagonal.cpp ImageAugmentation.cpp Quantization.cpp Random.cpp Statistics.cpp
          Batch.cpp Csr.cpp Factorization.cpp Fourier.cpp KeepSparse.cpp LinearAlgebra.cpp Sparse.cpp
          Attention.cpp Control.cpp Ctc.cpp Loops.cpp Recurrent.cpp
  LINK remx_optimize remx_mx remx_scalar remx_target)
