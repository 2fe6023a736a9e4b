remx_mlir_library(remx_shapes
  SOURCES Facts.cpp InferShapes.cpp Inference.cpp Unknowns.cpp
          Detection.cpp Ordering.cpp Regions.cpp Sampling.cpp Scatter.cpp
          Convolution.cpp Creation.cpp Elementwise.cpp Image.cpp Indexing.cpp Layout.cpp
          Normalization.cpp Pooling.cpp Product.cpp Reduction.cpp Sequence.cpp Slicing.cpp
          Diagonal.cpp Quantization.cpp Random.cpp Statistics.cpp
          Fourier.cpp LinearAlgebra.cpp Sparse.cpp
          Attention.cpp Control.cpp Custom.cpp
  LINK remx_custom_call remx_runtime remx_mx remx_target)
