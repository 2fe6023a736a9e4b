// Products of Winograd's small constant matrices with vectors in registers.
#pragma once

#include "compiler/Winograd.h"
#include "compiler/cpu/Kernel.h"

namespace remx::cpu {

mlir::Value linearCombination(Kernel &kernel, const std::vector<double> &factors,
                              const Values &values);

/// An input or filter matrix times `samples`. The rows of points p and -p are e + o and e - o,
/// where e and o use alternate samples, so those are computed once.
Values transformInput(Kernel &kernel, const Matrix &matrix, const Values &samples);

/// The output matrix times `products`. Every row takes either the sum or the difference of the
/// products at p and -p, so those are computed once.
Values transformOutput(Kernel &kernel, Matrix matrix, Values products);

/// Undoes a multiplication of i32 values that may have wrapped round.
mlir::Value divideExactly(Kernel &kernel, mlir::Value multiples, int64_t divisor);

/// Applies `down` to each column of a grid that `at` loads, then `across` to each row of the
/// result, and hands `use` each finished row, last first.
void transformGrid(int64_t high, int64_t wide, llvm::function_ref<mlir::Value(int64_t, int64_t)> at,
                   llvm::function_ref<Values(const Values &)> down,
                   llvm::function_ref<Values(const Values &)> across,
                   llvm::function_ref<void(int64_t, const Values &)> use);

} // namespace remx::cpu
