#include "runtime/onednn/Attributes.h"
#include "runtime/onednn/Packer.h"

namespace remx::onednn {

using Frame = library::ConvolutionFrame;

Plan planConvolution(const Frame &frame, Packer &packer) {
  auto pair = [](const int64_t (&values)[2]) { return dnnl::memory::dims{values[0], values[1]}; };
  Desc input = f32({frame.batch, frame.inChannels, frame.inSize[0], frame.inSize[1]}, Tag::nhwc);
  Desc output =
      f32({frame.batch, frame.outChannels, frame.outSize[0], frame.outSize[1]}, Tag::nhwc);
  Desc bias = frame.bias ? f32({frame.outChannels}, Tag::a) : Desc();

  dnnl::memory::dims filter{frame.outChannels / frame.groups, frame.inChannels / frame.groups,
                            frame.window[0], frame.window[1]};
  if (frame.groups > 1)
    filter.insert(filter.begin(), frame.groups);
  // oneDNN counts the gaps between taps, so no dilation is 0.
  dnnl::memory::dims gaps{frame.dilations[0] - 1, frame.dilations[1] - 1};

  Epilogue epilogue = makeEpilogue(frame.postOps, offsetof(Frame, postOperands), output, 1);
  dnnl::convolution_forward::primitive_desc description(
      packer.engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
      input, f32(filter, Tag::any), bias, output, pair(frame.strides), gaps, pair(frame.padBefore),
      pair(frame.padAfter), epilogue.attributes);

  Plan plan(description);
  plan.operands = std::move(epilogue.operands);
  plan.operands.push_back({DNNL_ARG_SRC, input, offsetof(Frame, input)});
  plan.operands.push_back({DNNL_ARG_BIAS, bias, offsetof(Frame, bias)});
  plan.operands.push_back({DNNL_ARG_DST, output, offsetof(Frame, output)});
  plan.constants = {packer.pack(description, DNNL_ARG_WEIGHTS, frame.weights,
                                f32(filter, frame.groups > 1 ? Tag::goihw : Tag::oihw))};
  return plan;
}

} // namespace remx::onednn
