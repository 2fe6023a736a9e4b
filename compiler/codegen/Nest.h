// The loops of an `nn.compute`, in the output's memory order, before a back end maps them.
#pragma once

#include "compiler/codegen/Element.h"

namespace remx::codegen {

struct Loop {
  Expr variable, extent;
  /// The lanes that it handles at a time.
  int64_t width = 1;

  unsigned id() const { return idOf(variable); }
  Expr trips() const { return nn::ceilDiv(extent, width); }
};

class Nest {
protected:
  Nest(TensorEmitter &emitter, nn::ComputeOp compute);

  int64_t typicalStride(const Expr &offset, const Loop &loop) const;
  /// Whether a reduction at the top of the body uses `loop`.
  bool feedsReduction(const Loop &loop);

  /// Where an index is divided by a factor of its extent, two loops need no division.
  void splitDividedLoops(llvm::function_ref<bool(const Loop &)> staysWhole);
  void mergeContiguousLoops();

  /// Runs `body` with each of the `chosen` at its `position`.
  void bindLoops(llvm::ArrayRef<Loop> chosen, llvm::ArrayRef<Expr> position,
                 llvm::function_ref<void()> body);

  TensorEmitter &emitter;
  Shape indices;
  Formula formula;
  Array output;
  Expr outputOffset;
  llvm::SmallVector<Loop> loops;
  /// Taken out of `loops`, to be neither split nor merged.
  llvm::SmallVector<Loop> fixedLoops;

private:
  void forEachExpr(llvm::function_ref<void(const Expr &)> visit);
  void replace(const Loop &loop, const Expr &value);
};

} // namespace remx::codegen
