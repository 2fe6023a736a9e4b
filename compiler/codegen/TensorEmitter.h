// An emitter that knows where the tensors of its kernel are.
#pragma once

#include "compiler/codegen/Lanes.h"
#include "dialects/exec/Ops.h"
#include "dialects/nn/Hints.h"

#include "llvm/ADT/MapVector.h"

namespace remx::codegen {

/// The strides of a kernel's tensors, in the order in which a launch passes their addresses.
using Layouts = llvm::MapVector<mlir::Value, Shape>;

inline Layouts layoutsOf(exec::KernelOp kernel) {
  Layouts layouts;
  for (auto [tensor, strides] :
       llvm::zip(kernel.getStoredTensors(), kernel.getStrides().getAsRange<nn::ExprsAttr>()))
    layouts[tensor] = Shape(strides.getValues());
  return layouts;
}

class TensorEmitter : public Emitter {
public:
  const Array &arrayOf(mlir::Value tensor) const { return arrays.at(tensor); }

  const nn::Hints typical;
  const mlir::Type f32;
  /// The f32 values that one instruction computes.
  const int64_t vectorLanes;

protected:
  TensorEmitter(exec::KernelOp source, mlir::Block *entry, int64_t vectorLanes,
                std::function<mlir::Value(llvm::StringRef)> loadSymbol)
      : Emitter(mlir::UnknownLoc::get(source.getContext()), entry, std::move(loadSymbol)),
        typical(source), f32(builder.getF32Type()), vectorLanes(vectorLanes) {}

  llvm::DenseMap<mlir::Value, Array> arrays;
};

} // namespace remx::codegen
