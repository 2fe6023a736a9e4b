#include "compiler/cpu/Microkernel.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace remx::cpu {
namespace {

constexpr int64_t cacheLineFloats = 16;
/// Shorter loops cost more to enter and leave than to write out.
constexpr int64_t maxUnrolledDepth = 4;

} // namespace

Value loadVector(Kernel &kernel, Value base, const Expr &offset) {
  return kernel.make<LLVM::LoadOp>(VectorType::get(kernel.target.lanes, kernel.f32),
                                   kernel.advance(base, kernel.f32, offset), sizeof(float));
}

void storeVector(Kernel &kernel, Value value, Value base, const Expr &offset) {
  kernel.builder.create<LLVM::StoreOp>(value, kernel.advance(base, kernel.f32, offset),
                                       sizeof(float));
}

Microkernel::Microkernel(Kernel &kernel, const RegisterTile &tile)
    : kernel(kernel), tile(tile), vectorType(VectorType::get(kernel.target.lanes, kernel.f32)) {}

Values Microkernel::zeros() const {
  Values sums(tile.rows * tile.vectors, kernel.constant(0, vectorType));
  return sums;
}

Values Microkernel::accumulate(const Values &initial, const Values &rows, const Expr &rowStep,
                               Value panel, const Expr &depth, const Prefetch &prefetch) const {
  auto step = [&](const Expr &k, Values sums) {
    for (int64_t line = 0; line < prefetch.floatsPerStep; line += cacheLineFloats)
      kernel.builder.create<LLVM::Prefetch>(
          kernel.advance(prefetch.start, kernel.f32, k * prefetch.floatsPerStep + line),
          /*rw=*/0, /*hint=*/2, /*cache=*/1);
    Values weights;
    for (int64_t v = 0; v < tile.vectors; ++v)
      weights.push_back(loadVector(kernel, panel, k * panelWidth() + v * kernel.target.lanes));
    Value *sum = sums.begin();
    for (Value row : rows) {
      Value factor = kernel.make<vector::BroadcastOp>(
          vectorType, Lanes(kernel).load({row, kernel.f32}, k * rowStep));
      for (Value weight : weights) {
        *sum = kernel.make<vector::FMAOp>(factor, weight, *sum);
        ++sum;
      }
    }
    return sums;
  };

  if (!depth.isConstant() || depth.constantTerm() > maxUnrolledDepth)
    return kernel.loop(0, depth, initial, step);
  Values sums = initial;
  for (int64_t k = 0; k < depth.constantTerm(); ++k)
    sums = step(k, sums);
  return sums;
}

Values Microkernel::load(const Array &array, const Expr &offset) const {
  Values sums;
  for (int64_t at = 0; at < floats(); at += kernel.target.lanes)
    sums.push_back(loadVector(kernel, array.base, offset + at));
  return sums;
}

void Microkernel::store(const Values &sums, const Array &array, const Expr &offset) const {
  for (auto [position, sum] : llvm::enumerate(sums))
    storeVector(kernel, sum, array.base, offset + int64_t(position) * kernel.target.lanes);
}

} // namespace remx::cpu
