find_package(dnnl 3.13 CONFIG REQUIRED)
if(NOT DNNL_CPU_RUNTIME STREQUAL "THREADPOOL")
  message(FATAL_ERROR "remx needs oneDNN's THREADPOOL build; this one is ${DNNL_CPU_RUNTIME}")
endif()

add_library(remx_onednn MODULE
  Attributes.cpp
  Convolution.cpp
  Matmul.cpp
  Packer.cpp
  PlanCache.cpp
  Plugin.cpp
  Rnn.cpp)
target_link_libraries(remx_onednn PRIVATE remx_format DNNL::dnnl)
remx_seal_library(remx_onednn)
