#ifndef REMX_MX_OPS
#define REMX_MX_OPS

include "dialects/mx/Base.td"

include "dialects/mx/Attention.td"
include "dialects/mx/Control.td"
include "dialects/mx/Convolution.td"
include "dialects/mx/Creation.td"
include "dialects/mx/Detection.td"
include "dialects/mx/Diagonal.td"
include "dialects/mx/Elementwise.td"
include "dialects/mx/Fourier.td"
include "dialects/mx/Image.td"
include "dialects/mx/Indexing.td"
include "dialects/mx/Layout.td"
include "dialects/mx/LinearAlgebra.td"
include "dialects/mx/Normalization.td"
include "dialects/mx/Ordering.td"
include "dialects/mx/Pooling.td"
include "dialects/mx/Product.td"
include "dialects/mx/Quantization.td"
include "dialects/mx/Random.td"
include "dialects/mx/Reduction.td"
include "dialects/mx/Regions.td"
include "dialects/mx/Sampling.td"
include "dialects/mx/Scatter.td"
include "dialects/mx/Sequence.td"
include "dialects/mx/Slicing.td"
include "dialects/mx/Sparse.td"
include "dialects/mx/Statistics.td"

#endif // REMX_MX_OPS
