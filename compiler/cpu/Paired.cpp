#include "compiler/cpu/Paired.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace remx::cpu {
namespace {

constexpr int64_t exponentBits = 0x7f800000;
/// Less the bits of a power of two, the bits of its reciprocal.
constexpr int64_t reciprocalBits = 0x7f000000;
constexpr int64_t largestInvertible = 0x7e800000;

} // namespace

PairedRows::PairedRows(Kernel &kernel, const RegisterTile &tile, int64_t blockRows, Value weights,
                       Value depthScales)
    : kernel(kernel), tile(tile), weights(kernel.arrayOf(weights)),
      depthScales(kernel.arrayOf(depthScales)), lanes(kernel.target.lanes),
      planes(nn::shapeOf(depthScales)[0].constantTerm()),
      depth(nn::shapeOf(depthScales)[1].constantTerm()),
      third((nn::shapeOf(weights)[2].constantTerm() - 2) / 3), rowFloats(unaliased(3 * third)),
      planeFloats(unaliased(blockRows * rowFloats)), tiles(blockRows / tile.rows),
      vectorType(VectorType::get(lanes, kernel.f32)),
      rows(kernel.allocateScratch(planes * planeFloats)),
      rowTerms(kernel.allocateScratch(planes * tiles * 2 * lanes)) {}

Value PairedRows::rowAddress(const Expr &plane, const Expr &slot) const {
  return kernel.advance(rows.base, kernel.f32, plane * planeFloats + slot * rowFloats);
}

Value PairedRows::weightsAt(const Expr &plane, const Expr &panel, const Expr &step) const {
  return kernel.advance(weights.base, kernel.f32,
                        weights.offsetOf({panel, plane, 1 + 3 * step, 0}));
}

Expr PairedRows::rowTermsAt(const Expr &plane, const Expr &number) const {
  return (plane * tiles + number) * 2 * lanes;
}

Value PairedRows::broadcast(const Array &array, const Expr &offset) const {
  return kernel.make<vector::BroadcastOp>(vectorType, Lanes(kernel).load(array, offset));
}

Value PairedRows::combineEach(Values vectors,
                              llvm::function_ref<Value(Value, Value)> combine) const {
  auto alternate = [&](int64_t first) {
    return llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) { return first + 2 * lane; });
  };
  for (int64_t width = lanes; width > 1; width /= 2) {
    Values merged;
    for (size_t at = 0; at < vectors.size(); at += 2) {
      Value next = vectors[std::min(at + 1, vectors.size() - 1)];
      Value even = kernel.make<vector::ShuffleOp>(vectors[at], next, alternate(0));
      merged.push_back(
          combine(even, kernel.make<vector::ShuffleOp>(vectors[at], next, alternate(1))));
    }
    vectors = merged;
  }
  return vectors[0];
}

/// Leaves the largest power of two in each row at `terms`, and its reciprocal after it. Magnitudes
/// are compared as integers. A NaN or an infinity makes the sums of its row NaN whatever the scale.
void PairedRows::findScales(const Expr &plane, const Expr &terms, const Values &sources) const {
  auto integers = VectorType::get(lanes, kernel.builder.getI32Type());
  auto bits = [&](int64_t value) { return kernel.constant(double(value), integers); };
  auto larger = [&](Value a, Value b) { return kernel.make<arith::MaxSIOp>(a, b); };
  Expr k = kernel.declare();
  auto step = [&](const Lanes &active, Values largest) {
    Value scale = active.load(depthScales, depthScales.offsetOf({plane, k}));
    for (auto [source, top] : llvm::zip(sources, largest)) {
      Value x = kernel.make<arith::MulFOp>(active.load({source, kernel.f32}, k), scale);
      top = larger(top, kernel.make<arith::AndIOp>(kernel.make<arith::BitcastOp>(integers, x),
                                                   bits(exponentBits)));
    }
    return largest;
  };
  Values largest = forEachVector(kernel, k, depth, lanes, 0, nn::ceilDiv(depth, lanes),
                                 Values(tile.rows, bits(0)), step);
  Value powers = kernel.make<arith::MinSIOp>(combineEach(largest, larger), bits(largestInvertible));
  storeVector(kernel, powers, rowTerms.base, terms);
  storeVector(kernel, kernel.make<arith::SubIOp>(bits(reciprocalBits), powers), rowTerms.base,
              terms + lanes);
}

