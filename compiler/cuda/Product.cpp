// Matmul, and convolution as a matrix product whose rows are gathered from the image as they are
// needed. Each block computes one tile of the result:
//
//   start to copy the first few chunks of both operands' depth to shared memory
//   for each chunk
//     wait for it, and start to copy a later one over the one before
//     multiply it
//   pass the sums through shared memory, so that consecutive threads store consecutive columns
#include "compiler/Tiles.h"
#include "compiler/Windows.h"
#include "compiler/codegen/Epilogue.h"
#include "compiler/codegen/RoutineCall.h"
#include "compiler/cuda/Multiplier.h"

#include <fmt/format.h>

using namespace mlir;

namespace remx::cuda {
namespace {

/// Where an element of an operand is. It is zero unless every condition is at least zero.
struct Access {
  Expr offset;
  Shape conditions;
};

/// One factor of the product, as a matrix whose lines are the result's rows or columns.
struct Operand {
  Array array;
  std::function<Access(const Expr &line, const Expr &k)> locate;
  /// Whether memory runs along the depth rather than the lines, and in whole, aligned packs.
  bool alongDepth = true, inPacks = false;
};

struct Problem {
  Shape batch;
  Expr rows, columns, depth;
  BlockTile tile;
};

class ProductGenerator {
public:
  ProductGenerator(Kernel &kernel, const Problem &problem)
      : kernel(kernel), problem(problem), tile(problem.tile) {
    Shape grid = problem.batch;
    grid.append({nn::ceilDiv(problem.rows, tile.rows), nn::ceilDiv(problem.columns, tile.columns)});
    kernel.launch.algorithm = fmt::format("tiles {}x{}", tile.rows, tile.columns);
    if (tile.factors != Factors::F32)
      kernel.launch.algorithm += (" " + factorNames[int64_t(tile.factors)]).str();
    kernel.setGrid(nn::product(grid), tile.threads);
    batch = kernel.place(kernel.block, grid);
    left = batch.pop_back_val() * tile.columns;
    top = batch.pop_back_val() * tile.rows;
    multiplier = makeMultiplier(kernel, tile);
  }

  /// `positionOf` gives the indices in the result of a row and a column, and `channelAxis` is that
  /// of the columns.
  void generate(const Operand &input, const Operand &weights, const Epilogue &epilogue,
                size_t channelAxis, function_ref<Shape(const Expr &, const Expr &)> positionOf) {
    Chunks chunks{chunkOf(input, tile.rows), chunkOf(weights, tile.columns)};
    chunks[1].start = chunks[0].size();
    int64_t stageSize = chunks[0].size() + chunks[1].size();
    Expr count = nn::ceilDiv(problem.depth, tile.depth);
    // A short product has a stage for each chunk, and starts all its copies at once.
    int64_t room = mostSharedBytes / int64_t(sizeof(float)) / stageSize;
    bool isShort = count.asConstant().value_or(INT64_MAX) <= std::min(room, mostStages);
    int64_t stages =
        isShort ? std::max<int64_t>(count.constantTerm(), 1) : std::min(room, mostStages);
    int64_t ahead = isShort ? stages : stages - 1;
    kernel.shared(kernel.f32, stages * stageSize);

    auto chunksAt = [&](const Expr &number) {
      Expr start = kernel.let(isShort ? number : nn::mod(number, stages)) * stageSize;
      Chunks placed = chunks;
      for (Chunk &chunk : placed)
        chunk.start += start;
      return placed;
    };
    auto startCopies = [&](const Expr &number) {
      Chunks targets = chunksAt(number);
      copy(input, top, problem.rows, number * tile.depth, targets[0]);
      copy(weights, left, problem.columns, number * tile.depth, targets[1]);
    };
    auto closeGroup = [&] { callExternal(kernel, "copies::closeGroup", {}); };
    auto awaitAllBut = [&](int64_t groups) {
      callExternal(kernel, fmt::format("copies::awaitAllBut<{}>", groups), {});
      kernel.barrier();
    };

    kernel.awaitEarlierKernels();
    kernel.loop(0, ahead, [&](const Expr &number) {
      startCopies(number);
      closeGroup();
    });
    Values sums(tile.threadRows * tile.threadColumns / packLength,
                kernel.constant(0, VectorType::get(packLength, kernel.f32)));
    sums = kernel.loop(0, count, sums, [&](const Expr &number, const Values &current) {
      awaitAllBut(ahead - 1);
      if (!isShort)
        startCopies(number + ahead);
      closeGroup();
      return multiplier->multiply(chunksAt(number), current);
    });
    awaitAllBut(0);
    multiplier->spill(chunks, sums);
    kernel.barrier();
    finish(epilogue, channelAxis, positionOf);
  }

