# The compiler uses this too, for --emit ptx.
add_library(remx_nvrtc STATIC Nvrtc.cpp)
target_link_libraries(remx_nvrtc PUBLIC fmt::fmt ${CMAKE_DL_LIBS})

# The plug-in needs the driver's header, and links to nothing of CUDA's.
find_path(REMX_CUDA_INCLUDE_DIR cudaTypedefs.h HINTS ${REMX_CUDA_ROOT} /usr/local/cuda
          PATH_SUFFIXES include targets/x86_64-linux/include)
if(NOT REMX_CUDA_INCLUDE_DIR)
  message(STATUS "No cuda.h, so no CUDA plug-in; REMX_CUDA_ROOT says where to look")
  return()
endif()

add_library(remx_cuda MODULE Driver.cpp Gpu.cpp Kernels.cpp LaunchQueue.cpp Plugin.cpp)
target_include_directories(remx_cuda SYSTEM PRIVATE ${REMX_CUDA_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(remx_cuda PRIVATE remx_format remx_nvrtc)
remx_seal_library(remx_cuda)
add_dependencies(remx_runtime remx_cuda)
