# The runtime must stay small, export only its C API, and pull in neither the compiler nor oneDNN.
execute_process(COMMAND ${STRIP} -o ${STRIPPED} ${LIBRARY} COMMAND_ERROR_IS_FATAL ANY)
file(SIZE ${STRIPPED} size)
if(size GREATER_EQUAL 1000000)
  message(FATAL_ERROR "the stripped runtime has ${size} bytes")
endif()

execute_process(COMMAND ${NM} --dynamic --defined-only ${LIBRARY}
  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "[0-9a-f]+ T remx_[a-z_]+\n" "" others "${symbols}")
if(others)
  message(FATAL_ERROR "the runtime also exports:\n${others}")
endif()

file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${TOOL}
  RESOLVED_DEPENDENCIES_VAR found UNRESOLVED_DEPENDENCIES_VAR missing CONFLICTING_DEPENDENCIES_PREFIX ambiguous)
if("${found};${missing}" MATCHES "lib(LLVM|MLIR|dnnl)")
  message(FATAL_ERROR "remx-run depends on ${CMAKE_MATCH_0}")
endif()
