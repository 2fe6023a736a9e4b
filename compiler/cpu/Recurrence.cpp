// The sequential half of a recurrent layer. A work item takes a few sequences through every step in
// one direction. A panel of the weights holds all the gates of some hidden units, so a cell is
// finished straight from the registers of its product.
#include "compiler/cpu/Microkernel.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace remx::cpu {
namespace {

class RecurrenceGenerator {
public:
  RecurrenceGenerator(Kernel &kernel, nn::RecurrenceOp op)
      : kernel(kernel), op(op), tile(tileOf<RegisterTile>(op)), micro(kernel, tile),
        gates(nn::gateCount(op.getCell())), steps(nn::shapeOf(op.getOutput())[0]),
        stateShape(nn::shapeOf(op.getStates()[0])), hidden(stateShape[2]) {}

  void generate() {
    Expr panels = nn::shapeOf(op.getWeights())[1];
    Expr tiles = nn::ceilDiv(stateShape[1], tile.rows);
    kernel.launch.algorithm = "recurrence";
    kernel.launch.cycles = stateShape[0] * tiles * steps * panels * micro.cycles(hidden);
    kernel.forItems(
        stateShape[0], tiles, [&](const Shape &at, const Expr &first, const Expr &last) {
          kernel.loop(first, last, [&](const Expr &number) {
            kernel.loop(0, steps, [&](const Expr &step) {
              kernel.loop(0, panels, [&](const Expr &turn) {
                // Going back and forth finds the last panels still in the cache.
                Expr back = nn::mod(step, 2);
                advance(at[0], number, step, kernel.let(turn + back * (panels - 1 - 2 * turn)));
              });
            });
          });
        });
  }

private:
  Value add(Value a, Value b) { return kernel.make<arith::AddFOp>(a, b); }
  Value mul(Value a, Value b) { return kernel.make<arith::MulFOp>(a, b); }
  Value tanh(Value x) { return kernel.make<math::TanhOp>(x); }
  Value sigmoid(Value x) {
    Value one = kernel.constant(1, x.getType());
    return kernel.make<arith::DivFOp>(
        one, add(one, kernel.make<math::ExpOp>(kernel.make<arith::NegFOp>(x))));
  }

  /// The new states, from each gate's input and recurrent terms and the old states.
  Values cell(const Values &x, const Values &h, const Values &old) {
    auto gate = [&](size_t number) { return add(x[number], h[number]); };
    switch (op.getCell()) {
    case nn::Cell::Relu:
      return {kernel.make<arith::MaximumFOp>(gate(0), kernel.constant(0, x[0].getType()))};
    case nn::Cell::Tanh:
      return {tanh(gate(0))};
    case nn::Cell::Lstm: {
      Value kept = mul(sigmoid(gate(1)), old[1]);
      Value admitted = sigmoid(gate(0));
      Value memory = add(kept, mul(admitted, tanh(gate(2))));
      Value shown = sigmoid(gate(3));
      return {mul(shown, tanh(memory)), memory};
    }
    case nn::Cell::Gru: {
      Value candidate = tanh(add(x[2], mul(sigmoid(gate(0)), h[2])));
      Value change = kernel.make<arith::SubFOp>(old[0], candidate);
      return {add(candidate, mul(sigmoid(gate(1)), change))};
    }
    }
    return {};
  }

  Value addressOf(Value tensor, ArrayRef<Expr> indices) {
    const Array &array = kernel.arrayOf(tensor);
    return kernel.advance(array.base, kernel.f32, array.offsetOf(indices));
  }

  /// Where the states of one sequence are before `step`.
  Values oldStates(const Expr &direction, const Expr &sequence, const Expr &step,
                   const Expr &time) {
    Value started = kernel.test(step - 1);
    Values latest{
        addressOf(op.getOutput(), {time - 1 + 2 * direction, sequence, direction * hidden})};
    if (op.getStates().size() == 2)
      latest.push_back(addressOf(op.getFinalStates()[1], {direction, sequence, 0}));
    for (auto [address, initial] : llvm::zip(latest, op.getStates()))
      address = kernel.make<arith::SelectOp>(started, address,
                                             addressOf(initial, {direction, sequence, 0}));
    return latest;
  }

  void advance(const Expr &direction, const Expr &number, const Expr &step, const Expr &panel) {
    Expr time = kernel.let(step + direction * (steps - 1 - 2 * step));
    Shape sequences;
    SmallVector<Values> states;
    for (int64_t row = 0; row < tile.rows; ++row) {
      sequences.push_back(kernel.let(nn::min(number * tile.rows + row, stateShape[1] - 1)));
      states.push_back(oldStates(direction, sequences.back(), step, time));
    }
    Values sums = micro.accumulate(
        micro.zeros(), llvm::map_to_vector(states, [](const Values &x) { return x[0]; }), 1,
        addressOf(op.getWeights(), {direction, panel, 0, 0}), hidden, {});

    int64_t width = kernel.target.lanes;
    int64_t vectorsPerGate = tile.vectors / gates;
    for (int64_t v = 0; v < vectorsPerGate; ++v) {
      Expr unit = kernel.let((panel * vectorsPerGate + v) * width);
      Lanes lanes(kernel, unit, width);
      if (!nn::exactDiv(hidden, vectorsPerGate * width))
        lanes = lanes.upTo(hidden - unit);
      auto load = [&](Value address) { return lanes.load({address, kernel.f32}, unit); };
      auto store = [&](Value value, Value address) {
        lanes.store(value, {address, kernel.f32}, unit);
      };

      // A short last tile repeats its last sequence, so all rows are computed before any is stored.
      SmallVector<Values> updated;
      for (auto [row, sequence] : llvm::enumerate(sequences)) {
        Values x;
        Values h;
        for (int64_t gate = 0; gate < gates; ++gate) {
          x.push_back(load(
              addressOf(op.getInput(), {time, sequence, (direction * gates + gate) * hidden})));
          h.push_back(add(sums[row * tile.vectors + gate * vectorsPerGate + v],
                          load(addressOf(op.getBias(), {direction, gate * hidden}))));
        }
        updated.push_back(cell(x, h, llvm::map_to_vector(states[row], load)));
      }
      for (auto [sequence, values] : llvm::zip(sequences, updated)) {
        store(values[0], addressOf(op.getOutput(), {time, sequence, direction * hidden}));
        for (auto [value, state] : llvm::zip(values, op.getFinalStates()))
          store(value, addressOf(state, {direction, sequence, 0}));
      }
    }
  }

  Kernel &kernel;
  nn::RecurrenceOp op;
  RegisterTile tile;
  Microkernel micro;
  int64_t gates;
  Expr steps;
  /// Directions, sequences and hidden units.
  Shape stateShape;
  Expr hidden;
};

} // namespace

void generateRecurrence(Kernel &kernel, nn::RecurrenceOp recurrence) {
  RecurrenceGenerator(kernel, recurrence).generate();
}

} // namespace remx::cpu
