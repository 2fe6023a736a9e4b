#include "compiler/cpu/Paired.h"

#include "mlir/Dialect/Math/IR/Math.h"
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
      planes(nn::shapeOf(weights)[1].constantTerm()),
      depth(nn::shapeOf(depthScales)[0].constantTerm()),
      paddedDepth(nn::shapeOf(weights)[2].constantTerm() - 2), third(paddedDepth / 3),
      rowFloats(unaliased(paddedDepth)), planeFloats(unaliased(blockRows * rowFloats)),
      tiles(blockRows / tile.rows), vectorType(VectorType::get(lanes, kernel.f32)),
      rows(kernel.allocateScratch(planes * planeFloats)),
      corrections(kernel.allocateScratch(planes * tiles * lanes)),
      stagingScales(kernel.allocateScratch(blockRows + lanes)),
      restoringScales(kernel.allocateScratch(blockRows + lanes)) {}

Value PairedRows::rowAddress(const Expr &plane, const Expr &slot) const {
  return kernel.advance(rows.base, kernel.f32, plane * planeFloats + slot * rowFloats);
}

Value PairedRows::weightsAt(const Expr &plane, const Expr &panel, const Expr &step) const {
  return kernel.advance(weights.base, kernel.f32,
                        weights.offsetOf({panel, plane, 1 + 3 * step, 0}));
}

Expr PairedRows::correctionsAt(const Expr &plane, const Expr &number) const {
  return (plane * tiles + number) * lanes;
}

Value PairedRows::broadcast(const Array &array, const Expr &offset) const {
  return kernel.make<vector::BroadcastOp>(vectorType, Lanes(kernel).load(array, offset));
}

Value PairedRows::combineEach(Values vectors,
                              llvm::function_ref<Value(Value, Value)> combine) const {
  for (int64_t done = 1; done < lanes; done *= 2) {
    // Floats move within their 128 bits, and then those move whole. Such shuffles need no table.
    constexpr int64_t quad = 4;
    auto alternate = [&](int64_t first) {
      return llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
        int64_t start = lane / quad * quad;
        int64_t place = lane % quad;
        return done < quad ? start + place / 2 * lanes + place % 2 * 2 + first
                           : 2 * start + first * quad + place;
      });
    };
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

Value PairedRows::patchScaleAt(const Expr &slot, const Expr &k, const Lanes &active) const {
  Value scale =
      kernel.make<arith::MulFOp>(active.load(depthScales, k), broadcast(stagingScales, slot));
  // It can overflow only where the pixels are zero, which they must remain.
  Value overflows =
      kernel.make<arith::CmpFOp>(arith::CmpFPredicate::OEQ, kernel.make<math::AbsFOp>(scale),
                                 kernel.constant(HUGE_VAL, vectorType));
  return kernel.make<arith::SelectOp>(overflows, kernel.constant(0, vectorType), scale);
}

Value PairedRows::restoringScale(const Expr &slot) const {
  return broadcast(restoringScales, slot);
}

/// A NaN or an infinity makes the sums of its row NaN whatever the scale.
void PairedRows::setScales(const Expr &first, Value sizes) const {
  Type integers = VectorType::get(lanes, kernel.builder.getI32Type());
  auto bits = [&](int64_t value) { return kernel.constant(double(value), integers); };
  Value powers = kernel.make<arith::AndIOp>(kernel.make<arith::BitcastOp>(integers, sizes),
                                            bits(exponentBits));
  powers = kernel.make<arith::MinSIOp>(powers, bits(largestInvertible));
  storeVector(kernel, powers, restoringScales.base, first);
  storeVector(kernel, kernel.make<arith::SubIOp>(bits(reciprocalBits), powers), stagingScales.base,
              first);
}

