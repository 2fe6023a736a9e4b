// Imports MXNet 2.0's masked softmax and attention within a sliding window.
#include "frontends/mxnet/Call.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

template <bool log>
Value maskedSoftmax(Call &call) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  // The CPU subtracts the maximum whatever this says.
  call.ignore({"normalize"});
  auto masked = [&](Value tensor, double otherwise) {
    return call.make<mx::WhereOp>(call.input(1), tensor,
                                  call.make<mx::FillLikeOp>(tensor, otherwise), /*numpy=*/true);
  };
  // A row that is masked whole becomes NaN here, and is then replaced.
  Value softmax =
      call.make<mx::SoftmaxOp>(masked(call.input(), -infinity), Value(), call.integer("axis", -1),
                               /*onward=*/false, log, call.real("temperature", 1));
  return masked(softmax, log ? -infinity : 0);
}

template <typename Op>
Value windowed(Call &call) {
  int64_t reach = call.integer("w");
  call.demand("w", reach >= 0);
  return call.make<Op>(call.input(), call.input(1), call.input(2), reach, call.flag("symmetric"));
}

std::vector<std::string> scoreOutput(const Node &) { return {"score"}; }
std::vector<std::string> contextOutput(const Node &) { return {"context_vec"}; }
std::vector<std::string> maskOutput(const Node &) { return {"mask"}; }

} // namespace

std::vector<Operator> attentionOperators() {
  return {
      {"masked_softmax _npx_masked_softmax", maskedSoftmax<false>},
      {"masked_log_softmax _npx_masked_log_softmax", maskedSoftmax<true>},
      {.names = "_contrib_sldwin_atten_score _npx_sldwin_atten_score",
       .import = windowed<mx::WindowScoreOp>,
       .outputs = scoreOutput},
      {.names = "_contrib_sldwin_atten_context _npx_sldwin_atten_context",
       .import = windowed<mx::WindowContextOp>,
       .outputs = contextOutput},
      {.names = "_contrib_sldwin_atten_mask_like _npx_sldwin_atten_mask_like",
       .import = windowed<mx::WindowMaskOp>,
       .outputs = maskOutput},
  };
}

} // namespace remx::mxnet