void PairedRows::balance(const Expr &plane, const Expr &number, const Values &sources) const {
  Expr terms = rowTermsAt(plane, number);
  findScales(plane, terms, sources);

  Values staged;
  Values reciprocals;
  for (int64_t row = 0; row < tile.rows; ++row) {
    staged.push_back(rowAddress(plane, number * tile.rows + row));
    reciprocals.push_back(broadcast(rowTerms, terms + lanes + row));
  }
  forEachVector(kernel, depth, lanes, [&](const Expr &k, const Lanes &active) {
    Value scale = active.load(depthScales, depthScales.offsetOf({plane, k}));
    for (auto [source, reciprocal, target] : llvm::zip(sources, reciprocals, staged)) {
      Value x = kernel.make<arith::MulFOp>(active.load({source, kernel.f32}, k), scale);
      storeVector(kernel, kernel.make<arith::MulFOp>(x, reciprocal), target, k);
    }
  });
  Value zero = kernel.constant(0, vectorType);
  for (auto k = int64_t(llvm::alignTo(depth, lanes)); k < 3 * third; k += lanes)
    for (Value target : staged)
      storeVector(kernel, zero, target, k);

  Expr k = kernel.declare();
  auto step = [&](const Lanes &active, Values totals) {
    for (auto [row, total] : llvm::zip(staged, totals)) {
      Value first = active.load({row, kernel.f32}, k);
      total = kernel.make<vector::FMAOp>(first, active.load({row, kernel.f32}, k + third), total);
    }
    return totals;
  };
  Values corrections = forEachVector(kernel, k, third, lanes, 0, nn::ceilDiv(third, lanes),
                                     Values(tile.rows, zero), step);
  auto add = [&](Value a, Value b) { return kernel.make<arith::AddFOp>(a, b); };
  storeVector(kernel, combineEach(corrections, add), rowTerms.base, terms + lanes);
}

Values PairedRows::start(const Expr &plane, const Expr &number, const Expr &panel) const {
  Values sums;
  for (int64_t row = 0; row < tile.rows; ++row) {
    Value correction = broadcast(rowTerms, rowTermsAt(plane, number) + lanes + row);
    for (int64_t v = 0; v < tile.vectors; ++v)
      sums.push_back(kernel.make<arith::SubFOp>(
          loadVector(kernel, weights.base, weights.offsetOf({panel, plane, 0, v * lanes})),
          correction));
  }
  return sums;
}

Values PairedRows::accumulate(const Values &initial, const Expr &plane, const Expr &number,
                              const Expr &panel, const Expr &firstStep, int64_t count,
                              const Prefetch &prefetch) const {
  Array block{kernel.advance(rowAddress(plane, number * tile.rows), kernel.f32, firstStep),
              kernel.f32};
  Value first = weightsAt(plane, panel, firstStep);
  return kernel.loop(0, count, initial, [&](const Expr &step, Values sums) {
    auto weightsOf = [&](int64_t part) {
      return llvm::map_to_vector(llvm::seq(tile.vectors), [&](int64_t v) {
        return loadVector(kernel, first, ((3 * step + part) * tile.vectors + v) * lanes);
      });
    };
    auto factorOf = [&](int64_t row, int64_t part) {
      return broadcast(block, row * rowFloats + part * third + step);
    };
    prefetch.emit(kernel, step);
    Values b1 = weightsOf(0);
    Values b2 = weightsOf(1);
    for (int64_t row = 0; row < tile.rows; ++row) {
      Value a1 = factorOf(row, 0);
      Value a2 = factorOf(row, 1);
      for (int64_t v = 0; v < tile.vectors; ++v) {
        Value left = kernel.make<arith::AddFOp>(a1, b2[v]);
        Value &sum = sums[row * tile.vectors + v];
        sum = kernel.make<vector::FMAOp>(left, kernel.make<arith::AddFOp>(a2, b1[v]), sum);
      }
    }
    Values b3 = weightsOf(2);
    for (int64_t row = 0; row < tile.rows; ++row) {
      Value a3 = factorOf(row, 2);
      for (int64_t v = 0; v < tile.vectors; ++v) {
        Value &sum = sums[row * tile.vectors + v];
        sum = kernel.make<vector::FMAOp>(a3, b3[v], sum);
      }
    }
    return sums;
  });
}

Values PairedRows::finish(Values sums, const Expr &plane, const Expr &number,
                          const Expr &panel) const {
  for (int64_t row = 0; row < tile.rows; ++row) {
    Value rowScale = broadcast(rowTerms, rowTermsAt(plane, number) + row);
    for (int64_t v = 0; v < tile.vectors; ++v) {
      Value columnScale = loadVector(kernel, weights.base,
                                     weights.offsetOf({panel, plane, 1 + 3 * third, v * lanes}));
      Value &sum = sums[row * tile.vectors + v];
      sum = kernel.make<arith::MulFOp>(kernel.make<arith::MulFOp>(sum, columnScale), rowScale);
    }
  }
  return sums;
}

} // namespace remx::cpu
