find_package(simdjson REQUIRED)
get_target_property(file simdjson::simdjson LOCATION)
remx_ship_library(${file} compiler)

remx_mlir_library(remx_importer
  SOURCES AttributeText.cpp Call.cpp Graph.cpp Import.cpp Inputs.cpp LoadWeights.cpp Operators.cpp
          Parse.cpp Refusals.cpp ShapeText.cpp Translate.cpp Variables.cpp Wording.cpp
          operators/Detection.cpp operators/Ordering.cpp operators/Regions.cpp
          operators/Sampling.cpp operators/Scatter.cpp
          operators/Convolution.cpp operators/Creation.cpp operators/Elementwise.cpp
          operators/Fourier.cpp operators/LinearAlgebra.cpp operators/Sparse.cpp
          operators/Image.cpp operators/Indexing.cpp operators/Layout.cpp
          operators/Normalization.cpp operators/Pooling.cpp operators/Product.cpp
          operators/Random.cpp
          operators/Reduction.cpp operators/Sequence.cpp operators/Slicing.cpp
          Tensor.cpp operators/Diagonal.cpp operators/Statistics.cpp
          Subgraphs.cpp operators/Attention.cpp operators/Control.cpp
          Quantized.cpp operators/Fused.cpp operators/Quantization.cpp
  LINK remx_custom_call remx_runtime remx_arrays remx_mx simdjson::simdjson)
