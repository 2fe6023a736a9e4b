#include "compiler/cpu/Microkernel.h"

#include "compiler/schedule/Stages.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace remx::cpu {
namespace {

constexpr int64_t cacheLineFloats = 16;
/// Shorter loops cost more to enter and leave than to write out.
constexpr int64_t maxUnrolledSteps = 4;

} // namespace

Value loadVector(Kernel &kernel, Value base, const Expr &offset, Type type) {
  return kernel.make<LLVM::LoadOp>(type ? type : VectorType::get(kernel.target.lanes, kernel.f32),
                                   kernel.advance(base, kernel.f32, offset), sizeof(float));
}

void storeVector(Kernel &kernel, Value value, Value base, const Expr &offset) {
  kernel.builder.create<LLVM::StoreOp>(value, kernel.advance(base, kernel.f32, offset),
                                       sizeof(float));
}

void prefetchSpan(Kernel &kernel, Value address, const Expr &offset, int64_t floats) {
  prefetchElements(kernel, {address, kernel.f32}, offset, floats);
}

void prefetchElements(Kernel &kernel, const Array &array, const Expr &offset, int64_t count) {
  int64_t perLine = cacheLineFloats * 32 / std::max(array.element.getIntOrFloatBitWidth(), 8U);
  for (int64_t line = 0; line < count; line += perLine)
    kernel.builder.create<LLVM::Prefetch>(kernel.advance(array.base, array.element, offset + line),
                                          /*rw=*/0, /*hint=*/kernel.target.prefetchLocality,
                                          /*cache=*/1);
}

void prefetchStreams(Kernel &kernel, const Epilogue &epilogue, const Shape &position,
                     int64_t channels, int64_t leastBytes) {
  for (const auto &[tensor, place] : epilogue.streamsAt(position))
    if (!isChained(tensor) && kernel.typical.bytes(tensor) >= leastBytes) {
      const Array &array = kernel.arrayOf(tensor);
      prefetchElements(kernel, array, array.offsetOf(place), channels);
    }
}

int64_t unaliased(int64_t floats) {
  return int64_t(llvm::divideCeil(floats, cacheLineFloats) | 1) * cacheLineFloats;
}

Prefetch Prefetch::following(Kernel &kernel, Value current, const Expr &steps, int64_t stepFloats,
                             const Expr &number, int64_t tiles) {
  // A lone tile uses each weight once, so it need look only far enough ahead to hide the latency.
  constexpr int64_t shortDistance = 2048;
  if (tiles == 1)
    return {current, shortDistance, stepFloats};
  auto share = int64_t(llvm::divideCeil(stepFloats, tiles));
  return {current, steps * stepFloats + number * steps * share, share};
}

void Prefetch::emit(Kernel &kernel, const Expr &step, int64_t steps) const {
  prefetchSpan(kernel, base, offset + step * floatsPerStep, steps * floatsPerStep);
}

Microkernel::Microkernel(Kernel &kernel, const RegisterTile &tile, Value packedWeights)
    : factors(packedWeights ? Factors::of(kernel, packedWeights, tile.columns(kernel.target.lanes))
                            : Factors(kernel, kernel.f32, 1)),
      kernel(kernel), tile(tile), vectorType(factors.sumType) {}

Values Microkernel::zeros() const {
  Values sums(tile.rows * tile.vectors, kernel.constant(0, vectorType));
  return sums;
}

/// The `split` floats at `offset`, repeated through a vector.
Value Microkernel::broadcast(Value row, const Expr &offset) const {
  if (tile.split == 1)
    return kernel.make<vector::BroadcastOp>(
        vectorType, Lanes(kernel).load({row, vectorType.getElementType()}, offset));
  Value group = kernel.make<LLVM::LoadOp>(VectorType::get(tile.split, kernel.f32),
                                          kernel.advance(row, kernel.f32, offset), sizeof(float));
  auto repeated = llvm::map_to_vector(llvm::seq(kernel.target.lanes),
                                      [&](int64_t lane) { return lane % tile.split; });
  return kernel.make<vector::ShuffleOp>(group, group, repeated);
}

Values Microkernel::loadWeights(Value panel, const Expr &step) const {
  return llvm::map_to_vector(llvm::seq(tile.vectors), [&](int64_t v) {
    return factors.loadWeights(panel, step * panelWidth() + v * kernel.target.lanes);
  });
}

