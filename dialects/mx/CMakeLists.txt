remx_tablegen(remx_mx_generated Ops.td
  Dialect.h.inc -gen-dialect-decls  Dialect.cpp.inc -gen-dialect-defs
  Enums.h.inc -gen-enum-decls       Enums.cpp.inc -gen-enum-defs
  Types.h.inc -gen-typedef-decls    Types.cpp.inc -gen-typedef-defs
  Ops.h.inc -gen-op-decls           Ops.cpp.inc -gen-op-defs)

remx_mlir_library(remx_mx
  SOURCES Contraction.cpp Control.cpp DetectionVerifiers.cpp Dialect.cpp Ops.cpp
          LinearAlgebra.cpp RandomVerifiers.cpp Verifiers.cpp
  LINK remx_nn
  GENERATED remx_mx_generated)
