#include "runtime/onednn/Attributes.h"

#include "runtime/format/Error.h"

namespace remx::onednn {

dnnl::primitive_attr baseAttributes() {
  dnnl::primitive_attr attributes;
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

static dnnl::algorithm eltwiseAlgorithm(library::PostOpKind kind) {
  using enum library::PostOpKind;
  switch (kind) {
  case LeakyRelu:
    return dnnl::algorithm::eltwise_relu;
  case Clip:
    return dnnl::algorithm::eltwise_clip;
  case Sigmoid:
    return dnnl::algorithm::eltwise_logistic;
  case Tanh:
    return dnnl::algorithm::eltwise_tanh;
  case Linear:
    return dnnl::algorithm::eltwise_linear;
  default:
    throwError(REMX_ERROR_UNSUPPORTED, "this runtime has no post-op {}", fmt::underlying(kind));
  }
}

Epilogue makeEpilogue(std::span<const library::PostOp> postOps, size_t operandsOffset,
                      const Desc &output, int channelAxis) {
  Epilogue epilogue{baseAttributes()};
  dnnl::post_ops chain;
  for (size_t i = 0; i < postOps.size(); ++i) {
    auto [kind, alpha, beta] = postOps[i];
    auto addOperand = [&](int role, const Desc &desc) {
      epilogue.operands.push_back({DNNL_ARG_ATTR_MULTIPLE_POST_OP(chain.len()) | role, desc,
                                   operandsOffset + i * sizeof(float *)});
    };
    if (kind == library::PostOpKind::PRelu) {
      addOperand(DNNL_ARG_WEIGHTS, f32({output.get_dims()[channelAxis]}, Tag::a));
      chain.append_prelu(1 << channelAxis);
    } else if (kind == library::PostOpKind::Add) {
      addOperand(DNNL_ARG_SRC_1, output);
      chain.append_binary(dnnl::algorithm::binary_add, output);
    } else if (kind != library::PostOpKind::None) {
      chain.append_eltwise(eltwiseAlgorithm(kind), static_cast<float>(alpha),
                           static_cast<float>(beta));
    }
  }
  epilogue.attributes.set_post_ops(chain);
  return epilogue;
}

} // namespace remx::onednn
