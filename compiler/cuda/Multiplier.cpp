#include "compiler/cuda/Multiplier.h"

#include "compiler/codegen/RoutineCall.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace remx::cuda {

Multiplier::Multiplier(Kernel &kernel, const BlockTile &tile)
    : kernel(kernel), tile(tile),
      memory(kernel.shared(kernel.f32, tile.copies() * tile.rows * tile.columns)) {}

Value Multiplier::addressOf(const Expr &offset) const {
  return kernel.advance(memory.base, kernel.f32, offset);
}

Value Multiplier::load(int64_t width, const Expr &offset) const {
  return kernel.make<LLVM::LoadOp>(width == 1 ? kernel.f32 : VectorType::get(width, kernel.f32),
                                   addressOf(offset), width * sizeof(float));
}

void Multiplier::store(Value value, const Expr &offset) const {
  int64_t width = isa<VectorType>(value.getType()) ? packLength : 1;
  kernel.builder.create<LLVM::StoreOp>(value, addressOf(offset), width * sizeof(float));
}

Values Multiplier::forEachRun(int64_t steps, const Expr &copy, const Values &sums,
                              function_ref<Values(const Expr &, Values)> body) const {
  int64_t rounds = tile.depth / steps / tile.copies();
  Values results = kernel.loop(0, rounds, sums, [&](const Expr &round, const Values &current) {
    return body((round * tile.copies() + copy) * steps, current);
  });
  // One round's loads then overlap the arithmetic of the one before.
  if (rounds > 1)
    results[0].getDefiningOp()->setAttr(unrollAttrName, kernel.builder.getUnitAttr());
  return results;
}

namespace {

Values lanesOf(Kernel &kernel, Value pack) {
  return llvm::map_to_vector(llvm::seq(packLength), [&](int64_t lane) {
    return kernel.make<vector::ExtractOp>(pack, lane);
  });
}

/// Each thread has a few rows of a few columns, and takes a pack of the depth at a time.
class ThreadMultiplier final : public Multiplier {
public:
  // Shared memory serves a warp's packs twice as fast if its threads read them in pairs, which on
  // both sides they do when the lowest bit of their number picks a row and the next a column.
  ThreadMultiplier(Kernel &kernel, const BlockTile &tile) : Multiplier(kernel, tile) {
    int64_t down = tile.rows / tile.threadRows;
    int64_t pair = std::min<int64_t>(down, 2);
    Shape own = kernel.place(kernel.thread,
                             {tile.copies(), down / pair, tile.columns / tile.threadColumns, pair});
    copy = own[0];
    rows = {own[1] * pair + own[3], tile.threadRows};
    columns = {own[2], tile.threadColumns};
  }

  int64_t paddingFor(bool alongDepth) const override { return alongDepth ? packLength : 0; }

  Values multiply(const Chunks &chunks, const Values &initial) override {
    return forEachRun(packLength, copy, initial, [&](const Expr &k, Values sums) {
      auto inputs = read(chunks[0], rows, k);
      auto weights = read(chunks[1], columns, k);
      for (auto [input, weight] : llvm::zip(inputs, weights))
        for (int64_t first = 0; first < tile.threadColumns; first += packLength) {
          Type type = sums[0].getType();
          Value pack =
              kernel.make<vector::FromElementsOp>(type, ArrayRef(weight).slice(first, packLength));
          for (int64_t row = 0; row < tile.threadRows; ++row) {
            Value &sum = sums[(row * tile.threadColumns + first) / packLength];
            sum = kernel.make<math::FmaOp>(kernel.make<vector::BroadcastOp>(type, input[row]), pack,
                                           sum);
          }
        }
      return sums;
    });
  }

  void spill(const Chunks &chunks, const Values &sums) override {
    for (auto [number, sum] : llvm::enumerate(sums)) {
      auto [row, first] = std::div(int64_t(number) * packLength, tile.threadColumns);
      Expr start = (copy * tile.rows + lineOf(chunks[0], rows, row)) * tile.columns;
      if (!chunks[1].alongDepth)
        store(sum, start + lineOf(chunks[1], columns, first));
      else
        for (auto [lane, element] : llvm::enumerate(lanesOf(kernel, sum)))
          store(element, start + lineOf(chunks[1], columns, first + int64_t(lane)));
    }
  }

private:
  /// A thread's place among those that share out a chunk's lines, and how many it has.
  struct Share {
    Expr member;
    int64_t count = 0;
  };

  /// Neighbours take neighbouring lines, or packs of them, which lie in different banks.
  static Expr lineOf(const Chunk &chunk, const Share &share, int64_t number) {
    int64_t together = chunk.alongDepth ? 1 : packLength;
    int64_t members = chunk.lines / share.count;
    return (number / together * members + share.member) * together + number % together;
  }

