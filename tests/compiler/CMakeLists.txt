find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(remx_compiler_tests WinogradTest.cpp ../dialects/nn/ExprTest.cpp)
remx_use_mlir(remx_compiler_tests)
target_link_libraries(remx_compiler_tests PRIVATE remx_target GTest::gtest_main)
gtest_discover_tests(remx_compiler_tests)
