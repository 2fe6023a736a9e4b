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
find_package(Eigen3 5.0 REQUIRED NO_MODULE)
set(on_eigen Cholesky Elimination Fourier GeneralEigen Qr Svd SymmetricEigen)
list(TRANSFORM on_eigen REPLACE "(.+)" "matrix/\\1.cpp")
list(APPEND sources ${on_eigen})

# ThinLTO's objects are bitcode that is simplified but not yet vectorised, which has to wait for
# the processor. Contraction is off so that thresholds and roundings fall where MXNet's do.
set(common_flags
  -std=c++${CMAKE_CXX_STANDARD} -flto=thin -O2 -DNDEBUG -fPIC -fvisibility=hidden -ffp-contract=off
  -fno-math-errno -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-stack-protector
  -fno-asynchronous-unwind-tables -U_FORTIFY_SOURCE ${REMX_WARNINGS} -Wglobal-constructors -Wno-psabi
  $<$<BOOL:${CMAKE_COMPILE_WARNING_AS_ERROR}>:-Werror> -I${PROJECT_SOURCE_DIR}
  "-isystem$<JOIN:$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>,$<SEMICOLON>-isystem>")

# This is never built. It puts the files in compile_commands.json, for editors and clang-tidy.
add_library(remx_routines OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(remx_routines PRIVATE Eigen3::Eigen)
target_compile_options(remx_routines PRIVATE -fno-exceptions -Wno-psabi)

find_program(LLVM_LINK llvm-link HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
execute_process(COMMAND ${REMX_CLANG} -dumpmachine OUTPUT_VARIABLE own_triple
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

foreach(architecture IN LISTS REMX_ARCHITECTURES)
  string(REGEX REPLACE "^[^-]+" ${architecture} triple ${own_triple})
  set(objects)
  foreach(source IN LISTS sources)
    set(flags --target=${triple} ${common_flags})
    if(source MATCHES "^(Exponential|Memory)")
      # Keeps these from being compiled into calls of themselves.
      list(APPEND flags -fno-builtin)
    elseif(source IN_LIST on_eigen)
      # Complex products then need no library call. For AVX, see compiler/cpu/PortableIntrinsics.h.
      list(APPEND flags -fcx-limited-range $<$<STREQUAL:${architecture},x86_64>:-mavx>)
    endif()
    cmake_path(GET source STEM name)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}-${architecture}.o)
    add_custom_command(OUTPUT ${object}
      COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${REMX_CLANG} "${flags}" -MD -MF ${object}.d
              -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object}
      DEPENDS ${source} DEPFILE ${object}.d COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects ${object})
  endforeach()

  set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/${architecture}.bc)
  add_custom_command(OUTPUT ${bitcode} COMMAND ${LLVM_LINK} ${objects} -o ${bitcode}
                     DEPENDS ${objects})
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
  OBJECT_DEPENDS "${bitcode_files}" COMPILE_OPTIONS $<$<CXX_COMPILER_ID:Clang>:-Wno-c23-extensions>)
# A compiler cache may not see that an embedded file has changed.
set_target_properties(remx_bitcode PROPERTIES CXX_COMPILER_LAUNCHER "")
