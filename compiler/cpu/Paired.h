// Matrix products that put a core's spare adders to work (Winograd's inner product, 1968):
//
//   a1 * b1 + a2 * b2 = (a1 + b2) * (a2 + b1) - a1 * a2 - b1 * b2
//
// The last two terms depend on one operand each, so they are summed once for a row or a column. Two
// thirds of the depth are paired like this and the rest multiplied plainly, which fills two adders
// and two multipliers alike: three products a cycle instead of two.
//
// Adding a to b keeps the precision of both only if they are of like size, so each operand is
// scaled first, by powers of two, which is exact. Packing does that for the weights, and `balance`
// for rows.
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
  /// Stages and scales the rows of tile `number`, from `sources`, which may be where they go.
  void balance(const Expr &plane, const Expr &number, const Values &sources) const;

  /// A tile's product is `finish(accumulate(start(...)))`, accumulated over all `steps()`.
  int64_t steps() const { return third; }
  Values start(const Expr &plane, const Expr &number, const Expr &panel) const;
  Values accumulate(const Values &sums, const Expr &plane, const Expr &number, const Expr &panel,
                    const Expr &firstStep, int64_t count, const Prefetch &prefetch) const;
  Values finish(Values sums, const Expr &plane, const Expr &number, const Expr &panel) const;

  /// The weights of a step.
  mlir::Value weightsAt(const Expr &plane, const Expr &panel, const Expr &step) const;

private:
  /// The two vectors that hold, lane by lane, the scales and the corrections of a tile's rows.
  Expr rowTermsAt(const Expr &plane, const Expr &number) const;
  mlir::Value broadcast(const Array &array, const Expr &offset) const;
  /// A vector whose lane r combines all the lanes of `vectors[r]`.
  mlir::Value combineEach(Values vectors,
                          llvm::function_ref<mlir::Value(mlir::Value, mlir::Value)> combine) const;
  void findScales(const Expr &plane, const Expr &terms, const Values &sources) const;

  Kernel &kernel;
  RegisterTile tile;
  Array weights, depthScales;
  int64_t lanes, planes, depth, third, rowFloats, planeFloats, tiles;
  mlir::VectorType vectorType;
  Array rows, rowTerms;
};

} // namespace remx::cpu
