// The inner part of a product on a GPU: how a block's threads multiply the chunks of its two
// factors that are in shared memory.
#pragma once

#include "compiler/cuda/Kernel.h"

namespace remx::cuda {

/// Some steps of the depth of a factor, whose lines are the rows of the result or its columns.
/// It runs the same way as in the card's memory, so that it can be copied without a register.
struct Chunk {
  int64_t lines = 0, depth = 0;
  bool alongDepth = true;
  /// After each run, to spread the runs over the banks.
  int64_t padding = 0;
  /// In floats, from the start of shared memory.
  Expr start;

  int64_t run() const { return alongDepth ? depth : lines; }
  int64_t pitch() const { return run() + padding; }
  int64_t size() const { return lines * depth / run() * pitch(); }
  Expr offsetOf(const Expr &line, const Expr &k) const {
    return start + (alongDepth ? line * pitch() + k : k * pitch() + line);
  }
};

/// The input's, then the weights'.
using Chunks = std::array<Chunk, 2>;

class Multiplier {
public:
  virtual ~Multiplier() = default;

  virtual int64_t paddingFor(bool alongDepth) const = 0;
  /// Adds this thread's part of the chunks' product to its sums, which are packs.
  virtual Values multiply(const Chunks &chunks, const Values &sums) = 0;
  /// Writes them at the start of shared memory, as (copies, rows, columns).
  virtual void spill(const Chunks &chunks, const Values &sums) = 0;

  /// Offsets count floats of shared memory.
  mlir::Value addressOf(const Expr &offset) const;
  mlir::Value load(int64_t width, const Expr &offset) const;

protected:
  Multiplier(Kernel &kernel, const BlockTile &tile);

  void store(mlir::Value value, const Expr &offset) const;
  /// Runs `body` on the first `k` of each of this copy's runs of `steps`.
  Values forEachRun(int64_t steps, const Expr &copy, const Values &sums,
                    llvm::function_ref<Values(const Expr &k, Values)> body) const;

  Kernel &kernel;
  const BlockTile tile;

private:
  Array memory;
};

/// For the tile's kind of factors.
std::unique_ptr<Multiplier> makeMultiplier(Kernel &kernel, const BlockTile &tile);

} // namespace remx::cuda
