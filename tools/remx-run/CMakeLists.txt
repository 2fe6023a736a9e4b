find_package(CLI11 REQUIRED)

# The `remx` tool shares this.
add_library(remx_run_io STATIC ArrayFiles.cpp Summary.cpp)
target_link_libraries(remx_run_io PUBLIC remx_arrays remx_runtime)

add_executable(remx-run Main.cpp)
target_compile_definitions(remx-run PRIVATE REMX_VERSION="${PROJECT_VERSION}")
target_link_libraries(remx-run PRIVATE remx_run_io CLI11::CLI11)
