if(NOT REMX_BUILD_COMPILER)
  return()
endif()
find_package(GTest REQUIRED)
include(GoogleTest)

set(examples ${PROJECT_SOURCE_DIR}/examples/c)

add_executable(remx_jit_tests ApiTest.cpp CustomTest.cpp SignatureTest.cpp
  ${PROJECT_SOURCE_DIR}/frontends/jit/Signature.cpp)
remx_use_mlir(remx_jit_tests)
set_source_files_properties(ApiTest.cpp PROPERTIES
  COMPILE_DEFINITIONS SOFTMAX_MODEL="${examples}/softmax-symbol.json")
set_source_files_properties(CustomTest.cpp PROPERTIES
  COMPILE_DEFINITIONS CUSTOM_MODEL="${examples}/custom-symbol.json")
target_link_libraries(remx_jit_tests PRIVATE remx_compiler remx_nn GTest::gmock_main)
gtest_discover_tests(remx_jit_tests PROPERTIES ENVIRONMENT REMX_CACHE_DIR=)

# The examples include the public headers, so building them shows that those are strict C99.
foreach(name custom predict)
  add_executable(remx_c_${name} ${examples}/${name}.c)
  set_target_properties(remx_c_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples
    C_STANDARD 99 C_EXTENSIONS OFF)
  target_compile_options(remx_c_${name} PRIVATE -pedantic-errors -Wstrict-prototypes)
  target_link_libraries(remx_c_${name} PRIVATE remx_compiler)
endforeach()

# Programs that include the C++ wrappers need only C++20.
file(CONFIGURE OUTPUT Wrappers.cpp CONTENT "#include <remx/compiler.hpp>\n")
add_library(remx_wrappers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/Wrappers.cpp)
set_target_properties(remx_wrappers PROPERTIES CXX_STANDARD 20)
target_link_libraries(remx_wrappers PRIVATE remx_compiler)

# exp(k) / (exp(1) + exp(2) + exp(3))
add_test(NAME CExample.PrintsSoftmax COMMAND remx_c_predict ${examples}/softmax-symbol.json 1 2 3)
set_tests_properties(CExample.PrintsSoftmax PROPERTIES
  ENVIRONMENT REMX_CACHE_DIR= PASS_REGULAR_EXPRESSION "^0.0900\n0.2447\n0.6652\n$")

# The first k odd numbers add up to the square of k.
add_test(NAME CExample.CallsItsOwnOperator COMMAND remx_c_custom ${examples}/custom-symbol.json)
set_tests_properties(CExample.CallsItsOwnOperator PROPERTIES
  ENVIRONMENT REMX_CACHE_DIR= PASS_REGULAR_EXPRESSION "^1 2 3 4\n$")
