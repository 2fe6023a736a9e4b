find_package(GTest REQUIRED)
include(GoogleTest)

# The archive reader alone, since the rest of its library would bring in the back ends.
remx_mlir_library(remx_readers
  SOURCES Readers.cpp ${PROJECT_SOURCE_DIR}/frontends/jit/Archive.cpp
          ${PROJECT_SOURCE_DIR}/frontends/jit/ModelFile.cpp
  LINK remx_importer remx_shapes remx_legalize remx_format remx_libarchive)

add_executable(remx_replay_tests ReplayTest.cpp)
target_compile_definitions(remx_replay_tests PRIVATE CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/corpus")
target_link_libraries(remx_replay_tests PRIVATE remx_readers GTest::gtest_main)
gtest_discover_tests(remx_replay_tests)

if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(remx_fuzzer Fuzzer.cpp)
  target_link_libraries(remx_fuzzer PRIVATE remx_readers)
  target_link_options(remx_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
