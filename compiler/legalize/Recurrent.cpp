// Lowers recurrent layers: to `nn.rnn` where the CPU has the cell, and otherwise to a loop over the
// steps, with the input's share of every gate as one product before it.
#include "compiler/Device.h"
#include "compiler/legalize/Loops.h"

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

/// One layer's part of the parameters and states. The first axis of each is the direction.
struct Layer {
  Value inputWeights, recurrentWeights, inputBias, recurrentBias;
  /// Null without one.
  Value projection;
  Values states;
};

Layer cutLayer(Builder &b, mx::RnnOp op, int64_t number, Value parameters, ValueRange states) {
  Expr features = shapeOf(op.getInput())[2];
  int64_t directions = op.getDirections();
  int64_t rows = op.getRows();
  int64_t emitted = op.getEmitted();
  Expr columns = number == 0 ? features : directions * emitted;
  // Takes the next dense array of each direction. The directions are `pitch` apart.
  Expr offset = op.getWeightsOffset(number, features);
  Expr pitch = nn::floorDiv(op.getWeightsOffset(number + 1, features) - offset, directions);
  auto take = [&](const Shape &shape) {
    Expr start = std::exchange(offset, offset + nn::product(shape));
    return nn::gather(b, parameters, join(Expr(directions), shape), [&](Indices at) {
      return Shape{start + at[0] * pitch + nn::dot(at.drop_front(), nn::rowMajorStrides(shape))};
    });
  };
  Layer layer{take({rows, columns}), take({rows, emitted})};
  if (op.getProjection())
    layer.projection = take({emitted, op.getHidden()});
  pitch = 2 * rows;
  offset = op.getWeightsOffset(op.getLayers(), features) + number * directions * pitch;
  layer.inputBias = take({rows});
  layer.recurrentBias = take({rows});
  for (Value all : states)
    layer.states.push_back(
        nn::gather(b, all, replaceAt(shapeOf(all), 0, directions),
                   [&](Indices at) { return replaceAt(at, 0, at[0] + number * directions); }));
  return layer;
}

Value concatenate(Builder &b, ValueRange parts, size_t axis) {
  if (parts.size() == 1)
    return parts.front();
  Shape shape = shapeOf(parts.front());
  shape[axis] *= std::ssize(parts);
  return b.create<nn::ConcatOp>(nn::tensorType(shape, getElementTypeOrSelf(parts.front())), parts,
                                axis, DenseI64ArrayAttr(), /*dense=*/false);
}

/// One direction of a layer, as a loop.
class Steps {
public:
  Steps(mx::RnnOp op, const Layer &layer, int64_t direction)
      : op(op), layer(layer), direction(direction), element(workingType(op.getInput().getType())) {}

  /// The output, then the final states with a first axis of 1.
  Values build(Builder &b, Value input) {
    Shape shape = shapeOf(input);
    Values sequences{linear(b, inOrder(b, input), layer.inputWeights, layer.inputBias)};
    if (op.getLengths())
      sequences.push_back(
          inOrder(b, compute(b, {shape[0], shape[1]}, b.getI32Type(), [&](Element &e, Indices at) {
                    Scalar length = e.read(op.getLengths(), at[1]).to(b.getI64Type());
                    return select(e.index(at[0]) < length, e.index(1), 0);
                  })));
    Values states = llvm::map_to_vector(layer.states, [&](Value x) { return own(b, x); });
    Values results = loop(b, shape[0], sequences, states, [&](Builder &b, ValueRange given) {
      ValueRange old = given.take_back(states.size());
      Values next = advance(b, given[0], old);
      next.insert(next.begin(), Value(next.front()));
      // Past its length, a sequence gives zeros and keeps its states.
      if (op.getLengths())
        for (auto [position, value] : llvm::enumerate(next))
          value = unlessPadding(b, given[1], value, position == 0 ? Value() : old[position - 1]);
      return next;
    });
    results.front() = inOrder(b, results.front());
    for (Value &state : llvm::drop_begin(results))
      state = nn::reshape(b, state, insertAt(shapeOf(state), 0, 1));
    return results;
  }

private:
  static Scalar tanh(Scalar x) { return x.apply<math::TanhOp>(); }
  static Scalar sigmoid(Scalar x) { return 1 / (1 + exp(-x)); }

  Value own(Builder &b, Value tensor) const {
    return nn::gather(b, tensor, eraseAt(shapeOf(tensor), 0),
                      [&](Indices at) { return insertAt(at, 0, direction); });
  }

  Value inOrder(Builder &b, Value sequence) const {
    Shape shape = shapeOf(sequence);
    return direction == 0 ? sequence : nn::gather(b, sequence, shape, [&](Indices at) {
      return replaceAt(at, 0, shape[0] - 1 - at[0]);
    });
  }