  /// For each of a pack of steps from `k` on, the elements of this thread's lines.
  std::array<Values, packLength> read(const Chunk &chunk, const Share &share, const Expr &k) {
    auto packAt = [&](int64_t line, int64_t step) {
      return lanesOf(kernel,
                     load(packLength, chunk.offsetOf(lineOf(chunk, share, line), k + step)));
    };
    std::array<Values, packLength> steps;
    if (chunk.alongDepth)
      for (int64_t line = 0; line < share.count; ++line)
        for (auto [step, element] : llvm::zip(steps, packAt(line, 0)))
          step.push_back(element);
    else
      for (int64_t step = 0; step < packLength; ++step)
        for (int64_t line = 0; line < share.count; line += packLength)
          steps[step].append(packAt(line, step));
    return steps;
  }

  Expr copy;
  Share rows, columns;
};

/// Each warp has some fragments of the result, for its tensor cores. Of the factors' fragments, a
/// thread has the lines `group` and `group` + 8, at every fourth step from `member` on; and it has
/// the sums in those rows, at columns from 2 * `member`. For 16-bit formats the instruction numbers
/// the steps otherwise, which is harmless since both factors agree.
class WarpMultiplier final : public Multiplier {
public:
  WarpMultiplier(Kernel &kernel, const BlockTile &tile)
      : Multiplier(kernel, tile), across(tile.threadColumns / 2), down(tile.threadRows / 2),
        perWord(factorsPerWord(tile.factors)) {
    Shape own = kernel.place(kernel.thread, {tile.copies(), tile.rows / (down * fragmentRows),
                                             tile.columns / (across * fragmentColumns), 8, 4});
    copy = own[0];
    top = own[1] * down * fragmentRows;
    left = own[2] * across * fragmentColumns;
    group = own[3];
    member = own[4];
  }

  // This puts 8 lines of 4 steps in 32 banks.
  int64_t paddingFor(bool alongDepth) const override { return alongDepth ? 4 : 8; }

  Values multiply(const Chunks &chunks, const Values &initial) override {
    return forEachRun(fragmentWords * perWord, copy, initial, [&](const Expr &k, Values sums) {
      auto weights = llvm::map_to_vector(llvm::seq(across), [&](int64_t x) {
        return fragment(chunks[1], left + x * fragmentColumns, fragmentColumns, k);
      });
      for (int64_t y = 0; y < down; ++y) {
        Values inputs = fragment(chunks[0], top + y * fragmentRows, fragmentRows, k);
        for (int64_t x = 0; x < across; ++x) {
          Value &sum = sums[y * across + x];
          Values arguments = inputs;
          arguments.append(weights[x]);
          arguments.push_back(sum);
          sum = call("multiplyAdd", arguments, sum.getType());
        }
      }
      return sums;
    });
  }

  void spill(const Chunks &, const Values &sums) override {
    for (int64_t number = 0; number < down * across; ++number)
      for (auto [lane, sum] : llvm::enumerate(lanesOf(kernel, sums[number]))) {
        Expr row = top + number / across * fragmentRows + group + int64_t(lane / 2 * 8);
        Expr column = left + number % across * fragmentColumns + member * 2 + int64_t(lane % 2);
        store(sum, (copy * tile.rows + row) * tile.columns + column);
      }
  }

private:
  static constexpr int64_t fragmentRows = 16, fragmentColumns = 8, fragmentWords = 8;

  Values fragment(const Chunk &chunk, const Expr &start, int64_t lines, const Expr &k) {
    Values words;
    for (int64_t half : {0, 1})
      for (int64_t line = 0; line < lines; line += 8) {
        Values factors = llvm::map_to_vector(llvm::seq(perWord), [&](int64_t part) {
          Expr step = k + member + 4 * (half * perWord + part);
          return load(1, chunk.offsetOf(start + group + line, step));
        });
        words.push_back(call("narrow", factors, kernel.builder.getI32Type()));
      }
    return words;
  }

  /// Calls a function of device/TensorCores.cuh.
  Value call(StringRef function, ValueRange arguments, Type result) {
    return callExternal(kernel, (factorNames[int64_t(tile.factors)] + "::" + function).str(),
                        arguments, result);
  }

  /// The warp's fragments.
  int64_t across, down;
  int64_t perWord;
  Expr copy, top, left, group, member;
};

} // namespace

std::unique_ptr<Multiplier> makeMultiplier(Kernel &kernel, const BlockTile &tile) {
  if (tile.factors == Factors::F32)
    return std::make_unique<ThreadMultiplier>(kernel, tile);
  return std::make_unique<WarpMultiplier>(kernel, tile);
}

} // namespace remx::cuda
