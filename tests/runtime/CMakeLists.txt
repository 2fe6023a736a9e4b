find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_library(remx_test_modules STATIC TestModule.cpp)
target_link_libraries(remx_test_modules PUBLIC remx_format remx_runtime)

add_executable(remx-runtime-tests
  CpuTest.cpp CsrTest.cpp
  FenceTest.cpp
  FormatTest.cpp
  FromC.c
  LoadTest.cpp
  RemxRunTest.cpp
  RunTest.cpp
  ThreadsTest.cpp)
if(REMX_BUILD_ONEDNN)
  target_sources(remx-runtime-tests PRIVATE ConvolutionTest.cpp MatmulTest.cpp RnnTest.cpp)
endif()
target_compile_definitions(remx-runtime-tests PRIVATE REMX_RUN="$<TARGET_FILE:remx-run>")
target_link_libraries(remx-runtime-tests PRIVATE
  remx_run_io remx_runtime_core remx_test_modules GTest::gmock_main)
add_dependencies(remx-runtime-tests remx-run)
gtest_discover_tests(remx-runtime-tests NO_PRETTY_VALUES PROPERTIES TIMEOUT 120)

add_test(NAME Runtime.IsSmallAndSelfContained
  COMMAND ${CMAKE_COMMAND} -DLIBRARY=$<TARGET_FILE:remx_runtime> -DTOOL=$<TARGET_FILE:remx-run>
    -DSTRIP=${CMAKE_STRIP} -DNM=${CMAKE_NM} -DSTRIPPED=${CMAKE_CURRENT_BINARY_DIR}/stripped.so
    -P ${CMAKE_CURRENT_SOURCE_DIR}/CheckLibrary.cmake)

add_executable(remx-runtime-overhead Overhead.cpp)
target_link_libraries(remx-runtime-overhead PRIVATE remx_test_modules)