  Value linear(Builder &b, Value input, Value weights, Value bias) const {
    Value matrix = nn::transpose(b, own(b, weights), {1, 0});
    return multiply(b, input, matrix, bias ? own(b, bias) : Value(), element);
  }

  static Value unlessPadding(Builder &b, Value isLive, Value value, Value otherwise) {
    return compute(b, value.getType(), [&](Element &e, Indices at) {
      Scalar condition = e.read(isLive, at[0]) != 0;
      Scalar live = e.read(value, at);
      return select(condition, live, otherwise ? e.read(otherwise, at) : 0);
    });
  }

  Scalar clip(Scalar memory) {
    if (!op.getClipMin())
      return memory;
    Scalar clipped = clamp(memory, *op.getClipMin(), *op.getClipMax());
    return op.getClipNan() ? select(isNan(memory), *op.getClipMin(), clipped) : clipped;
  }

  /// The next states, from the input's share of the gates.
  Values advance(Builder &b, Value given, ValueRange old) {
    Value recurrent = linear(b, old[0], layer.recurrentWeights, layer.recurrentBias);
    auto units = [&](Formula formula) {
      return compute(b, {shapeOf(given)[0], op.getHidden()}, element, formula);
    };
    auto term = [&](Element &e, Value terms, int64_t number, Indices at) {
      return e.read(terms, {at[0], at[1] + number * op.getHidden()});
    };
    auto gate = [&](Element &e, int64_t number, Indices at) {
      Scalar fromInput = term(e, given, number, at);
      return fromInput + term(e, recurrent, number, at);
    };
    if (op.getMode() != mx::RnnMode::Lstm)
      return {units([&](Element &e, Indices at) {
        Scalar first = gate(e, 0, at);
        if (op.getMode() != mx::RnnMode::Gru)
          return op.getMode() == mx::RnnMode::Tanh ? tanh(first) : max(first, 0);
        Scalar candidate = tanh(term(e, given, 2, at) + sigmoid(first) * term(e, recurrent, 2, at));
        return candidate + sigmoid(gate(e, 1, at)) * (e.read(old[0], at) - candidate);
      })};
    Value memory = units([&](Element &e, Indices at) {
      Scalar kept = sigmoid(gate(e, 1, at)) * e.read(old[1], at);
      return clip(kept + sigmoid(gate(e, 0, at)) * tanh(gate(e, 2, at)));
    });
    Value shown = units(
        [&](Element &e, Indices at) { return sigmoid(gate(e, 3, at)) * tanh(e.read(memory, at)); });
    return {layer.projection ? linear(b, shown, layer.projection, {}) : shown, memory};
  }

  mx::RnnOp op;
  const Layer &layer;
  int64_t direction;
  Type element;
};

/// The output, then the final states.
Values runLayer(Builder &b, mx::RnnOp op, const Layer &layer, Value input) {
  if (getElementTypeOrSelf(input).isF32() && !layer.projection && !op.getLengths() &&
      !op.getClipMin() && !targetsCuda(op))
    return b
        .create<nn::RnnOp>(nn::tensorType(shapeOf(op.getOutput()), b.getF32Type()),
                           ValueRange(layer.states).getTypes(), cellOf(op.getMode()), input,
                           layer.inputWeights, layer.recurrentWeights, layer.inputBias,
                           layer.recurrentBias, layer.states)
        .getResults();
  Values results = Steps(op, layer, 0).build(b, input);
  if (op.getBidirectional()) {
    Values backward = Steps(op, layer, 1).build(b, input);
    for (auto [position, result] : llvm::enumerate(results))
      result = concatenate(b, {result, backward[position]}, position == 0 ? 2 : 0);
  }
  return results;
}

} // namespace

Values lower(Builder &b, mx::RnnOp op) {
  Type element = getElementTypeOrSelf(op.getOutput());
  auto widen = [&](Value tensor) { return convert(b, tensor, workingType(element)); };
  Value sequence = widen(op.getInput());
  Value parameters = widen(op.getParameters());
  Values states = llvm::map_to_vector(op.getStates(), widen);
  SmallVector<Values> finalStates(states.size());
  for (int64_t number = 0; number < op.getLayers(); ++number) {
    Values results = runLayer(b, op, cutLayer(b, op, number, parameters, states), sequence);
    sequence = results.front();
    for (auto [parts, part] : llvm::zip(finalStates, llvm::drop_begin(results)))
      parts.push_back(part);
  }

  Values results{convert(b, sequence, element)};
  for (auto [parts, result] : llvm::zip(finalStates, op.getFinalStates()))
    results.push_back(result.use_empty() ? Value() : convert(b, concatenate(b, parts, 0), element));
  return results;
}

} // namespace remx::legalize
