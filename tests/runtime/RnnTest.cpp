#include "tests/runtime/LibraryCalls.h"

using namespace remx;
using namespace remx::test;
using library::RnnCell;
using library::RnnFrame;

namespace {

int64_t gateCount(RnnCell cell) { return cell == RnnCell::Lstm ? 4 : cell == RnnCell::Gru ? 3 : 1; }

float sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

Floats affine(const float *weights, const float *bias, int64_t rows, const float *x, int64_t size) {
  Floats result(bias, bias + rows);
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t i = 0; i < size; ++i)
      result[row] += weights[row * size + i] * x[i];
  return result;
}

/// Advances one sequence's states `h` and `c` by one step, with MXNet's equations.
void advance(const RnnFrame &f, int64_t direction, const float *input, float *h, float *c) {
  int64_t size = f.hiddenSize, rows = gateCount(f.cell) * size, first = direction * rows;
  Floats x =
      affine(f.inputWeights + first * f.inputSize, f.inputBias + first, rows, input, f.inputSize);
  Floats r = affine(f.recurrentWeights + first * size, f.recurrentBias + first, rows, h, size);
  for (int64_t i = 0; i < size; ++i) {
    auto gate = [&](int number) { return x[number * size + i] + r[number * size + i]; };
    if (f.cell == RnnCell::Lstm) {
      c[i] = sigmoid(gate(1)) * c[i] + sigmoid(gate(0)) * std::tanh(gate(2));
      h[i] = sigmoid(gate(3)) * std::tanh(c[i]);
    } else if (f.cell == RnnCell::Gru) {
      float fresh = std::tanh(x[2 * size + i] + sigmoid(gate(0)) * r[2 * size + i]);
      h[i] = std::lerp(fresh, h[i], sigmoid(gate(1)));
    } else {
      h[i] = f.cell == RnnCell::Tanh ? std::tanh(gate(0)) : std::max(gate(0), 0.0F);
    }
  }
}

/// `h` and `c` start as the initial states and end as the final ones.
Floats runNaively(const RnnFrame &f, Floats &h, Floats &c) {
  Floats output(f.steps * f.batch * f.directions * f.hiddenSize);
  for (int64_t d = 0; d < f.directions; ++d)
    for (int64_t b = 0; b < f.batch; ++b)
      for (int64_t i = 0; i < f.steps; ++i) {
        int64_t row = (d == 0 ? i : f.steps - 1 - i) * f.batch + b;
        int64_t state = (d * f.batch + b) * f.hiddenSize;
        advance(f, d, f.input + row * f.inputSize, &h[state], &c[state]);
        std::copy_n(&h[state], f.hiddenSize, &output[(row * f.directions + d) * f.hiddenSize]);
      }
  return output;
}

class Rnn : public testing::TestWithParam<std::tuple<RnnCell, int, std::pair<int, int>>> {};

TEST_P(Rnn, MatchesANaiveLoopAtSeveralShapes) {
  auto [cell, directions, sizes] = GetParam();
  auto [inputSize, hiddenSize] = sizes;
  int64_t rows = directions * gateCount(cell) * hiddenSize;
  Floats inputWeights = randomFloats(rows * inputSize, 0.2F), inputBias = randomFloats(rows);
  Floats recurrentWeights = randomFloats(rows * hiddenSize, 0.2F),
         recurrentBias = randomFloats(rows);
  LibraryStep step(library::Routine::Rnn);
  bool lstm = cell == RnnCell::Lstm;

  for (auto [steps, batch] : {std::pair<int64_t, int64_t>{5, 3}, {1, 1}, {7, 1}, {4, 20}, {0, 2}}) {
    SCOPED_TRACE(testing::Message() << steps << " steps of " << batch);
    Floats input = randomFloats(steps * batch * inputSize);
    Floats h = randomFloats(directions * batch * hiddenSize), c = randomFloats(std::ssize(h));
    Floats output(steps * h.size(), NAN), finalH(h.size(), NAN), finalC = finalH;
    RnnFrame frame{input.data(),
                   inputWeights.data(),
                   recurrentWeights.data(),
                   inputBias.data(),
                   recurrentBias.data(),
                   h.data(),
                   lstm ? c.data() : nullptr,
                   output.data(),
                   finalH.data(),
                   lstm ? finalC.data() : nullptr,
                   cell,
                   directions,
                   steps,
                   batch,
                   inputSize,
                   hiddenSize};
    step(frame);
    expectClose(output, runNaively(frame, h, c));
    expectClose(finalH, h);
    if (lstm)
      expectClose(finalC, c);
  }
}

INSTANTIATE_TEST_SUITE_P(
    EveryCell, Rnn,
    testing::Combine(testing::Values(RnnCell::Relu, RnnCell::Tanh, RnnCell::Lstm, RnnCell::Gru),
                     testing::Values(1, 2),
                     testing::Values(std::pair(11, 6), std::pair(1, 1), std::pair(64, 64))));

} // namespace
