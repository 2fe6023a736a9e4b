remx_tablegen(remx_nn_generated Ops.td
  Dialect.h.inc -gen-dialect-decls  Dialect.cpp.inc -gen-dialect-defs
  Enums.h.inc -gen-enum-decls       Enums.cpp.inc -gen-enum-defs
  Attrs.h.inc -gen-attrdef-decls    Attrs.cpp.inc -gen-attrdef-defs
  Ops.h.inc -gen-op-decls           Ops.cpp.inc -gen-op-defs)

remx_mlir_library(remx_nn
  SOURCES Bodies.cpp Compute.cpp Dialect.cpp Expr.cpp Hints.cpp Ops.cpp Ranges.cpp Syntax.cpp
          Weights.cpp
  GENERATED remx_nn_generated)
