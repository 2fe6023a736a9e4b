#include "compiler/cpu/Product.h"

#include "compiler/Windows.h"
#include "compiler/cpu/Microkernel.h"
#include "compiler/schedule/Stages.h"

using namespace mlir;

namespace remx::cpu {

Product::Product(Kernel &kernel, nn::ConvOp conv)
    : input(conv.getInput()), weights(conv.getWeights()), depthScales(conv.getDepthScales()),
      tile(tileOf<DirectTile>(conv)), groups(int64_t(conv.getGroups())),
      depth(nn::floorDiv(nn::shapeOf(input)[1], groups)),
      columns(nn::floorDiv(nn::shapeOf(conv.getResult())[1], groups)),
      window{conv.getWindow()[0], conv.getWindow()[1]}, channelAxis(1), isStaged(conv.isStaged()),
      kernel(kernel), conv(conv), epilogue(kernel, conv, channelAxis) {
  Shape out = nn::shapeOf(conv.getResult());
  Shape &rows = tile.withinRow ? lines : run;
  (kernel.inChain ? batch : rows).push_back(out[0]);
  rows.push_back(out[2]);
  run.push_back(out[3]);
  kernel.launch.strips =
      tile.withinRow ? Strips{1, tilesPerRun(), 1} : Strips{1, out[3], tile.registers.rows};
}

Product::Product(Kernel &kernel, nn::MatmulOp matmul)
    : input(matmul.getInput()), weights(matmul.getWeights()), depthScales(matmul.getDepthScales()),
      tile(tileOf<DirectTile>(matmul)), depth(nn::shapeOf(input).back()),
      channelAxis(nn::shapeOf(input).size() - 1), isStaged(matmul.isStaged()), kernel(kernel),
      epilogue(kernel, matmul, channelAxis) {
  Shape out = nn::shapeOf(matmul.getResult());
  columns = out.pop_back_val();
  weightRank = isStaged ? 0 : nn::shapeOf(weights).size() - 3;
  size_t batchRank = kernel.inChain ? out.size() - 1 : weightRank;
  kernel.launch.strips = {1, 1, tile.registers.rows};
  batch = Shape(ArrayRef(out).take_front(batchRank));
  run = Shape(ArrayRef(out).drop_front(batchRank));
}

SmallVector<Shape> Product::rowPositions(const Shape &batchPosition, const Expr &number) const {
  int64_t count = tile.registers.rows;
  Expr length = nn::product(run);
  Expr line = lines.empty() ? 0 : nn::floorDiv(number, tilesPerRun());
  Expr start = (number - line * tilesPerRun()) * count;
  // Where it can, the last tile steps back to end with the run, and its rows stay evenly spaced.
  // A staged product has no use for that, and may be storing over its addend, which allows no
  // overlap.
  bool whole = nn::exactDiv(length, count).has_value();
  bool full = whole || (!isStaged && length.isConstant() && length.constantTerm() >= count);
  start = kernel.let(full && !whole ? nn::min(start, length - count) : start);
  if (full)
    kernel.ranges.set(idOf(start), length - count + 1);

  Shape prefix = batchPosition;
  for (const Expr &index : nn::delinearize(line, lines))
    prefix.push_back(index == 0 ? index : kernel.let(index));
  SmallVector<Shape> positions;
  for (int64_t row = 0; row < count; ++row) {
    Expr at = full ? start + row : kernel.let(nn::min(start + row, length - 1));
    llvm::append_range(positions.emplace_back(prefix), nn::delinearize(at, run));
  }
  return positions;
}

Shape Product::inputIndices(const Shape &position, ArrayRef<Expr> tap, const Expr &channel) const {
  Shape indices = position;
  indices.insert(indices.begin() + channelAxis, channel);
  if (nn::ConvOp op = conv)
    for (size_t axis : {0, 1})
      indices[axis + 2] = sourceOf(op, axis, indices[axis + 2], tap[axis]);
  return indices;
}

bool Product::isFarFromCache(Value tensor) const {
  return !isChained(tensor) && kernel.typical.bytes(tensor) >= farBytes();
}

Values Product::rowPointers(ArrayRef<Shape> positions, ArrayRef<Expr> tap,
                            const Expr &channel) const {
  const Array &array = kernel.arrayOf(input);
  return llvm::map_to_vector(positions, [&](const Shape &position) {
    Shape indices = inputIndices(position, tap, channel);
    Shape conditions;
    if (nn::ConvOp op = conv)
      for (size_t axis : {0, 1}) {
        if (op.getPads()[axis] > 0)
          conditions.push_back(indices[axis + 2]);
        if (op.readsPastEnd(axis))
          conditions.push_back(nn::shapeOf(input)[axis + 2] - 1 - indices[axis + 2]);
      }
    Value pointer = kernel.advance(array.base, array.element, array.offsetOf(indices));
    Value inside = kernel.test(conditions);
    return inside
               ? kernel.make<arith::SelectOp>(inside, pointer, kernel.zeros(depth.constantTerm()))
               : pointer;
  });
}

void Product::prefetchOutput(ArrayRef<Shape> positions, const Expr &firstChannel,
                             int64_t count) const {
  for (Shape position : positions) {
    position.insert(position.begin() + channelAxis, firstChannel);
    prefetchStreams(kernel, epilogue, position, count, farBytes());
  }
}

void Product::store(const Values &sums, ArrayRef<Shape> positions, const Expr &group,
                    const Expr &firstColumn) const {
  auto vectors = int64_t(sums.size() / positions.size());
  int64_t width = cast<VectorType>(sums[0].getType()).getNumElements();
  SmallVector<std::pair<Expr, Lanes>> channels;
  for (int64_t v = 0; v < vectors; ++v) {
    Expr column = firstColumn + v * width;
    Expr channel = kernel.let(group * columns + column);
    Lanes lanes(kernel, channel, width);
    bool whole = nn::exactDiv(columns, vectors * width).has_value();
    channels.emplace_back(channel, whole ? lanes : lanes.upTo(columns - column));
  }
  SmallVector<Epilogue::Sum> results;
  for (const Shape &row : positions)
    for (const auto &[channel, lanes] : channels) {
      Shape position = row;
      position.insert(position.begin() + channelAxis, channel);
      results.push_back({sums[results.size()], position, lanes});
    }
  epilogue.store(results);
}

} // namespace remx::cpu
