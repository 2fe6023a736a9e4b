# A stand-in for the CUDA driver, NVRTC, cuBLASLt and cuDNN, which runs kernels on the CPU. It is
# never installed.
add_library(remx_cuda_emulator SHARED Compiler.cpp Driver.cpp Grid.cpp Libraries.cpp)
set_target_properties(remx_cuda_emulator PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/emulator
  CXX_VISIBILITY_PRESET default)
target_compile_definitions(remx_cuda_emulator PRIVATE
  HOST_COMPILER="${REMX_CLANG}" SOURCE_ROOT="${PROJECT_SOURCE_DIR}")
target_link_libraries(remx_cuda_emulator PRIVATE remx_cuda_headers fmt::fmt ${CMAKE_DL_LIBS})
foreach(name libcublasLt.so.13 libcudnn.so.9)
  add_custom_command(TARGET remx_cuda_emulator POST_BUILD WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/emulator
    COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 ${name})
endforeach()
