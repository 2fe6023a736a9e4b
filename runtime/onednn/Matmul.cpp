#include "runtime/onednn/Attributes.h"
#include "runtime/onednn/Packer.h"

namespace remx::onednn {

using Frame = library::MatmulFrame;

Plan planMatmul(const Frame &frame, Packer &packer) {
  // oneDNN has more packed layouts for matrices than for batches of one.
  bool batched = frame.batch > 1;
  auto matrices = [&](int64_t batch, int64_t rows, int64_t columns, bool transposed = false) {
    return batched ? f32({batch, rows, columns}, transposed ? Tag::acb : Tag::abc)
                   : f32({rows, columns}, transposed ? Tag::ba : Tag::ab);
  };
  Desc lhs = matrices(frame.batch, frame.m, frame.k, frame.lhsStrides[2] != 1);
  Desc rhs = matrices(frame.batch, frame.k, frame.n, frame.rhsStrides[2] != 1);
  Desc bias = frame.bias ? matrices(1, 1, frame.n) : Desc();
  Desc output = matrices(frame.batch, frame.m, frame.n);

  Epilogue epilogue =
      makeEpilogue(frame.postOps, offsetof(Frame, postOperands), output, output.get_ndims() - 1);
  dnnl::matmul::primitive_desc description(packer.engine(), lhs,
                                           frame.constantRhs ? f32(rhs.get_dims(), Tag::any) : rhs,
                                           bias, output, epilogue.attributes);

  Plan plan(description);
  plan.operands = std::move(epilogue.operands);
  plan.operands.push_back({DNNL_ARG_SRC, lhs, offsetof(Frame, lhs)});
  plan.operands.push_back({DNNL_ARG_BIAS, bias, offsetof(Frame, bias)});
  plan.operands.push_back({DNNL_ARG_DST, output, offsetof(Frame, output)});
  if (frame.constantRhs)
    plan.constants = {packer.pack(description, DNNL_ARG_WEIGHTS, frame.rhs, rhs)};
  else
    plan.operands.push_back({DNNL_ARG_WEIGHTS, rhs, offsetof(Frame, rhs)});
  return plan;
}

} // namespace remx::onednn
