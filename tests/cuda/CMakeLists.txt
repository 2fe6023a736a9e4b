# A stand-in for the CUDA driver and NVRTC, which runs kernels on the CPU. It is never installed.
add_library(remx_cuda_emulator SHARED Compiler.cpp Driver.cpp Grid.cpp)
set_target_properties(remx_cuda_emulator PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/emulator
  CXX_VISIBILITY_PRESET default)
target_include_directories(remx_cuda_emulator SYSTEM PRIVATE ${REMX_CUDA_INCLUDE_DIR})
target_compile_definitions(remx_cuda_emulator PRIVATE
  HOST_COMPILER="${CMAKE_CXX_COMPILER}" SOURCE_ROOT="${PROJECT_SOURCE_DIR}")
target_link_libraries(remx_cuda_emulator PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
