# The extension uses only the stable ABI, whose headers are the same for every 64-bit Linux. A cross
# build therefore takes them from this machine's Python, which the policy would refuse.
cmake_policy(SET CMP0190 OLD)
find_package(Python 3.12 REQUIRED
  COMPONENTS Interpreter Development.Module Development.SABIModule NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind REQUIRED CONFIG)

# With its parent on PYTHONPATH, `import remx` works from the build tree.
set(package ${PROJECT_BINARY_DIR}/python/remx)
file(REMOVE_RECURSE ${package})
file(MAKE_DIRECTORY ${package})
foreach(entry __init__.py _cluster.py _custom.py _native.pyi _options.py mx py.typed ray.py scripts
              spark.py)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/remx/${entry} ${package}/${entry} SYMBOLIC)
endforeach()

nanobind_add_module(remx_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS
  Bindings.cpp Callable.cpp Compiler.cpp Custom.cpp NumPy.cpp)
target_compile_definitions(remx_python PRIVATE REMX_VERSION="${PROJECT_VERSION}")
target_include_directories(remx_python PRIVATE ../jit/include)
target_link_libraries(remx_python PRIVATE remx_runtime remx_arrays Python::NumPy)
target_link_options(remx_python PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(remx_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
if(REMX_BUILD_COMPILER)
  add_dependencies(remx_python remx_compiler)
endif()

# In a wheel, the package's folder is the prefix.
remx_ship(remx_python python DESTINATION . EXCLUDE_FROM_ALL)
install(DIRECTORY remx/ DESTINATION . COMPONENT python EXCLUDE_FROM_ALL
        PATTERN __pycache__ EXCLUDE)
install(FILES _remx_tools.py DESTINATION .. COMPONENT python EXCLUDE_FROM_ALL)