Value PairedRows::findLargest(const Values &sources) const {
  Type integers = VectorType::get(lanes, kernel.builder.getI32Type());
  Value one = kernel.constant(1, integers);
  auto larger = [&](Value a, Value b) { return kernel.make<arith::MaxUIOp>(a, b); };
  Expr k = kernel.declare();
  // With the sign shifted out, magnitudes compare as integers.
  auto step = [&](const Lanes &active, Values largest) {
    for (auto [top, x] : llvm::zip(largest, levelled(sources, k, active))) {
      top =
          larger(top, kernel.make<arith::ShLIOp>(kernel.make<arith::BitcastOp>(integers, x), one));
    }
    return largest;
  };
  Values largest = forEachVector(kernel, k, depth, lanes, 0, nn::ceilDiv(depth, lanes),
                                 Values(sources.size(), kernel.constant(0, integers)), step);
  return kernel.make<arith::BitcastOp>(
      vectorType, kernel.make<arith::ShRUIOp>(combineEach(largest, larger), one));
}

Values PairedRows::levelled(const Values &sources, const Expr &k, const Lanes &active) const {
  Value scale = active.load(depthScales, k);
  return llvm::map_to_vector(sources, [&](Value source) {
    return kernel.make<arith::MulFOp>(active.load({source, kernel.f32}, k), scale);
  });
}

Value PairedRows::sumSquares(const Values &pixels, Value factor) const {
  Expr k = kernel.declare();
  auto step = [&](const Lanes &active, Values totals) {
    for (auto [position, x] : llvm::enumerate(levelled(pixels, k, active))) {
      Value scaled = factor ? kernel.make<arith::MulFOp>(x, factor) : x;
      Value &total = totals[position % totals.size()];
      total = kernel.make<vector::FMAOp>(scaled, scaled, total);
    }
    return totals;
  };
  Values totals = forEachVector(kernel, k, depth, lanes, 0, nn::ceilDiv(depth, lanes),
                                Values(4, kernel.constant(0, vectorType)), step);
  auto add = [&](Value a, Value b) { return kernel.make<arith::AddFOp>(a, b); };
  return combineEach({add(add(totals[0], totals[1]), add(totals[2], totals[3]))}, add);
}

/// A patch has so many values that its largest says little about the rest, so its root mean square
/// serves instead. Squares that leave the range of f32 are summed again, shifted back into it.
void PairedRows::findPatchScale(const Expr &slot, const Values &pixels) const {
  auto number = [&](double value) { return kernel.constant(value, vectorType); };
  auto root = [&](Value total) {
    return kernel.make<math::SqrtOp>(
        kernel.make<arith::MulFOp>(total, number(1 / double(depth * std::ssize(pixels)))));
  };
  Value total = sumSquares(pixels, {});
  auto isBelow = [&](double bound) {
    return kernel.make<arith::CmpFOp>(arith::CmpFPredicate::OLT,
                                      kernel.make<vector::ExtractOp>(total, 0),
                                      kernel.constant(bound, kernel.f32));
  };
  Value tiny = isBelow(1e-25);
  auto again = [&]() -> Values {
    Value factor = kernel.make<arith::SelectOp>(tiny, number(0x1p80), number(0x1p-80));
    return {kernel.make<arith::DivFOp>(root(sumSquares(pixels, factor)), factor)};
  };
  Value inRange = kernel.make<arith::XOrIOp>(tiny, isBelow(1e38));
  setScales(slot, kernel.choose(
                      inRange, Type(vectorType), [&] { return Values{root(total)}; }, again)[0]);
}

void PairedRows::stage(const Expr &number, const Values &sources) const {
  Expr first = number * tile.rows;
  setScales(first, findLargest(sources));

  auto scales = llvm::map_to_vector(
      llvm::seq(tile.rows), [&](int64_t row) { return broadcast(stagingScales, first + row); });
  forEachVector(kernel, depth, lanes, [&](const Expr &k, const Lanes &active) {
    for (auto [row, x] : llvm::enumerate(levelled(sources, k, active)))
      storeVector(kernel, kernel.make<arith::MulFOp>(x, scales[row]),
                  rowAddress(0, first + int64_t(row)), k);
  });
  for (auto k = int64_t(llvm::alignTo(depth, lanes)); k < paddedDepth; k += lanes)
    for (int64_t row = 0; row < tile.rows; ++row)
      storeVector(kernel, kernel.constant(0, vectorType), rowAddress(0, first + row), k);
  findCorrections(0, number);
}

