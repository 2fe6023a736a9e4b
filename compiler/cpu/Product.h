// A convolution or matmul seen as a matrix product and cut into register tiles. Rows are output
// pixels, or the rows of a matrix; columns are output channels; the sum runs over the window and
// the input channels.
#pragma once

#include "compiler/Tiles.h"
#include "compiler/cpu/Kernel.h"

namespace remx::cpu {

class Product {
public:
  Product(Kernel &kernel, nn::ConvOp conv);
  Product(Kernel &kernel, nn::MatmulOp matmul);

  /// The position of each row of tile `number`. Past the end, rows are repeated, not left out.
  llvm::SmallVector<Shape> rowPositions(const Shape &batchPosition, const Expr &number) const;
  /// The element of the input that a row reads for one tap and channel.
  Shape inputIndices(const Shape &position, llvm::ArrayRef<Expr> tap, const Expr &channel) const;
  /// Its address for each row; or, where the tap is padding, that of `depth` zeros.
  Values rowPointers(llvm::ArrayRef<Shape> positions, llvm::ArrayRef<Expr> tap,
                     const Expr &channel) const;
  /// Runs the epilogue on a tile whose first column is `firstColumn` of `group`.
  void store(const Values &sums, llvm::ArrayRef<Shape> positions, const Expr &group,
             const Expr &firstColumn) const;
  /// Prefetches what `store` will touch, for `count` columns from `firstChannel` on.
  void prefetchOutput(llvm::ArrayRef<Shape> positions, const Expr &firstChannel,
                      int64_t count) const;

  /// Whether `tensor` is so large that it is worth prefetching.
  bool isFarFromCache(mlir::Value tensor) const;

  Expr tiles() const { return nn::product(lines) * tilesPerRun(); }
  int64_t taps() const { return window[0] * window[1]; }

  mlir::Value input, weights, depthScales;
  DirectTile tile;
  /// The leading axes that tiles are counted within; the first `weightRank` have their own weights.
  Shape batch;
  size_t weightRank = 0;
  int64_t groups = 1;
  /// Of one group.
  Expr depth, columns;
  std::array<int64_t, 2> window{1, 1};
  size_t channelAxis;
  bool isStaged;

private:
  int64_t farBytes() const { return 4 * kernel.target.l2Bytes; }
  Expr tilesPerRun() const { return nn::ceilDiv(nn::product(run), tile.registers.rows); }

  Kernel &kernel;
  nn::ConvOp conv;
  Epilogue epilogue;
  /// The axes of the rows: those that no tile crosses, then those that tiles cut up without a
  /// break.
  Shape lines, run;
};

// The generators of products, each in the file of its name.
void generateDirect(Kernel &kernel, const Product &product);
void generatePairedProduct(Kernel &kernel, const Product &product);
void generateDots(Kernel &kernel, const Product &product);
void generateSkipping(Kernel &kernel, const Product &product);

} // namespace remx::cpu
