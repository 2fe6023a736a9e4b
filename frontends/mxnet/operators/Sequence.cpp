// Imports recurrent layers and the operators on padded sequences.
#include "frontends/mxnet/Call.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

Outputs rnn(Call &call) {
  using enum mx::RnnMode;
  auto mode = call.choice<mx::RnnMode>(
      "mode", {{"rnn_relu", Relu}, {"rnn_tanh", Tanh}, {"lstm", Lstm}, {"gru", Gru}});
  // Dropout is off at inference, and `state_outputs` only makes the final states visible.
  call.ignore({"p", "state_outputs"});
  SmallVector<Value> states{call.input(2)};
  if (mode == Lstm)
    states.push_back(call.input(3));
  auto bound = [&](StringRef key) {
    return call.has(key) ? call.builder.getF64FloatAttr(call.real(key)) : FloatAttr();
  };
  auto op = call.builder.create<mx::RnnOp>(
      call.unknown(), call.unknowns(states.size()), mode, call.input(), call.input(1), states,
      call.inputIf(call.flag("use_sequence_length"), 2 + states.size()), call.integer("state_size"),
      call.integer("num_layers"), call.flag("bidirectional"),
      call.optionalInteger("projection_size"), bound("lstm_state_clip_min"),
      bound("lstm_state_clip_max"), call.flag("lstm_state_clip_nan"));
  return {op.getResults()};
}

std::vector<std::string> rnnOutputs(const Node &node) {
  if (parseFlag(node.find("state_outputs").value_or("")) != true)
    return {"output"};
  if (node.find("mode") != "lstm")
    return {"output", "state_output"};
  return {"output", "state_output", "statecell_output"};
}

Value sequenceMask(Call &call) {
  int64_t axis = call.integer("axis", 0);
  double value = call.single("value", 0);
  if (!call.flag("use_sequence_length"))
    return call.input();
  return call.make<mx::SequenceMaskOp>(call.input(), call.input(1), axis, value);
}

Value sequenceLast(Call &call) {
  int64_t axis = call.integer("axis", 0);
  if (call.flag("use_sequence_length"))
    return call.make<mx::SequenceLastOp>(call.input(), call.input(1), axis);
  return call.make<mx::SqueezeOp>(call.slice(call.input(), axis, -1, std::nullopt),
                                  call.builder.getDenseI64ArrayAttr(axis));
}

Value sequenceReverse(Call &call) {
  call.demand("axis", call.integer("axis", 0) == 0);
  if (call.flag("use_sequence_length"))
    return call.make<mx::SequenceReverseOp>(call.input(), call.input(1));
  return call.make<mx::ReverseOp>(call.input(), Ints{0});
}

Value ctcLoss(Call &call) {
  bool hasInputLengths = call.flag("use_data_lengths");
  Value logarithms = call.make<mx::SoftmaxOp>(call.input(), Value(), /*axis=*/-1, /*onward=*/false,
                                              /*log=*/true);
  return call.make<mx::CtcLossOp>(
      logarithms, call.input(1), call.inputIf(hasInputLengths, 2),
      call.inputIf(call.flag("use_label_lengths"), hasInputLengths ? 3 : 2),
      call.choice<bool>("blank_label", {{"first", false}, {"last", true}}, "first"));
}

/// The plug-in's forward pass is a softmax; only its gradient reads the labels.
Value warpCtc(Call &call) {
  call.ignore({"input_length", "label_length"});
  return call.make<mx::SoftmaxOp>(call.input(), Value(), /*axis=*/-1);
}

} // namespace

std::vector<Operator> sequenceOperators() {
  return {
      {"RNN _npx_rnn", rnn, {Slot::Data, Slot::Weight}, rnnOutputs},
      {"SequenceMask _npx_sequence_mask", sequenceMask},
      {"SequenceLast _npx_sequence_last", sequenceLast},
      {"SequenceReverse _npx_sequence_reverse", sequenceReverse},
      {.names = "CTCLoss ctc_loss _contrib_CTCLoss _contrib_ctc_loss _npx_ctc_loss",
       .import = ctcLoss,
       .outputs = [](const Node &) { return numberedOutputs(1); }},
      {"WarpCTC", warpCtc, {Slot::Through, Slot::Label}},
  };
}

} // namespace remx::mxnet
