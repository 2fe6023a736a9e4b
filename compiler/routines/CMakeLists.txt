# The routines, as one bitcode file for each architecture, embedded in the compiler.
set(REMX_ARCHITECTURES x86_64 CACHE STRING
    "What the compiler can target: x86_64, and aarch64 if Clang finds the C++ headers for it")
set(sources
  Exponential.cpp
  Half.cpp
  Heap.cpp
  Matching.cpp
  Memory.cpp
  Nonzero.cpp
  Ordering.cpp
  Pairing.cpp
  Product.cpp
  Random.cpp
  Ranking.cpp
  Regions.cpp
  Sampling.cpp
  Scatter.cpp
  Slicing.cpp
  Sparse.cpp
  Statistics.cpp
  Suppression.cpp
)
# Keeps these from being compiled into calls of themselves.
set_source_files_properties(Exponential.cpp Memory.cpp PROPERTIES COMPILE_OPTIONS -fno-builtin)

find_package(Eigen3 5.0 REQUIRED NO_MODULE)
set(on_eigen Cholesky Elimination Fourier GeneralEigen Qr Svd SymmetricEigen)
list(TRANSFORM on_eigen REPLACE "(.+)" "matrix/\\1.cpp")
list(APPEND sources ${on_eigen})
# Complex products then need no library call. For AVX, see compiler/cpu/PortableIntrinsics.h.
set_source_files_properties(${on_eigen} PROPERTIES COMPILE_OPTIONS
  "-fcx-limited-range;$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,remx_routines_x86_64>:-mavx>")

find_program(LLVM_LINK llvm-link HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -dumpmachine OUTPUT_VARIABLE own_triple
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

foreach(architecture IN LISTS REMX_ARCHITECTURES)
  string(REGEX REPLACE "^[^-]+" ${architecture} triple ${own_triple})
  set(objects remx_routines_${architecture})
  add_library(${objects} OBJECT ${sources})
  target_link_libraries(${objects} PRIVATE Eigen3::Eigen)
  # ThinLTO's objects are bitcode that is simplified but not yet vectorised, which has to wait for
  # the processor. Contraction is off so that thresholds and roundings fall where MXNet's do.
  target_compile_options(${objects} PRIVATE
    --target=${triple} -flto=thin -O2 -g0 -DNDEBUG -ffp-contract=off -fno-math-errno
    -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-stack-protector -fno-sanitize=all
    -fno-asynchronous-unwind-tables -U_FORTIFY_SOURCE -Wglobal-constructors -Wno-psabi)

  set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/${architecture}.bc)
  add_custom_command(OUTPUT ${bitcode}
    COMMAND ${LLVM_LINK} $<TARGET_OBJECTS:${objects}> -o ${bitcode}
    DEPENDS ${objects} $<TARGET_OBJECTS:${objects}> COMMAND_EXPAND_LISTS)
  list(APPEND bitcode_files ${bitcode})
  string(APPEND cases "  if (architecture == \"${architecture}\") {
    alignas(8) static const unsigned char bytes[] = {
#embed \"${bitcode}\"
    };
    return {reinterpret_cast<const char *>(bytes), sizeof bytes};
  }\n")
endforeach()

configure_file(Bitcode.cpp.in Bitcode.cpp @ONLY)
add_library(remx_bitcode STATIC ${CMAKE_CURRENT_BINARY_DIR}/Bitcode.cpp ${bitcode_files})
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/Bitcode.cpp PROPERTIES
  OBJECT_DEPENDS "${bitcode_files}" COMPILE_OPTIONS -Wno-c23-extensions)
# A compiler cache may not see that an embedded file has changed.
set_target_properties(remx_bitcode PROPERTIES CXX_COMPILER_LAUNCHER "")
