// The first step of calibration; `Calibration::Step::Observe` describes the program that it leaves.
#include "compiler/Forcing.h"
#include "compiler/Passes.h"
#include "compiler/optimize/CostModel.h"
#include "compiler/optimize/Quantizable.h"
#include "compiler/scalar/Scalar.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_OBSERVEINPUTSPASS
#include "compiler/Passes.h.inc"

namespace {

using nn::Body;
using nn::Indices;
using scalar::Scalar;

/// Thin layers do not pay for their conversions, and floats have faster algorithms for some
/// windows.
bool gainsFromIntegers(const Quantizable &site, const nn::Hints &typical, const Target &target) {
  constexpr double cyclesToQuantizeVector = 2;
  double margin =
      -cyclesToQuantizeVector * double(typical.elements(site.input())) / double(target.lanes);
  for (Operation *op : site.products) {
    auto conv = dyn_cast<nn::ConvOp>(op);
    ProductShape shape =
        conv ? ProductShape::of(conv, typical) : ProductShape::of(cast<nn::MatmulOp>(op), typical);
    margin += fastestCycles(shape, false, target) - fastestCycles(shape, true, target);
  }
  return margin >= 0;
}

void observe(func::FuncOp function, const Quantizable &site) {
  ImplicitLocOpBuilder builder(site.products.front()->getLoc(), function.front().getTerminator());
  size_t axis = site.channelAxis();
  nn::Shape others = nn::shapeOf(site.input());
  nn::Expr channels = others[axis];
  others.erase(others.begin() + axis);

  auto extreme = [&](Body &body, Indices at) {
    return body.reduce(nn::Combiner::Max, others, [&](Indices position) -> Value {
      nn::Shape indices(position);
      indices.insert(indices.begin() + axis, at[1]);
      return Scalar(body, body.read(site.input(), indices)) *
             Scalar(body, body.index(1 - 2 * at[0])).toFloat(32);
    });
  };
  auto count = [&](Body &body, Indices) { return body.index(nn::product(others)); };
  addResult(function,
            nn::compute(builder, nn::tensorType({2, channels}, builder.getF32Type()), extreme),
            site.layer);
  addResult(function, nn::compute(builder, nn::tensorType({}, builder.getI64Type()), count),
            site.layer);
}

struct ObserveInputsPass : impl::ObserveInputsPassBase<ObserveInputsPass> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<Target> intended = Target::parse(target);
    if (!intended) {
      emitError(getOperation().getLoc()) << "'" << target << "' is not a supported target";
      return signalPassFailure();
    }
    nn::Hints typical(getOperation());
    Forcing forcing(getOperation());
    for (const Quantizable &site : findQuantizable(getOperation()))
      if (forcing.choose(Technique::Quantize, gainsFromIntegers(site, typical, *intended)))
        observe(getOperation(), site);
  }
};

} // namespace
} // namespace remx