Values Microkernel::accumulate(const Values &initial, const Values &rows, const Expr &rowStep,
                               Value panel, const Expr &depth, const Prefetch &prefetch) const {
  auto step = [&](const Expr &number, Values sums) {
    Expr k = number * tile.split;
    Values weights = loadWeights(panel, k);
    Value *sum = sums.begin();
    for (Value row : rows) {
      Value factor = broadcast(row, k * rowStep);
      for (Value weight : weights) {
        *sum = factors.multiplyAdd(factor, weight, *sum);
        ++sum;
      }
    }
    return sums;
  };

  // Does `turns` of `length` steps each, from the step `first` on.
  auto repeat = [&](const Expr &first, const Expr &turns, int64_t length, Values sums) {
    auto turn = [&](const Expr &number, Values sums) {
      Expr start = first + number * length;
      prefetch.emit(kernel, start * tile.split, length * tile.split);
      for (int64_t next = 0; next < length; ++next)
        sums = step(start + next, sums);
      return sums;
    };
    if (!turns.isConstant() || turns.constantTerm() * length > maxUnrolledSteps)
      return kernel.loop(0, turns, sums, turn);
    for (int64_t number = 0; number < turns.constantTerm(); ++number)
      sums = turn(number, sums);
    return sums;
  };

  int64_t unroll = kernel.target.unroll;
  Expr steps = nn::floorDiv(depth, tile.split), turns = nn::floorDiv(steps, unroll);
  return repeat(turns * unroll, steps - turns * unroll, 1, repeat(0, turns, unroll, initial));
}

Values Microkernel::accumulatePairs(const Values &initial, const Values &rows, Value panel,
                                    const Expr &depth, const Prefetch &prefetch) const {
  return kernel.loop(0, nn::floorDiv(depth, 2), initial, [&](const Expr &pair, Values sums) {
    Expr k = 2 * pair;
    prefetch.emit(kernel, k, 2);
    Values first = loadWeights(panel, k);
    Values second = loadWeights(panel, k + 1);
    auto shorts = [&](Value row, const Expr &word) {
      return kernel.make<vector::BitCastOp>(first[0].getType(), broadcast(row, word));
    };
    Value *sum = sums.begin();
    for (Value row : rows) {
      Value a = shorts(row, k);
      Value b = shorts(row, k + 1);
      for (auto [forA, forB] : llvm::zip(first, second)) {
        Value left = kernel.make<arith::AddIOp>(a, forB);
        *sum = factors.multiplyAddEach(left, kernel.make<arith::AddIOp>(b, forA), *sum);
        ++sum;
      }
    }
    return sums;
  });
}

Values Microkernel::gatherColumns(Values sums) const {
  auto alternate = [&](int64_t first) {
    return llvm::map_to_vector(llvm::seq(kernel.target.lanes),
                               [&](int64_t lane) { return first + 2 * lane; });
  };
  for (int64_t split = tile.split; split > 1; split /= 2) {
    size_t vectors = sums.size() / tile.rows;
    Values halved;
    for (size_t row = 0; row < sums.size(); row += vectors)
      for (size_t v = 0; v < vectors; v += 2) {
        Value next = sums[row + std::min(v + 1, vectors - 1)];
        Value even = kernel.make<vector::ShuffleOp>(sums[row + v], next, alternate(0));
        Value odd = kernel.make<vector::ShuffleOp>(sums[row + v], next, alternate(1));
        halved.push_back(kernel.make<arith::AddFOp>(even, odd));
      }
    sums = halved;
  }
  return sums;
}

void Microkernel::sumChunk(const Expr &part, const Expr &chunks, const Array &partialSums,
                           const Expr &slot, llvm::function_ref<Values()> start,
                           llvm::function_ref<Values(const Values &)> accumulate,
                           llvm::function_ref<void(const Values &)> finish) const {
  if (chunks == 1)
    return finish(accumulate(start()));
  auto offsetOf = [&](int64_t sum) { return slot * floats() + sum * kernel.target.lanes; };
  auto resume = [&] {
    return llvm::map_to_vector(llvm::seq(tile.rows * tile.vectors), [&](int64_t sum) {
      return loadVector(kernel, partialSums.base, offsetOf(sum));
    });
  };
  SmallVector<Type> types(tile.rows * tile.vectors, vectorType);
  Values sums = accumulate(kernel.choose(kernel.test(part - 1), types, resume, start));
  auto suspend = [&] {
    for (auto [position, sum] : llvm::enumerate(sums))
      storeVector(kernel, sum, partialSums.base, offsetOf(int64_t(position)));
  };
  kernel.when(kernel.test(part - chunks + 1), [&] { finish(sums); }, suspend);
}

} // namespace remx::cpu