  /// This block's position in the problem's batch.
  Shape batch;

private:
  /// More chunks on their way hide no more latency, and leave room for fewer blocks.
  static constexpr int64_t mostStages = 4;

  Chunk chunkOf(const Operand &operand, int64_t lines) const {
    bool alongDepth = operand.alongDepth || lines < packLength;
    return {lines, tile.depth, alongDepth, multiplier->paddingFor(alongDepth)};
  }

  /// Starts to copy this thread's share of a chunk, with zeros for what lies outside the operand.
  void copy(const Operand &operand, const Expr &firstLine, const Expr &lines, const Expr &firstStep,
            const Chunk &target) {
    int64_t width = operand.inPacks && operand.alongDepth == target.alongDepth ? packLength : 1;
    int64_t run = target.run() / width;
    int64_t count = target.lines * target.depth / width;
    for (int64_t first = 0; first < count; first += tile.threads) {
      Expr number = kernel.thread + first;
      Expr ownLine = kernel.ranges.simplify(nn::floorDiv(number, run));
      Expr step = kernel.ranges.simplify(nn::mod(number, run)) * width;
      if (!target.alongDepth)
        std::swap(ownLine, step);
      Expr line = kernel.let(firstLine + ownLine);
      Expr k = kernel.let(firstStep + step);
      Access access = operand.locate(line, k);
      if (!nn::exactDiv(lines, target.lines))
        access.conditions.push_back(lines - 1 - line);
      access.conditions.push_back(problem.depth - 1 - k);
      kernel.when(kernel.test(count - 1 - number), [&] {
        Value exists = kernel.test(access.conditions);
        callExternal(kernel, fmt::format("copies::start<{}>", width * sizeof(float)),
                     {multiplier->addressOf(target.offsetOf(ownLine, step)),
                      kernel.advance(operand.array.base, kernel.f32, access.offset),
                      exists ? exists : kernel.constant(1, kernel.builder.getI1Type())});
      });
    }
  }

  /// The total over the copies of the tile.
  Value sumAt(int64_t width, const Expr &offset) {
    Values sum{multiplier->load(width, offset)};
    if (tile.copies() > 1)
      sum = kernel.loop(1, tile.copies(), sum, [&](const Expr &other, const Values &total) {
        Value more = multiplier->load(width, other * tile.rows * tile.columns + offset);
        return Values{kernel.make<arith::AddFOp>(total[0], more)};
      });
    return sum[0];
  }

  void finish(const Epilogue &epilogue, size_t channelAxis,
              function_ref<Shape(const Expr &, const Expr &)> positionOf) {
    int64_t width = nn::exactDiv(problem.columns, packLength) ? packLength : 1;
    int64_t rowsAtOnce = tile.threads * width / tile.columns;
    Shape own = kernel.place(kernel.thread, {rowsAtOnce, tile.columns / width});
    Expr column = kernel.let(left + own[1] * width);
    // A thread finishes a few rows before it stores any, so that their loads overlap.
    int64_t together = std::clamp<int64_t>(tile.rows / rowsAtOnce, 1, 4);
    auto finishRows = [&](const Expr &first) {
      SmallVector<Epilogue::Sum> sums;
      for (int64_t number = 0; number < together; ++number) {
        Expr ownRow = first + number * rowsAtOnce;
        Expr row = kernel.let(nn::min(top + ownRow, problem.rows - 1));
        Shape position = positionOf(row, column);
        Expr &channel = position[channelAxis];
        channel = kernel.let(channel);
        sums.push_back({sumAt(width, ownRow * tile.columns + own[1] * width), position,
                        width == 1 ? Lanes(kernel) : Lanes(kernel, channel, width)});
        sums.back().value = epilogue.finish(sums.back());
      }
      for (int64_t number = 0; number < together; ++number)
        kernel.when(kernel.test(problem.rows - 1 - top - first - number * rowsAtOnce),
                    [&] { epilogue.storeFinished(sums[number]); });
    };
    kernel.when(kernel.test({problem.columns - 1 - column, tile.rows - 1 - own[0]}), [&] {
      kernel.loop(
          0, tile.rows, [&](const Expr &first) { finishRows(first + own[0]); },
          together * rowsAtOnce);
    });
  }

