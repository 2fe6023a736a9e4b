#include "compiler/optimize/Packing.h"

#include "compiler/Winograd.h"
#include "compiler/optimize/Layout.h"
#include "compiler/scalar/Scalar.h"
#include "dialects/nn/Bodies.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace remx {
namespace {

using nn::Body;
using nn::Expr;
using nn::Indices;

/// The element of `weights` at `indices`, or zero where a margin is negative, as in a panel's
/// padding.
Value readWhere(Body &body, Value weights, Indices indices, Indices margins) {
  return body.when(
      margins, [&] { return body.read(weights, indices); },
      body.constant(0, nn::scalarTypeOf(weights.getType())));
}

/// The depth and the column of the weight that is stored at `row` and `column` of a panel.
std::pair<Expr, Expr> unsplit(const Expr &row, const Expr &column, const RegisterTile &tile,
                              int64_t lanes) {
  Expr position = nn::mod(row, tile.split) * tile.columns(lanes) + column;
  return {nn::floorDiv(row, tile.split) * tile.split + nn::mod(position, tile.split),
          nn::floorDiv(position, tile.split)};
}

template <typename Number>
Value constantOf(Operation *user, std::vector<Number> values, ArrayRef<Expr> shape, Type element) {
  auto data = std::make_shared<std::vector<Number>>(std::move(values));
  // Equal values share a name, so that layers which share weights also share their packing.
  std::span<const std::byte> bytes = std::as_bytes(std::span(*data));
  std::string name =
      "matrix." + llvm::utohexstr(llvm::xxh3_64bits(
                      ArrayRef(reinterpret_cast<const uint8_t *>(bytes.data()), bytes.size())));
  nn::WeightStore &store = nn::weightsOf(user->getContext());
  if (const format::Blob *known = store.find(name);
      !known || !std::ranges::equal(known->bytes, bytes))
    name = store.add(name, {bytes, data});
  return OpBuilder(user).create<nn::ConstantOp>(user->getLoc(), nn::tensorType(shape, element),
                                                name);
}

} // namespace

Value constantVector(Operation *user, std::vector<float> values) {
  Expr length = std::ssize(values);
  return constantOf(user, std::move(values), length, Float32Type::get(user->getContext()));
}

Value constantMatrix(Operation *user, const Matrix &matrix) {
  std::vector<double> values;
  for (const std::vector<double> &row : matrix)
    llvm::append_range(values, row);
  return constantOf(user, std::move(values), {std::ssize(matrix), std::ssize(matrix[0])},
                    Float64Type::get(user->getContext()));
}

Value pack(Operation *user, ArrayRef<Expr> shape, nn::ElementFn element) {
  ImplicitLocOpBuilder builder(user->getLoc(), user);
  nn::ComputeOp packed = nn::compute(builder, nn::tensorType(shape, builder.getF32Type()), element);
  packed.getResult().setType(nn::tensorType(shape, packed.getYielded().getType()));
  setOrder(packed, rowMajor(shape.size()), /*dense=*/true);
  return packed;
}

Value storeAs(Value packed, Type type) {
  auto compute = packed.getDefiningOp<nn::ComputeOp>();
  Operation *yield = compute.getBody()->getTerminator();
  ImplicitLocOpBuilder builder(compute.getLoc(), yield);
  Body body(builder, nn::indexCount(compute));
  yield->setOperand(0, scalar::Scalar(body, compute.getYielded()).to(type));
  packed.setType(nn::tensorType(nn::shapeOf(packed), type));
  return packed;
}

Value packDirect(nn::ConvOp conv, const DirectTile &tile, int64_t lanes) {
  nn::Shape plain = nn::shapeOf(conv.getWeights());
  auto groups = int64_t(conv.getGroups());
  Expr filters = nn::floorDiv(plain[0], groups);
  Expr width = tile.registers.columns(lanes);
  Expr chunk = tile.chunk ? tile.chunk : plain[1];
  nn::Shape shape{
      groups, nn::ceilDiv(filters, width), nn::floorDiv(plain[1], chunk), plain[2], plain[3], chunk,
      width};
  return pack(conv, shape, [&](Body &body, Indices at) {
    auto [channel, column] = unsplit(at[5], at[6], tile.registers, lanes);
    Expr filter = at[1] * width + column;
    return readWhere(body, conv.getWeights(),
                     {at[0] * filters + filter, at[2] * chunk + channel, at[3], at[4]},
                     filters - 1 - filter);
  });
}

Value packDirect(nn::MatmulOp matmul, const DirectTile &tile, int64_t lanes) {
  nn::Shape shape = nn::shapeOf(matmul.getWeights());
  Expr columns = shape.pop_back_val();
  Expr depth = shape.pop_back_val();
  Expr width = tile.registers.columns(lanes);
  size_t batchRank = shape.size();
  shape.append({nn::ceilDiv(columns, width), depth, width});
  return pack(matmul, shape, [&](Body &body, Indices at) {
    auto [row, column] = unsplit(at[batchRank + 1], at.back(), tile.registers, lanes);
    column += at[batchRank] * width;
    nn::Shape indices(at.take_front(batchRank));
    indices.append({row, column});
    return readWhere(body, matmul.getWeights(), indices, columns - 1 - column);
  });
}

