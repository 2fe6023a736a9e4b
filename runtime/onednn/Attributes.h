// The options that every primitive is made with, and its fused post-ops.
#pragma once

#include "runtime/onednn/Plan.h"

namespace remx::onednn {

/// Strict f32 arithmetic whatever the environment says, and a scratchpad from the caller, because
/// oneDNN's own is shared by concurrent runs.
dnnl::primitive_attr baseAttributes();

struct Epilogue {
  dnnl::primitive_attr attributes;
  std::vector<Plan::Operand> operands;
};

/// The base attributes with `postOps` applied to `output`. `operandsOffset` locates the frame's
/// `postOperands`.
Epilogue makeEpilogue(std::span<const library::PostOp> postOps, size_t operandsOffset,
                      const Desc &output, int channelAxis);

} // namespace remx::onednn
