// Calls the routines of compiler/routines/matrix, which all share out a batch in the same way.
#pragma once

#include "compiler/legalize/Routine.h"

namespace remx::legalize {

struct BatchRoutine {
  llvm::StringRef stem;
  /// Of one element type, with the batch on their first axis.
  llvm::SmallVector<mlir::Value> operands;
  /// Without that axis.
  llvm::SmallVector<Shape> results;
  std::vector<Routine::Number> numbers;
  /// For one member of the batch: a bound on the elements that the library allocates, and a cost.
  Expr heap, cycles;
  /// What is wrong with an input for which the routine has no answer; null if it always has one.
  const char *fault = nullptr;
};

mlir::ResultRange callOnBatch(Builder &b, const BatchRoutine &routine);

} // namespace remx::legalize
