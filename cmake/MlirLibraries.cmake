# Helpers for the targets that use MLIR.

find_package(MLIR 21.1 REQUIRED CONFIG)
find_package(LLD REQUIRED CONFIG)
# It makes bitcode for this LLVM to read, so no other version will do.
find_program(REMX_CLANG clang++ PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/StaticLlvm.cmake)

add_library(remx_mlir INTERFACE)
target_include_directories(remx_mlir SYSTEM INTERFACE
  ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS} ${PROJECT_BINARY_DIR})
# MLIR is linked statically. It identifies traits by their names as the C++ compiler spells them, so
# a libMLIR that GCC built would not recognise those of ops that Clang built into a sealed library.
target_link_libraries(remx_mlir INTERFACE
  MLIRArithToLLVM MLIRArithTransforms MLIRBuiltinToLLVMIRTranslation MLIRControlFlowToLLVM
  MLIRFuncDialect MLIRLLVMToLLVMIRTranslation MLIRMathToLLVM MLIRMathTransforms MLIROptLib
  MLIRSCFToControlFlow MLIRTransforms MLIRTranslateLib MLIRUBToLLVM MLIRVectorToLLVM remx_llvm
  fmt::fmt)
target_include_directories(remx_mlir INTERFACE ${PROJECT_SOURCE_DIR}/runtime/include)
# The compiler's own time goes to LLVM, so -O1 costs users little and halves the build.
target_compile_options(remx_mlir INTERFACE -O1)

# MLIR's headers take ten seconds a file to parse, so every target shares one precompiled copy.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(remx_precompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(remx_precompiled PRIVATE remx_mlir)
target_precompile_headers(remx_precompiled PRIVATE ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)

# remx_use_mlir(<target>): compile <target> against MLIR and the generated dialect headers.
function(remx_use_mlir target)
  target_link_libraries(${target} PRIVATE remx_mlir)
  target_precompile_headers(${target} REUSE_FROM remx_precompiled)
  # The header is precompiled as library code, which programs must then be too.
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    target_compile_options(${target} PRIVATE -fPIC)
  endif()
endfunction()

# remx_mlir_library(<name> SOURCES <file>... [LINK <target>...] [GENERATED <target>...])
function(remx_mlir_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK;GENERATED")
  add_library(${name} STATIC ${arg_SOURCES})
  remx_use_mlir(${name})
  target_link_libraries(${name} PUBLIC ${arg_LINK})
  if(arg_GENERATED)
    add_dependencies(${name} ${arg_GENERATED})
  endif()
endfunction()

# remx_tablegen(<target> <file.td> <output> <flags> [<output> <flags>]...)
function(remx_tablegen target source)
  set(outputs)
  while(ARGN)
    list(POP_FRONT ARGN output flags)
    separate_arguments(flags)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${output})
    add_custom_command(OUTPUT ${output}
      COMMAND mlir-tblgen ${flags} -I ${PROJECT_SOURCE_DIR} -I "$<JOIN:${MLIR_INCLUDE_DIRS},;-I;>"
              ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${output} -d ${output}.d --write-if-changed
      DEPENDS ${source} DEPFILE ${output}.d COMMAND_EXPAND_LISTS)
    list(APPEND outputs ${output})
  endwhile()
  add_custom_target(${target} DEPENDS ${outputs})
endfunction()
