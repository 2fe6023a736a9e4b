remx_tablegen(remx_exec_enums Enums.td Enums.h.inc -gen-enum-decls Enums.cpp.inc -gen-enum-defs)
remx_tablegen(remx_exec_generated Ops.td
  Dialect.h.inc "-gen-dialect-decls -dialect=exec"
  Dialect.cpp.inc "-gen-dialect-defs -dialect=exec"
  Types.h.inc -gen-typedef-decls  Types.cpp.inc -gen-typedef-defs
  Ops.h.inc -gen-op-decls         Ops.cpp.inc -gen-op-defs)

remx_mlir_library(remx_exec
  SOURCES Ops.cpp
  LINK remx_nn
  GENERATED remx_exec_enums remx_exec_generated)