  Kernel &kernel;
  Problem problem;
  BlockTile tile;
  std::unique_ptr<Multiplier> multiplier;
  /// The block's first row and column in the result.
  Expr top, left;
};

/// Whether every run of `extent` elements along `axis` of `tensor` is whole, aligned packs.
bool fillsPacks(Kernel &kernel, Value tensor, size_t axis, const Expr &extent) {
  const Array &array = kernel.arrayOf(tensor);
  Shape shape = nn::shapeOf(tensor);
  return array.isAligned && array.strides[axis] == 1 && nn::exactDiv(extent, packLength) &&
         llvm::all_of(llvm::seq(shape.size()), [&](size_t other) {
           return other == axis || shape[other] == 1 ||
                  nn::exactDiv(array.strides[other], packLength);
         });
}

} // namespace

void generateProduct(Kernel &kernel, nn::ConvOp conv) {
  Shape in = nn::shapeOf(conv.getInput());
  Shape out = nn::shapeOf(conv.getResult());
  auto groups = int64_t(conv.getGroups());
  Shape pixels{out[0], out[2], out[3]};
  Shape taps{conv.getWindow()[0], conv.getWindow()[1], nn::floorDiv(in[1], groups)};
  Expr filters = nn::floorDiv(out[1], groups);
  ProductGenerator generator(
      kernel, {{groups}, nn::product(pixels), filters, nn::product(taps), tileOf<BlockTile>(conv)});
  const Expr &group = generator.batch[0];

  Operand input{kernel.arrayOf(conv.getInput())};
  input.alongDepth = input.array.strides[1] == 1;
  input.inPacks = fillsPacks(kernel, conv.getInput(), 1, taps[2]);
  input.locate = [&](const Expr &row, const Expr &k) {
    Shape pixel = nn::delinearize(row, pixels);
    Shape tap = kernel.place(k, taps);
    Expr y = sourceOf(conv, 0, pixel[1], tap[0]);
    Expr x = sourceOf(conv, 1, pixel[2], tap[1]);
    return Access{input.array.offsetOf({pixel[0], group * taps[2] + tap[2], y, x}),
                  conv.readsPadding() ? Shape{y, in[2] - 1 - y, x, in[3] - 1 - x} : Shape()};
  };
  Operand weights{kernel.arrayOf(conv.getWeights()),
                  [&](const Expr &filter, const Expr &k) {
                    return Access{(group * nn::product(taps) + k) * filters + filter};
                  },
                  /*alongDepth=*/false, fillsPacks(kernel, conv.getWeights(), 4, filters)};
  generator.generate(input, weights, Epilogue(kernel, conv, 1), 1,
                     [&](const Expr &row, const Expr &filter) {
                       Shape pixel = nn::delinearize(row, pixels);
                       return Shape{pixel[0], group * filters + filter, pixel[1], pixel[2]};
                     });
}

void generateProduct(Kernel &kernel, nn::MatmulOp matmul) {
  Shape out = nn::shapeOf(matmul.getResult());
  Expr depth = nn::shapeOf(matmul.getInput()).back();
  size_t batchRank = nn::shapeOf(matmul.getWeights()).size() - 2;
  ArrayRef<Expr> rows = ArrayRef(out).drop_front(batchRank).drop_back();
  ProductGenerator generator(kernel, {Shape(ArrayRef(out).take_front(batchRank)), nn::product(rows),
                                      out.back(), depth, tileOf<BlockTile>(matmul)});
  auto positionOf = [&](const Expr &row, const Expr &last) {
    Shape position = generator.batch;
    position.append(nn::delinearize(row, rows));
    position.push_back(last);
    return position;
  };

  Operand input{kernel.arrayOf(matmul.getInput())};
  input.alongDepth = input.array.strides.back() == 1;
  input.inPacks = fillsPacks(kernel, matmul.getInput(), out.size() - 1, depth);
  input.locate = [&](const Expr &row, const Expr &k) {
    return Access{input.array.offsetOf(positionOf(row, k))};
  };
  Operand weights{kernel.arrayOf(matmul.getWeights())};
  ArrayRef<Expr> strides = ArrayRef(weights.array.strides).take_back(2);
  weights.alongDepth = strides[1] != 1 || out.back() == 1;
  weights.inPacks = weights.alongDepth
                        ? fillsPacks(kernel, matmul.getWeights(), batchRank, depth)
                        : fillsPacks(kernel, matmul.getWeights(), batchRank + 1, out.back());
  weights.locate = [&](const Expr &column, const Expr &k) {
    return Access{weights.array.offsetOf(generator.batch) + k * strides[0] + column * strides[1]};
  };
  generator.generate(input, weights, Epilogue(kernel, matmul, out.size() - 1), out.size() - 1,
                     positionOf);
}

} // namespace remx::cuda
