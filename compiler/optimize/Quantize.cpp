// With a step for each channel of the input, and one for each filter once it has absorbed those:
//
//   sum over c of x[c] * w[f, c] = filterStep[f] * sum over c of xBytes[c] * wBytes[f, c]
//
// Everything but the sum is a compute, and so is folded or fused like any other.
#include "compiler/Calibration.h"
#include "compiler/Passes.h"
#include "compiler/optimize/Constants.h"
#include "compiler/optimize/Packing.h"
#include "compiler/optimize/Quantizable.h"
#include "compiler/scalar/Scalar.h"
#include "dialects/nn/Bodies.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_QUANTIZEPASS
#include "compiler/Passes.h.inc"

namespace {

using nn::Body;
using nn::Expr;
using nn::Indices;
using scalar::Scalar;

constexpr double largestSigned = 127, largestUnsigned = 255;

Scalar read(Body &body, Value tensor, Indices at) { return {body, body.read(tensor, at)}; }

Value compute(ImplicitLocOpBuilder &builder, Indices shape, Type element,
              function_ref<Scalar(Body &, Indices)> formula) {
  return nn::compute(builder, nn::tensorType(shape, element),
                     [&](Body &body, Indices at) -> Value { return formula(body, at); });
}

class Quantizer {
public:
  /// In a trial, element `number` of `switches` chooses between the quantised and the float values.
  Quantizer(const Quantizable &site, const InputLimits &limits, Value switches, int64_t number)
      : site(site), input(site.input()), axis(site.channelAxis()), isSigned(limits.isSigned),
        switches(switches), number(number) {
    // Readers other than the products may come before them.
    Operation *point = input.getDefiningOp() ? input.getDefiningOp()->getNextNode()
                                             : &input.getParentBlock()->front();
    std::vector<float> sizes = limits.limits;
    for (float &size : sizes)
      size /= float(isSigned ? largestSigned : largestUnsigned);
    steps = constantVector(point, sizes);
    for (float &size : sizes)
      size = 1 / size;
    Value scales = constantVector(point, sizes);

    ImplicitLocOpBuilder builder(site.products.front()->getLoc(), point);
    Type byte = isSigned ? builder.getI8Type() : builder.getIntegerType(8, /*isSigned=*/false);
    bytes = compute(builder, nn::shapeOf(input), byte, [&](Body &body, Indices at) {
      return saturate(read(body, input, at) * read(body, scales, at[axis]), byte);
    });
  }

  /// In a trial, returns the error that `Calibration::Step::Trial` describes.
  Value run() {
    shareBytes();
    Value error;
    for (Operation *product : llvm::reverse(site.products)) {
      ImplicitLocOpBuilder builder(product->getLoc(), product->getNextNode());
      Value exact = product->getResult(0);
      SmallVector<OpOperand *> uses(llvm::make_pointer_range(exact.getUses()));
      Value result = multiply(builder, product);
      if (switches) {
        error = squaredError(builder, result, exact);
        result =
            compute(builder, nn::shapeOf(exact), builder.getF32Type(), [&](Body &body, Indices at) {
              return choose(body, read(body, result, at), read(body, exact, at));
            });
      }
      for (OpOperand *use : uses)
        use->set(result);
      if (!switches)
        product->erase();
    }
    return error;
  }

private:
  Scalar choose(Body &body, Scalar quantized, Scalar exact) const {
    return switches ? select(read(body, switches, Expr(number)) != 0, quantized, exact) : quantized;
  }

  /// Has the other readers of a rectified image, such as a residual sum, read its bytes too, so
  /// that it is never stored as floats. Other tensors are mostly narrow, or have outliers.
  void shareBytes() {
    SmallVector<nn::ReadOp> others;
    for (Operation *user : input.getUsers()) {
      if (llvm::is_contained(site.products, user) || nn::tensorOpOf(user) == bytes.getDefiningOp())
        continue;
      auto other = dyn_cast<nn::ReadOp>(user);
      if (!other || !other.getGathered().empty() || isSigned || !input.getDefiningOp() ||
          !isa<nn::ConvOp>(site.products.front()))
        return;
      others.push_back(other);
    }
    for (nn::ReadOp other : others) {
      ImplicitLocOpBuilder builder(other.getLoc(), other);
      Body body(builder, /*firstFreeIndex=*/0);
      Indices at = other.getIndices();
      Scalar byte = read(body, bytes, at);
      Scalar restored = byte.make<arith::ExtUIOp>(builder.getI32Type(), byte).toFloat(32) *
                        read(body, steps, at[axis]);
      other.replaceAllUsesWith(Value(choose(body, restored, read(body, input, at))));
      other.erase();
    }
  }

