# The hand-written device code goes into the compiler as text.
foreach(name Prelude Ranking TensorCores)
  file(READ device/${name}.cuh ${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS device/${name}.cuh)
endforeach()
file(CONFIGURE OUTPUT DeviceCode.inc @ONLY CONTENT [[
constexpr llvm::StringLiteral prelude = R"cuda(@Prelude@)cuda";
constexpr llvm::StringLiteral rankingRoutines = R"cuda(@Ranking@)cuda";
constexpr llvm::StringLiteral tensorCores = R"cuda(@TensorCores@)cuda";
]])

remx_mlir_library(remx_cuda_codegen
  SOURCES CostModel.cpp Generate.cpp Kernel.cpp LoopNest.cpp LowerToEmitC.cpp Multiplier.cpp
          Product.cpp Routine.cpp Scalars.cpp SelectTiles.cpp Source.cpp
  LINK remx_codegen remx_optimize remx_scalar MLIRGPUDialect MLIRTargetCpp)
