// Lowers recurrent layers and the operators on padded sequences.
#include "compiler/legalize/Lowerings.h"

using namespace mlir;

namespace remx::legalize {
namespace {

nn::Cell cellOf(mx::RnnMode mode) {
  switch (mode) {
  case mx::RnnMode::Relu:
    return nn::Cell::Relu;
  case mx::RnnMode::Tanh:
    return nn::Cell::Tanh;
  case mx::RnnMode::Lstm:
    return nn::Cell::Lstm;
  case mx::RnnMode::Gru:
    return nn::Cell::Gru;
  }
  llvm_unreachable("all modes are covered");
}

nn::RnnOp buildLayer(Builder &b, mx::RnnOp op, int64_t layer, Value input, Value parameters,
                     ValueRange allStates) {
  Expr features = shapeOf(op.getInput())[2];
  Expr columns = shapeOf(input)[2];
  int64_t directions = op.getDirections();
  int64_t rows = op.getRows();
  int64_t hidden = op.getHidden();
  // A dense array for each direction, the first at `offset` and the next `pitch` further on.
  auto cut = [&](const Expr &offset, const Expr &pitch, const Shape &shape) {
    return nn::gather(b, parameters, join(Expr(directions), shape), [&](Indices at) {
      return Shape{offset + at[0] * pitch + nn::dot(at.drop_front(), nn::rowMajorStrides(shape))};
    });
  };
  Expr weights = op.getWeightsOffset(layer, features);
  Expr biases = op.getWeightsOffset(op.getLayers(), features) + layer * directions * 2 * rows;
  Value inputWeights = cut(weights, rows * (columns + hidden), {rows, columns});
  Value recurrentWeights = cut(weights + rows * columns, rows * (columns + hidden), {rows, hidden});
  Value inputBias = cut(biases, 2 * rows, {rows});
  Value recurrentBias = cut(biases + rows, 2 * rows, {rows});

  auto states = llvm::map_to_vector(allStates, [&](Value all) {
    return nn::gather(b, all, replaceAt(shapeOf(all), 0, directions),
                      [&](Indices at) { return replaceAt(at, 0, at[0] + layer * directions); });
  });
  return b.create<nn::RnnOp>(nn::tensorType(shapeOf(op.getOutput()), b.getF32Type()),
                             ValueRange(states).getTypes(), cellOf(op.getMode()), input,
                             inputWeights, recurrentWeights, inputBias, recurrentBias, states);
}

/// The length of sequence `sample`, as an i64.
Scalar readLength(Builder &b, Element &e, Value lengths, const Expr &sample) {
  return e.read(lengths, sample).to(b.getI64Type());
}

} // namespace

Values lower(Builder &b, mx::RnnOp op) {
  auto toF32 = [&](Value tensor) { return convert(b, tensor, b.getF32Type()); };
  Value sequence = toF32(op.getInput());
  Value parameters = toF32(op.getParameters());
  Values states = llvm::map_to_vector(op.getStates(), toF32);
  SmallVector<Values> finalStates(states.size());
  for (int64_t layer = 0; layer < op.getLayers(); ++layer) {
    nn::RnnOp built = buildLayer(b, op, layer, sequence, parameters, states);
    sequence = built.getOutput();
    for (auto [parts, part] : llvm::zip(finalStates, built.getFinalStates()))
      parts.push_back(part);
  }

  Type element = getElementTypeOrSelf(op.getOutput());
  Values results{convert(b, sequence, element)};
  for (auto [parts, state, result] : llvm::zip(finalStates, states, op.getFinalStates())) {
    Value whole;
    if (!result.use_empty())
      whole = parts.size() == 1 ? parts.front()
                                : b.create<nn::ConcatOp>(state.getType(), parts, /*axis=*/0,
                                                         DenseI64ArrayAttr(), /*dense=*/false);
    results.push_back(convert(b, whole, element));
  }
  return results;
}

Value lower(Builder &b, mx::SequenceMaskOp op) {
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar length = readLength(b, e, op.getLengths(), at[1 - op.getAxis()]);
    Scalar x = e.read(op.getInput(), at);
    return select(e.index(at[op.getAxis()]) < length, x, op.getValue());
  });
}

Value lower(Builder &b, mx::SequenceLastOp op) {
  Expr steps = shapeOf(op.getInput())[op.getAxis()];
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar last = clamp(readLength(b, e, op.getLengths(), at[0]), 1, e.index(steps)) - 1;
    return e.read(op.getInput(), insertAt(at, op.getAxis(), Expr::operand(0)), last);
  });
}

Value lower(Builder &b, mx::SequenceReverseOp op) {
  Expr steps = shapeOf(op.getInput())[0];
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar length = min(readLength(b, e, op.getLengths(), at[1]), e.index(steps));
    Scalar step = e.index(at[0]);
    Scalar source = select(step < length, length - 1 - step, step);
    return e.read(op.getInput(), replaceAt(at, 0, Expr::operand(0)), source);
  });
}

} // namespace remx::legalize