  Value multiply(ImplicitLocOpBuilder &builder, Operation *product) const {
    auto conv = dyn_cast<nn::ConvOp>(product);
    Value weights = product->getOperand(1);
    Value bias = conv ? conv.getBias() : cast<nn::MatmulOp>(product).getBias();
    size_t filterAxis = conv ? 0 : 1;
    nn::Shape shape = nn::shapeOf(weights);
    auto levelled = [&](Body &body, Indices at) {
      Expr channel = at[1 - filterAxis];
      if (conv && conv.getGroups() > 1)
        channel +=
            nn::floorDiv(at[0], nn::floorDiv(shape[0], int64_t(conv.getGroups()))) * shape[1];
      return read(body, weights, at) * read(body, steps, channel);
    };

    Type f32 = builder.getF32Type();
    nn::Shape terms = shape;
    terms.erase(terms.begin() + filterAxis);
    Value filterSteps = compute(builder, shape[filterAxis], f32, [&](Body &body, Indices filter) {
      Scalar largest(body, body.reduce(nn::Combiner::Max, terms, [&](Indices term) -> Value {
        nn::Shape at(term);
        at.insert(at.begin() + filterAxis, filter[0]);
        return abs(levelled(body, at));
      }));
      return max(largest / largestSigned, std::numeric_limits<float>::min());
    });
    Type byte = builder.getI8Type();
    Value weightBytes = compute(builder, shape, byte, [&](Body &body, Indices at) {
      return saturate(levelled(body, at) / read(body, filterSteps, at[filterAxis]), byte);
    });

    nn::Shape results = nn::shapeOf(product->getResult(0));
    Type type = nn::tensorType(results, builder.getI32Type());
    Value sums = conv ? Value(builder.create<nn::ConvOp>(
                            type, bytes, weightBytes, Value(), conv.getWindow(), conv.getStrides(),
                            conv.getDilations(), conv.getPads(), conv.getGroups()))
                      : builder.create<nn::MatmulOp>(type, bytes, weightBytes, Value());
    return compute(builder, results, f32, [&](Body &body, Indices at) {
      Scalar scaled = read(body, sums, at).toFloat(32) * read(body, filterSteps, at[axis]);
      return bias ? scaled + read(body, bias, at[axis]) : scaled;
    });
  }

  static Value squaredError(ImplicitLocOpBuilder &builder, Value actual, Value exact) {
    return compute(builder, {}, builder.getF32Type(), [&](Body &body, Indices) {
      auto sumOfSquares = [&](function_ref<Scalar(Indices)> term) {
        return Scalar(body,
                      body.reduce(nn::Combiner::Add, nn::shapeOf(exact), [&](Indices at) -> Value {
                        Scalar value = term(at);
                        return value * value;
                      }));
      };
      Scalar error =
          sumOfSquares([&](Indices at) { return read(body, actual, at) - read(body, exact, at); });
      return error / (sumOfSquares([&](Indices at) { return read(body, exact, at); }) +
                      std::numeric_limits<float>::min());
    });
  }

  const Quantizable &site;
  Value input, bytes, steps;
  size_t axis;
  bool isSigned;
  Value switches;
  int64_t number;
};

/// The products that feed no other. Unlike what follows them, such as a softmax or a choice of
/// boxes, they show an error in proportion.
SmallVector<Value> findLastProducts(Block &program) {
  SmallVector<Value> last;
  DenseSet<Value> feeding;
  for (Operation &op : llvm::reverse(program)) {
    bool isProduct = isa<nn::ConvOp, nn::MatmulOp>(op);
    bool feeds = llvm::any_of(op.getResults(), [&](Value x) { return feeding.contains(x); });
    if (isProduct && !feeds && !op.use_empty() &&
        nn::scalarTypeOf(op.getResult(0).getType()).isF32())
      last.push_back(op.getResult(0));
    if (isProduct || feeds)
      feeding.insert_range(tensorsUsedBy(&op));
  }
  return last;
}

struct QuantizePass : impl::QuantizePassBase<QuantizePass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    std::vector<InputLimits> inputs = inputLimitsOf(function->getParentOfType<ModuleOp>());
    Value switches;
    if (isTrial && function.isPublic()) {
      Type type = nn::tensorType({std::ssize(inputs)}, Float32Type::get(&getContext()));
      std::ignore =
          function.insertArgument(function.getNumArguments(), type, {}, function.getLoc());
      switches = function.getArguments().back();
      for (Value result : findLastProducts(function.front()))
        addResult(function, result, "product");
    }
    for (const Quantizable &site : findQuantizable(function)) {
      auto limits = std::ranges::find(inputs, site.layer, &InputLimits::layer);
      if (limits == inputs.end() ||
          nn::shapeOf(site.input())[site.channelAxis()] != std::ssize(limits->limits))
        continue;
      if (Value error = Quantizer(site, *limits, switches, limits - inputs.begin()).run())
        addResult(function, error, site.layer);
    }
  }
};

} // namespace
} // namespace remx
