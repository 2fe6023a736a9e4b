remx_mlir_library(remx_scalar
  SOURCES Control.cpp Division.cpp Expansions.cpp Exponential.cpp Functions.cpp Random.cpp
          Samplers.cpp Scalar.cpp Trigonometric.cpp
  LINK remx_nn)
