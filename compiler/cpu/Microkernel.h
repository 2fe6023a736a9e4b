// The inner loop of a matrix product: a tile of sums in registers, fed by broadcasts from the rows
// of one operand and by vectors from a packed panel of the other.
#pragma once

#include "compiler/Tiles.h"
#include "compiler/cpu/Factors.h"

namespace remx::cpu {

/// Weights to draw into the L2 cache during a product, evenly over its steps.
struct Prefetch {
  /// The weights that follow the `steps` of `stepFloats` at `current`. `tiles` tiles use the
  /// current ones in turn, and each fetches its share; this is the share of tile `number`.
  static Prefetch following(Kernel &kernel, mlir::Value current, const Expr &steps,
                            int64_t stepFloats, const Expr &number, int64_t tiles);
  /// What is left once `steps` are done.
  Prefetch after(const Expr &steps) const {
    return {base, offset + steps * floatsPerStep, floatsPerStep};
  }
  void emit(Kernel &kernel, const Expr &step, int64_t steps = 1) const;

  mlir::Value base;
  Expr offset;
  int64_t floatsPerStep = 0;
};

/// Sums are listed row by row.
class Microkernel {
public:
  /// For f32 throughout, or for whatever suits `packedWeights`.
  Microkernel(Kernel &kernel, const RegisterTile &tile, mlir::Value packedWeights = {});

  int64_t panelWidth() const { return tile.columns(kernel.target.lanes); }
  /// The size of a panel's weights for one step.
  int64_t stepFloats() const { return factors.weightFloats(panelWidth()); }
  int64_t floats() const { return tile.rows * tile.vectors * kernel.target.lanes; }
  /// A rough count of the cycles for `depth` steps.
  Expr cycles(const Expr &depth) const {
    return depth * (tile.rows * tile.vectors / tile.split / 2 + 1);
  }

  Values zeros() const;
  /// Adds `rows[r][k * rowStep] * panel[k][c]` for every k below `depth`. These count words.
  Values accumulate(const Values &sums, const Values &rows, const Expr &rowStep, mlir::Value panel,
                    const Expr &depth, const Prefetch &prefetch) const;
  /// The same for an even `depth` of integer words, with the products of each two words of a row,
  /// and of a column, added too.
  Values accumulatePairs(const Values &sums, const Values &rows, mlir::Value panel,
                         const Expr &depth, const Prefetch &prefetch) const;
  /// Adds up the lanes of a split tile, leaving one for each column.
  Values gatherColumns(Values sums) const;

  /// Does chunk `part` of a sum that is cut into `chunks`, keeping it meanwhile in `slot` of
  /// `partialSums`, where each slot has `floats()`.
  void sumChunk(const Expr &part, const Expr &chunks, const Array &partialSums, const Expr &slot,
                llvm::function_ref<Values()> start,
                llvm::function_ref<Values(const Values &)> accumulate,
                llvm::function_ref<void(const Values &)> finish) const;

  const Factors factors;

private:
  mlir::Value broadcast(mlir::Value row, const Expr &offset) const;
  Values loadWeights(mlir::Value panel, const Expr &step) const;

  Kernel &kernel;
  RegisterTile tile;
  mlir::VectorType vectorType;
};

/// Whole vectors in scratch memory or packed weights, at an offset in words. They are of f32 by
/// default.
mlir::Value loadVector(Kernel &kernel, mlir::Value base, const Expr &offset, mlir::Type type = {});
void storeVector(Kernel &kernel, mlir::Value value, mlir::Value base, const Expr &offset);

/// Draws `floats` from `address` on into the L2 cache.
void prefetchSpan(Kernel &kernel, mlir::Value address, const Expr &offset, int64_t floats);
/// The same for `count` elements of an array.
void prefetchElements(Kernel &kernel, const Array &array, const Expr &offset, int64_t count);

/// The same for `channels` from `position` on, of each tensor of at least `leastBytes` that
/// `epilogue` will stream through.
void prefetchStreams(Kernel &kernel, const Epilogue &epilogue, const Shape &position,
                     int64_t channels, int64_t leastBytes);

/// At least `floats`, and an odd number of cache lines: rows that far apart share no cache set.
int64_t unaliased(int64_t floats);

} // namespace remx::cpu
