#include "compiler/cpu/Windows.h"

namespace remx::cpu {

Expr startOfRun(Kernel &kernel, const Expr &x, int64_t pixels, const Expr &width) {
  Expr latest = width - pixels;
  if (x == 0 || !latest.isConstant())
    return x;
  Expr start = kernel.let(nn::min(x, latest));
  kernel.ranges.set(idOf(start), latest + 1);
  return start;
}

Values
forEachWindowRow(Kernel &kernel, nn::ConvOp conv, const Expr &y, const Values &carried,
                 llvm::function_ref<Values(const Expr &, const Expr &, const Values &)> body) {
  int64_t dilation = conv.getDilations()[0];
  Expr top = y * conv.getStrides()[0] - conv.getPads()[0];
  Expr height = nn::shapeOf(conv.getInput())[2];
  Expr first = nn::max(nn::ceilDiv(-top, dilation), 0);
  Expr end = nn::min(nn::ceilDiv(height - top, dilation), conv.getWindow()[0]);
  return kernel.loop(first, end, carried, [&](const Expr &tap, const Values &values) {
    return body(top + tap * dilation, tap, values);
  });
}

} // namespace remx::cpu
