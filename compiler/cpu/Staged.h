// A product whose rows are first staged in scratch memory. A window's taps are gathered into its
// row on the way, and a fused prologue is applied.
//
//   for each block of row tiles, and each group
//     stage its rows
//     for each panel of columns        the next panel's weights are prefetched
//       for each tile of the block
#pragma once

#include "compiler/cpu/Microkernel.h"
#include "compiler/cpu/Product.h"

namespace remx::cpu {

class StagedGenerator {
public:
  virtual ~StagedGenerator() = default;

  /// `steps` estimates the cost of a tile.
  void generate(const char *algorithm, int64_t steps);

protected:
  /// The sizes are those of one staged value and of one weight.
  StagedGenerator(Kernel &kernel, const Product &product, const Microkernel &micro,
                  int64_t stagedBytes, int64_t weightBytes);

  /// Stages tile `number` in `slot` of the block.
  virtual void stageTile(const Expr &number, const Expr &slot) = 0;
  /// For `count` tiles from number `start` on.
  virtual void multiplyPanel(const Expr &start, const Expr &count, const Expr &panel) = 0;

  /// Copies the rows at `positions` to `targets`, with taps that are `tapLength` elements apart.
  void gatherRows(llvm::ArrayRef<Shape> positions, const Values &targets, mlir::Type element,
                  int64_t tapLength, llvm::function_ref<mlir::Value(mlir::Value)> convert);
  /// Staging and the epilogue do too little arithmetic to hide the wait for memory, so the product
  /// of each panel fetches its share of the next block's input and output.
  void prefetchTile(const Expr &number, const Expr &panel);

  Kernel &kernel;
  const Product &product;
  RegisterTile tile;
  Microkernel micro;
  nn::ComputeOp prologue;
  Expr tiles;
  /// Of one group.
  int64_t depth, panels;
  bool streamed;
  int64_t blockTiles;
  /// The current position in `product.batch`, and the current group.
  Shape image;
  Expr group;

private:
  bool isStreamed(int64_t weightBytes) const;
  int64_t chooseBlockTiles(int64_t rowBytes) const;
  void multiplyBlock(const Expr &start, const Expr &limit, const Expr &firstPanel,
                     const Expr &lastPanel);
};

} // namespace remx::cpu