void PairedRows::findCorrections(const Expr &plane, const Expr &number) const {
  Array block{rowAddress(plane, number * tile.rows), kernel.f32};
  Expr k = kernel.declare();
  auto step = [&](const Lanes &active, Values totals) {
    for (auto [row, total] : llvm::enumerate(totals)) {
      Expr at = int64_t(row) * rowFloats + k;
      Value first = active.load(block, at);
      total = kernel.make<vector::FMAOp>(first, active.load(block, at + third), total);
    }
    return totals;
  };
  Values totals = forEachVector(kernel, k, third, lanes, 0, nn::ceilDiv(third, lanes),
                                Values(tile.rows, kernel.constant(0, vectorType)), step);
  auto add = [&](Value a, Value b) { return kernel.make<arith::AddFOp>(a, b); };
  storeVector(kernel, combineEach(totals, add), corrections.base, correctionsAt(plane, number));
}

Values PairedRows::loadWeights(Value first, const Expr &row) const {
  return llvm::map_to_vector(llvm::seq(tile.vectors), [&](int64_t v) {
    return loadVector(kernel, first, (row * tile.vectors + v) * lanes);
  });
}

void PairedRows::multiplyPlainly(Values &sums, const Array &block, const Expr &k,
                                 const Values &factors) const {
  for (int64_t row = 0; row < tile.rows; ++row) {
    Value a = broadcast(block, row * rowFloats + k);
    for (int64_t v = 0; v < tile.vectors; ++v) {
      Value &sum = sums[row * tile.vectors + v];
      sum = kernel.make<vector::FMAOp>(a, factors[v], sum);
    }
  }
}

Values PairedRows::start(const Expr &plane, const Expr &panel) const {
  Values columnCorrections = loadWeights(weightsAt(plane, panel, 0), -1);
  Values sums;
  for (int64_t row = 0; row < tile.rows; ++row)
    sums.append(columnCorrections);
  return sums;
}

Values PairedRows::accumulate(const Values &initial, const Expr &plane, const Expr &number,
                              const Expr &panel, const Expr &firstStep, int64_t count,
                              const Prefetch &prefetch) const {
  Array block{kernel.advance(rowAddress(plane, number * tile.rows), kernel.f32, firstStep),
              kernel.f32};
  Value first = weightsAt(plane, panel, firstStep);
  return kernel.loop(0, count, initial, [&](const Expr &step, Values sums) {
    prefetch.emit(kernel, step);
    Values b1 = loadWeights(first, 3 * step);
    Values b2 = loadWeights(first, 3 * step + 1);
    for (int64_t row = 0; row < tile.rows; ++row) {
      Value a1 = broadcast(block, row * rowFloats + step);
      Value a2 = broadcast(block, row * rowFloats + third + step);
      for (int64_t v = 0; v < tile.vectors; ++v) {
        Value left = kernel.make<arith::AddFOp>(a1, b2[v]);
        Value &sum = sums[row * tile.vectors + v];
        sum = kernel.make<vector::FMAOp>(left, kernel.make<arith::AddFOp>(a2, b1[v]), sum);
      }
    }
    multiplyPlainly(sums, block, 2 * third + step, loadWeights(first, 3 * step + 2));
    return sums;
  });
}

Values PairedRows::finish(Values sums, const Expr &plane, const Expr &number,
                          const Expr &panel) const {
  Value first = weightsAt(plane, panel, 0);
  for (int64_t k = 3 * third; k < paddedDepth; ++k)
    multiplyPlainly(sums, {rowAddress(plane, number * tile.rows), kernel.f32}, k,
                    loadWeights(first, k));
  Values columnScales = loadWeights(first, paddedDepth);
  for (int64_t row = 0; row < tile.rows; ++row) {
    Value correction = broadcast(corrections, correctionsAt(plane, number) + row);
    for (int64_t v = 0; v < tile.vectors; ++v) {
      Value &sum = sums[row * tile.vectors + v];
      sum =
          kernel.make<arith::MulFOp>(kernel.make<arith::SubFOp>(sum, correction), columnScales[v]);
    }
  }
  return sums;
}

} // namespace remx::cpu
