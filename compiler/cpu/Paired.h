// Matrix products that put a core's spare adders to work (Winograd's inner product, 1968):
//
//   a1 * b1 + a2 * b2 = (a1 + b2) * (a2 + b1) - a1 * a2 - b1 * b2
//
// The last two terms depend on one operand each, so they are summed once for a row or a column. Two
// thirds of the depth are paired like this and the rest multiplied plainly, which fills two adders
// and two multipliers alike: three products a cycle instead of two.
//
// Adding a to b keeps the precision of both only if they are of like size, so each operand is
// scaled first, by powers of two, which is exact. Packing does that for the weights. Rows are
// multiplied by the depth scales, and then by whatever brings them near 1.
#pragma once

#include "compiler/cpu/Microkernel.h"

namespace remx::cpu {

/// A block of rows in scratch memory, for each of `planes` separate products.
class PairedRows {
public:
  /// `weights` and `depthScales` are as `pairWeights` leaves them.
  PairedRows(Kernel &kernel, const RegisterTile &tile, int64_t blockRows, mlir::Value weights,
             mlir::Value depthScales);

  /// Where the row in `slot` is staged.
  mlir::Value rowAddress(const Expr &plane, const Expr &slot) const;

  /// Finds one scale for the rows in `slot` of all planes, from the pixels that they are made of.
  void findPatchScale(const Expr &slot, const Values &pixels) const;
  /// What those pixels are multiplied by, from depth `k` on.
  mlir::Value patchScaleAt(const Expr &slot, const Expr &k, const Lanes &active) const;
  /// What a row's finished sums are multiplied by.
  mlir::Value restoringScale(const Expr &slot) const;

  /// Stages the rows of tile `number` in a product of one plane, from `sources`, which may be where
  /// they go.
  void stage(const Expr &number, const Values &sources) const;
  /// Must follow the staging of a tile, and precede its products.
  void findCorrections(const Expr &plane, const Expr &number) const;

  /// A tile's product is `finish(accumulate(start(...)))`, accumulated over all `steps()`, and
  /// multiplied by each row's `restoringScale`.
  int64_t steps() const { return third; }
  Values start(const Expr &plane, const Expr &panel) const;
  Values accumulate(const Values &sums, const Expr &plane, const Expr &number, const Expr &panel,
                    const Expr &firstStep, int64_t count, const Prefetch &prefetch) const;
  Values finish(Values sums, const Expr &plane, const Expr &number, const Expr &panel) const;

  /// The weights of a step.
  mlir::Value weightsAt(const Expr &plane, const Expr &panel, const Expr &step) const;

private:
  /// The values at `sources`, from depth `k` on, times the depth scales.
  Values levelled(const Values &sources, const Expr &k, const Lanes &active) const;
  /// Lane r has the largest magnitude of those in `sources[r]`.
  mlir::Value findLargest(const Values &sources) const;
  /// Lane 0 has the sum of their squares, after any `factor`.
  mlir::Value sumSquares(const Values &pixels, mlir::Value factor) const;
  /// Sets the scales of the slots from `first` on, so that `sizes` come to between 1 and 2.
  void setScales(const Expr &first, mlir::Value sizes) const;
  Expr correctionsAt(const Expr &plane, const Expr &number) const;
  Values loadWeights(mlir::Value first, const Expr &row) const;
  /// Adds the plain product of the rows at `block`, at depth `k`, with `factors`.
  void multiplyPlainly(Values &sums, const Array &block, const Expr &k,
                       const Values &factors) const;
  mlir::Value broadcast(const Array &array, const Expr &offset) const;
  /// A vector whose lane r combines all the lanes of `vectors[r]`.
  mlir::Value combineEach(Values vectors,
                          llvm::function_ref<mlir::Value(mlir::Value, mlir::Value)> combine) const;

  Kernel &kernel;
  RegisterTile tile;
  Array weights, depthScales;
  /// `paddedDepth` has the rows of weights: three for each step, and up to two that are left over.
  int64_t lanes, planes, depth, paddedDepth, third, rowFloats, planeFloats, tiles;
  mlir::VectorType vectorType;
  Array rows, corrections, stagingScales, restoringScales;
};

} // namespace remx::cpu
