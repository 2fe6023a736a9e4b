remx_mlir_library(remx_jit
  SOURCES Archive.cpp Calibrate.cpp Compilation.cpp Diagnostics.cpp Digest.cpp Features.cpp
          GraphJson.cpp Inspect.cpp Layers.cpp Listing.cpp Locate.cpp Locks.cpp Model.cpp
          ModelFile.cpp Options.cpp Samples.cpp Session.cpp Signature.cpp Source.cpp
  LINK remx_importer remx_pipeline remx_format remx_runtime remx_libarchive)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
remx_ship_library(${XXHASH_LIBRARY} compiler)
target_include_directories(remx_jit SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(remx_jit PRIVATE ${XXHASH_LIBRARY})

add_library(remx_compiler SHARED Api.cpp)
remx_use_mlir(remx_compiler)
target_include_directories(remx_compiler INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_definitions(remx_compiler PRIVATE REMX_VERSION="${PROJECT_VERSION}")
target_link_libraries(remx_compiler PUBLIC remx_runtime PRIVATE remx_jit)
# The disk cache tells builds of the compiler apart by this.
target_link_options(remx_compiler PRIVATE LINKER:--build-id)
remx_seal_library(remx_compiler)
remx_ship(remx_compiler compiler EXPORT compiler RPATH ${REMX_NVIDIA_RPATH})
install(DIRECTORY include/ DESTINATION include COMPONENT compiler)
