remx_tablegen(remx_passes_generated Passes.td Passes.h.inc "-gen-pass-decls -name Remx")

add_subdirectory(shapes)
add_subdirectory(legalize)
add_subdirectory(optimize)
add_subdirectory(schedule)
add_subdirectory(cpu)
