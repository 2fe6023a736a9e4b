remx_tablegen(remx_passes_generated Passes.td Passes.h.inc "-gen-pass-decls -name Remx")

# What every pass may rely on.
remx_mlir_library(remx_target
  SOURCES Calibration.cpp Device.cpp Forcing.cpp Target.cpp Winograd.cpp
  LINK remx_exec
  GENERATED remx_passes_generated)

add_subdirectory(scalar)
add_subdirectory(shapes)
add_subdirectory(legalize)
add_subdirectory(optimize)
add_subdirectory(schedule)
add_subdirectory(routines)
add_subdirectory(codegen)
add_subdirectory(cpu)
add_subdirectory(cuda)

remx_mlir_library(remx_pipeline
  SOURCES Compile.cpp FoldConstants.cpp Pipeline.cpp
  LINK remx_shapes remx_legalize remx_optimize remx_schedule remx_cpu remx_cuda_codegen
       remx_format remx_nvrtc remx_runtime)
