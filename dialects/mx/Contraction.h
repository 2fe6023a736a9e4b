// Which axes of an `mx.contract` are the same, once the ranks of its factors are known.
#pragma once

#include "dialects/mx/Ops.h"

namespace remx::mx {

using Labels = llvm::SmallVector<unsigned, 4>;

/// Axes with one label run together, and the labels that the result lacks are summed over.
struct Contraction {
  /// A label for each axis of each factor.
  llvm::SmallVector<Labels> factors;
  /// For each axis of the result, the labels that it merges.
  llvm::SmallVector<Labels> result;
};

/// Multiplies one more factor into the product so far, which starts as the first.
struct Step {
  size_t factor;
  /// The labels of the new product that are still needed.
  Labels kept;
};

/// An outer product is large, so a factor that shares a label goes first.
llvm::SmallVector<Step> planSteps(const Contraction &contraction);

/// Whether `equation` is well formed for so many factors.
bool isEquation(llvm::StringRef equation, size_t factors);

/// Nothing if an equation does not fit the ranks. The axes of a `tensordot` must.
std::optional<Contraction> labelAxes(ContractOp op, llvm::ArrayRef<size_t> ranks);

} // namespace remx::mx
