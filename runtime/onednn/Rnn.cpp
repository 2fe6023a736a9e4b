#include "runtime/format/Error.h"
#include "runtime/onednn/Attributes.h"
#include "runtime/onednn/Packer.h"

#include <algorithm>

namespace remx::onednn {
namespace {

using Frame = library::RnnFrame;
using library::RnnCell;

int64_t gateCount(RnnCell cell) { return cell == RnnCell::Lstm ? 4 : cell == RnnCell::Gru ? 3 : 1; }

/// A GRU's first two gates are reset and update in MXNet, and the other way round in oneDNN.
/// `gates` is [directions][3][anything].
void swapGruGates(std::span<float> gates, int64_t directions) {
  size_t gateSize = gates.size() / directions / 3;
  for (auto first = gates.begin(); first != gates.end(); first += 3 * gateSize)
    std::swap_ranges(first, first + gateSize, first + gateSize);
}

/// oneDNN takes one bias, the sum of MXNet's two. A GRU's reset gate scales the recurrent bias of
/// the new gate, so that one stays apart as a fourth gate.
std::vector<float> mergeBiases(const Frame &frame) {
  int64_t hidden = frame.hiddenSize, perDirection = gateCount(frame.cell) * hidden;
  std::vector<float> merged;
  for (int64_t direction = 0; direction < frame.directions; ++direction) {
    std::span input(frame.inputBias + direction * perDirection, perDirection);
    std::span recurrent(frame.recurrentBias + direction * perDirection, perDirection);
    std::vector<float> bias(input.begin(), input.end());
    auto summed = recurrent.first(frame.cell == RnnCell::Gru ? 2 * hidden : perDirection);
    std::transform(summed.begin(), summed.end(), bias.begin(), bias.begin(), std::plus());
    if (frame.cell == RnnCell::Gru)
      swapGruGates(bias, 1);
    merged.append_range(bias);
    merged.insert(merged.end(), recurrent.begin() + std::ssize(summed), recurrent.end());
  }
  return merged;
}

struct Layer {
  explicit Layer(const Frame &frame) : frame(frame) {}

  Desc weights(int64_t width, Tag tag) const {
    return f32({1, frame.directions, width, gateCount(frame.cell), frame.hiddenSize}, tag);
  }

  dnnl::primitive_desc describe(const dnnl::engine &engine) const {
    auto inference = dnnl::prop_kind::forward_inference;
    auto direction = frame.directions == 2 ? dnnl::rnn_direction::bidirectional_concat
                                           : dnnl::rnn_direction::unidirectional_left2right;
    Desc inputWeights = weights(frame.inputSize, Tag::any);
    Desc recurrentWeights = weights(frame.hiddenSize, Tag::any);
    auto vanilla = [&](dnnl::algorithm activation) {
      return dnnl::vanilla_rnn_forward::primitive_desc(engine, inference, activation, direction,
                                                       input, state, inputWeights, recurrentWeights,
                                                       bias, output, state, baseAttributes());
    };
    switch (frame.cell) {
    case RnnCell::Relu:
      return vanilla(dnnl::algorithm::eltwise_relu);
    case RnnCell::Tanh:
      return vanilla(dnnl::algorithm::eltwise_tanh);
    case RnnCell::Lstm:
      return dnnl::lstm_forward::primitive_desc(engine, inference, direction, input, state, state,
                                                inputWeights, recurrentWeights, bias, output, state,
                                                state, baseAttributes());
    case RnnCell::Gru:
      return dnnl::lbr_gru_forward::primitive_desc(engine, inference, direction, input, state,
                                                   inputWeights, recurrentWeights, bias, output,
                                                   state, baseAttributes());
    }
    throwError(REMX_ERROR_UNSUPPORTED, "this runtime has no recurrent cell {}",
               fmt::underlying(frame.cell));
  }

  const Frame &frame;
  Desc input = f32({frame.steps, frame.batch, frame.inputSize}, Tag::tnc);
  Desc output = f32({frame.steps, frame.batch, frame.directions *frame.hiddenSize}, Tag::tnc);
  Desc state = f32({1, frame.directions, frame.batch, frame.hiddenSize}, Tag::ldnc);
  Desc bias = f32({1, frame.directions, frame.cell == RnnCell::Gru ? 4 : gateCount(frame.cell),
                   frame.hiddenSize},
                  Tag::ldgo);
};

} // namespace

Plan planRnn(const Frame &frame, Packer &packer) {
  Layer layer(frame);
  dnnl::primitive_desc description = layer.describe(packer.engine());
  auto pack = [&](int argument, const float *source, int64_t width) {
    Desc plain = layer.weights(width, Tag::ldgoi);
    if (frame.cell != RnnCell::Gru)
      return packer.pack(description, argument, source, plain);
    return packer.pack(description, argument, source, plain, [&] {
      std::vector<float> gates(source, source + plain.get_size() / sizeof(float));
      swapGruGates(gates, frame.directions);
      return gates;
    });
  };
  auto bias = std::make_shared<std::vector<float>>(mergeBiases(frame));

  Plan plan(description);
  plan.constants = {pack(DNNL_ARG_WEIGHTS_LAYER, frame.inputWeights, frame.inputSize),
                    pack(DNNL_ARG_WEIGHTS_ITER, frame.recurrentWeights, frame.hiddenSize),
                    {DNNL_ARG_BIAS, layer.bias, {bias, bias->data()}}};
  plan.operands = {{DNNL_ARG_SRC_LAYER, layer.input, offsetof(Frame, input)},
                   {DNNL_ARG_SRC_ITER, layer.state, offsetof(Frame, state)},
                   {DNNL_ARG_DST_LAYER, layer.output, offsetof(Frame, output)},
                   {DNNL_ARG_DST_ITER, layer.state, offsetof(Frame, finalState)}};
  if (frame.cell == RnnCell::Lstm) {
    plan.operands.push_back({DNNL_ARG_SRC_ITER_C, layer.state, offsetof(Frame, cellState)});
    plan.operands.push_back({DNNL_ARG_DST_ITER_C, layer.state, offsetof(Frame, finalCellState)});
  }
  return plan;
}

} // namespace remx::onednn
