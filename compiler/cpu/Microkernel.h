// The inner loop of every matrix product: a tile of sums in registers, fed by broadcasts from the
// rows of one operand and by vectors from a packed panel of the other.
#pragma once

#include "compiler/Tiles.h"
#include "compiler/cpu/Kernel.h"

namespace remx::cpu {

/// Weights to draw into the L2 cache during a product, evenly over its steps.
struct Prefetch {
  mlir::Value start;
  int64_t floatsPerStep = 0;
};

/// Sums are listed row by row.
class Microkernel {
public:
  Microkernel(Kernel &kernel, const RegisterTile &tile);

  int64_t panelWidth() const { return tile.vectors * kernel.target.lanes; }
  int64_t floats() const { return tile.rows * panelWidth(); }
  /// A rough count of the cycles for `depth` steps.
  Expr cycles(const Expr &depth) const { return depth * (tile.rows * tile.vectors / 2 + 1); }

  Values zeros() const;
  /// Adds `rows[r][k * rowStep] * panel[k][c]` for every k below `depth`.
  Values accumulate(const Values &sums, const Values &rows, const Expr &rowStep, mlir::Value panel,
                    const Expr &depth, const Prefetch &prefetch) const;
  /// Moves the tile from or to a dense block of `floats()` that starts `offset` into `array`.
  Values load(const Array &array, const Expr &offset) const;
  void store(const Values &sums, const Array &array, const Expr &offset) const;

private:
  Kernel &kernel;
  RegisterTile tile;
  mlir::VectorType vectorType;
};

/// Whole, aligned vectors of f32 in scratch memory or packed weights.
mlir::Value loadVector(Kernel &kernel, mlir::Value base, const Expr &offset);
void storeVector(Kernel &kernel, mlir::Value value, mlir::Value base, const Expr &offset);

} // namespace remx::cpu