Value packWords(nn::ConvOp conv, int64_t width, int64_t factorsPerWord) {
  nn::Shape plain = nn::shapeOf(conv.getWeights());
  auto groups = int64_t(conv.getGroups());
  Expr filters = nn::floorDiv(plain[0], groups);
  nn::Shape shape{groups,
                  nn::ceilDiv(filters, width),
                  1,
                  plain[2],
                  plain[3],
                  nn::ceilDiv(plain[1], factorsPerWord),
                  width * factorsPerWord};
  return pack(conv, shape, [&](Body &body, Indices at) {
    Expr filter = at[1] * width + nn::floorDiv(at[6], factorsPerWord);
    Expr channel = at[5] * factorsPerWord + nn::mod(at[6], factorsPerWord);
    return readWhere(body, conv.getWeights(), {at[0] * filters + filter, channel, at[3], at[4]},
                     {filters - 1 - filter, plain[1] - 1 - channel});
  });
}

Value packWords(nn::MatmulOp matmul, int64_t width, int64_t factorsPerWord) {
  nn::Shape plain = nn::shapeOf(matmul.getWeights());
  nn::Shape shape{nn::ceilDiv(plain[1], width), nn::ceilDiv(plain[0], factorsPerWord),
                  width * factorsPerWord};
  return pack(matmul, shape, [&](Body &body, Indices at) {
    Expr column = at[0] * width + nn::floorDiv(at[2], factorsPerWord);
    Expr row = at[1] * factorsPerWord + nn::mod(at[2], factorsPerWord);
    return readWhere(body, matmul.getWeights(), {row, column},
                     {plain[1] - 1 - column, plain[0] - 1 - row});
  });
}

Value packWinograd(nn::ConvOp conv, const WinogradTile &tile, int64_t lanes) {
  if (tile.lateWeights)
    return packDirect(conv, {tile.registers, /*chunk=*/1}, lanes);
  ArrayRef<int64_t> window = conv.getWindow();
  // Packing first lets the transform, which reads each weight many times, read whole vectors.
  Value packed = conv.isInteger() ? packWords(conv, tile.registers.columns(lanes), 2)
                                  : packDirect(conv, {tile.registers}, lanes);
  Value rows = constantMatrix(conv, transformFor(conv, 0, tile.height).filter);
  Value columns = constantMatrix(conv, transformFor(conv, 1, tile.width).filter);
  nn::Shape from = nn::shapeOf(packed);
  nn::Shape points{nn::shapeOf(rows)[0], nn::shapeOf(columns)[0]};
  return pack(conv, {from[1], nn::product(points), from[5], from[6]}, [&](Body &body, Indices at) {
    nn::Shape point = nn::delinearize(at[1], points);
    Value sum = body.reduce(nn::Combiner::Add, {window[0], window[1]}, [&](Indices tap) {
      scalar::Scalar weight(body, body.read(packed, {0, at[0], 0, tap[0], tap[1], at[2], at[3]}));
      return body.mul(
          body.mul(body.read(rows, {point[0], tap[0]}), body.read(columns, {point[1], tap[1]})),
          weight.toFloat(64));
    });
    return body.make<arith::TruncFOp>(body.builder.getF32Type(), sum);
  });
}

Value packPlanar(nn::ConvOp conv) {
  nn::Shape plain = nn::shapeOf(conv.getWeights());
  return pack(conv, {plain[2], plain[1], plain[3], plain[0]}, [&](Body &body, Indices at) {
    return body.read(conv.getWeights(), {at[3], at[1], at[0], at[2]});
  });
}

Value packDepthwise(nn::ConvOp conv) {
  nn::Shape plain = nn::shapeOf(conv.getWeights());
  return pack(conv, {plain[2], plain[3], plain[0]}, [&](Body &body, Indices at) {
    return body.read(conv.getWeights(), {at[2], 0, at[0], at[1]});
  });
}

Value packRecurrent(nn::RnnOp rnn, const RegisterTile &tile, int64_t lanes) {
  nn::Shape plain = nn::shapeOf(rnn.getRecurrentWeights());
  const Expr &hidden = plain[2];
  int64_t units = tile.vectors / nn::gateCount(rnn.getCell()) * lanes;
  nn::Shape shape{plain[0], nn::ceilDiv(hidden, units), hidden, tile.vectors * lanes};
  return pack(rnn, shape, [&](Body &body, Indices at) {
    Expr unit = at[1] * units + nn::mod(at[3], units);
    return readWhere(body, rnn.getRecurrentWeights(),
                     {at[0], nn::floorDiv(at[3], units) * hidden + unit, at[2]}, hidden - 1 - unit);
  });
}

} // namespace remx
