if(NOT REMX_BUILD_COMPILER)
  return()
endif()
find_package(GTest REQUIRED)
include(GoogleTest)

set(examples ${PROJECT_SOURCE_DIR}/examples/c)

add_executable(remx_jit_tests ApiTest.cpp SignatureTest.cpp
  ${PROJECT_SOURCE_DIR}/frontends/jit/Signature.cpp)
remx_use_mlir(remx_jit_tests)
set_source_files_properties(ApiTest.cpp PROPERTIES
  COMPILE_DEFINITIONS SOFTMAX_MODEL="${examples}/softmax-symbol.json")
target_link_libraries(remx_jit_tests PRIVATE remx_compiler remx_nn GTest::gmock_main)
gtest_discover_tests(remx_jit_tests PROPERTIES ENVIRONMENT REMX_CACHE_DIR=)

# The example includes both public headers, so building it shows that they are strict C99.
add_executable(remx_c_example ${examples}/predict.c)
set_target_properties(remx_c_example PROPERTIES
  OUTPUT_NAME predict RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples
  C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(remx_c_example PRIVATE -pedantic-errors -Wstrict-prototypes)
target_link_libraries(remx_c_example PRIVATE remx_compiler)

# exp(k) / (exp(1) + exp(2) + exp(3))
add_test(NAME CExample.PrintsSoftmax COMMAND remx_c_example ${examples}/softmax-symbol.json 1 2 3)
set_tests_properties(CExample.PrintsSoftmax PROPERTIES
  ENVIRONMENT REMX_CACHE_DIR= PASS_REGULAR_EXPRESSION "^0.0900\n0.2447\n0.6652\n$")
