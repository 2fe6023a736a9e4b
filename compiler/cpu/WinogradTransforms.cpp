#include "compiler/cpu/WinogradTransforms.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace remx::cpu {
namespace {

using Row = std::vector<double>;

bool nearlyEqual(double a, double b) { return std::abs(a - b) < 1e-9; }

bool isInteger(Value value) { return getElementTypeOrSelf(value).isInteger(); }

/// With no multiply-add, the values whose factors are of one size are summed first.
Value combineIntegers(Kernel &kernel, const Row &factors, const Values &values) {
  struct Term {
    Value value;
    bool isNegated = false;

    void add(Kernel &kernel, Term other) {
      if (!value) {
        *this = other;
      } else if (isNegated == other.isNegated) {
        value = kernel.make<arith::AddIOp>(value, other.value);
      } else {
        *this = {isNegated ? kernel.make<arith::SubIOp>(other.value, value)
                           : kernel.make<arith::SubIOp>(value, other.value)};
      }
    }
  };
  std::map<double, Term> bySize;
  for (auto [factor, value] : llvm::zip(factors, values))
    if (factor != 0)
      bySize[std::abs(factor)].add(kernel, {value, factor < 0});
  Type type = values[0].getType();
  Term sum;
  for (auto [size, term] : bySize)
    sum.add(kernel,
            {kernel.make<arith::MulIOp>(term.value, kernel.constant(size, type)), term.isNegated});
  return sum.isNegated ? kernel.make<arith::SubIOp>(kernel.constant(0, type), sum.value)
                       : sum.value;
}

} // namespace

Value linearCombination(Kernel &kernel, const Row &factors, const Values &values) {
  if (isInteger(values[0]))
    return combineIntegers(kernel, factors, values);
  // Starting from a factor of 1 saves a multiplication.
  auto unit = llvm::find(factors, 1.0);
  Value sum = unit == factors.end() ? Value() : values[unit - factors.begin()];
  for (auto [factor, value] : llvm::zip(factors, values)) {
    if (factor == 0 || (unit != factors.end() && &factor == &*unit))
      continue;
    Value scale = kernel.constant(factor, value.getType());
    if (!sum)
      sum = kernel.make<arith::MulFOp>(scale, value);
    else if (std::abs(factor) != 1)
      sum = kernel.make<vector::FMAOp>(scale, value, sum);
    else
      sum = factor > 0 ? kernel.make<arith::AddFOp>(sum, value)
                       : kernel.make<arith::SubFOp>(sum, value);
  }
  return sum;
}

Values transformInput(Kernel &kernel, const Matrix &matrix, const Values &samples) {
  Values results;
  while (results.size() < matrix.size()) {
    const Row &row = matrix[results.size()];
    const Row &next = matrix[std::min(results.size() + 1, matrix.size() - 1)];
    Row even(row.size());
    Row odd(row.size());
    bool paired = &row != &next && !isInteger(samples[0]);
    for (size_t k = 0; k < row.size(); ++k) {
      paired &= nearlyEqual(std::abs(row[k]), std::abs(next[k]));
      (nearlyEqual(row[k], next[k]) ? even : odd)[k] = row[k];
    }
    if (!paired) {
      results.push_back(linearCombination(kernel, row, samples));
      continue;
    }
    // The last factor of the odd part is taken out, and applied as the two rows are formed.
    double scale = *llvm::find_if(llvm::reverse(odd), [](double x) { return x != 0; });
    for (double &factor : odd)
      factor /= scale;
    Values parts{linearCombination(kernel, even, samples), linearCombination(kernel, odd, samples)};
    // One multiplication less, for one addition more.
    if (kernel.target.spareAdders)
      parts[1] = linearCombination(kernel, {std::exchange(scale, 1)}, {parts[1]});
    results.push_back(linearCombination(kernel, {1, scale}, parts));
    results.push_back(linearCombination(kernel, {1, -scale}, parts));
  }
  return results;
}

Values transformOutput(Kernel &kernel, Matrix matrix, Values products) {
  for (size_t k = 0; k + 1 < products.size(); ++k) {
    if (!llvm::all_of(matrix,
                      [&](const Row &row) { return std::abs(row[k]) == std::abs(row[k + 1]); }))
      continue;
    Values pair{products[k], products[k + 1]};
    products[k] = linearCombination(kernel, {1, 1}, pair);
    products[k + 1] = linearCombination(kernel, {1, -1}, pair);
    for (Row &row : matrix)
      std::tie(row[k], row[k + 1]) =
          row[k] == row[k + 1] ? std::pair(row[k], 0.0) : std::pair(0.0, row[k]);
    ++k;
  }
  return llvm::map_to_vector(
      matrix, [&](const Row &row) { return linearCombination(kernel, row, products); });
}

Value divideExactly(Kernel &kernel, Value multiples, int64_t divisor) {
  int twos = std::countr_zero(uint64_t(divisor));
  Type type = multiples.getType();
  APInt inverse = APInt(32, divisor >> twos).multiplicativeInverse();
  Value even =
      kernel.make<arith::MulIOp>(multiples, kernel.constant(double(inverse.getSExtValue()), type));
  return kernel.make<arith::ShRSIOp>(even, kernel.constant(twos, type));
}

void transformGrid(int64_t high, int64_t wide, llvm::function_ref<Value(int64_t, int64_t)> at,
                   llvm::function_ref<Values(const Values &)> down,
                   llvm::function_ref<Values(const Values &)> across,
                   llvm::function_ref<void(int64_t, const Values &)> use) {
  SmallVector<Values> columns;
  for (int64_t x = 0; x < wide; ++x)
    columns.push_back(
        down(llvm::map_to_vector(llvm::seq(high), [&](int64_t y) { return at(y, x); })));
  for (auto y = int64_t(columns[0].size()); y-- > 0;)
    use(y, across(llvm::map_to_vector(columns, [&](const Values &column) { return column[y]; })));
}

} // namespace remx::cpu
