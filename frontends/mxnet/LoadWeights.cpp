#include "frontends/mxnet/LoadWeights.h"

#include "dialects/nn/Ops.h"
#include "frontends/arrays/Params.h"
#include "frontends/mxnet/Variables.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace remx::mxnet {
namespace {

struct LoadWeights : PassWrapper<LoadWeights, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LoadWeights)

  StringRef getArgument() const override { return "mx-load-weights"; }
  StringRef getDescription() const override {
    return "Read the weights from the parameter file that the module names";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<nn::NNDialect>();
  }

  void runOnOperation() override {
    auto path = getOperation()->getAttrOfType<StringAttr>(paramsAttrName);
    if (!path)
      return;
    Params params;
    try {
      params = arrays::readParams(path.str());
    } catch (const Error &error) {
      emitError(getOperation().getLoc(), error.what());
      return signalPassFailure();
    }
    StoredArrays stored = indexParams(&params);
    nn::WeightStore &weights = nn::weightsOf(&getContext());
    getOperation().walk([&](nn::ConstantOp op) {
      if (weights.find(op.getName()))
        return;
      const arrays::Array *array = stored.lookup(op.getName());
      if (array &&
          op.getType() ==
              RankedTensorType::get(array->shape, nn::elementTypeFor(array->type, &getContext()))) {
        weights.add(op.getName(), array->data);
        return;
      }
      emitError(op.getLoc()) << path.getValue() << " has no array '" << op.getName()
                             << "' of this shape and type";
      signalPassFailure();
    });
  }
};

} // namespace

std::unique_ptr<Pass> createLoadWeightsPass() { return std::make_unique<LoadWeights>(); }

void registerLoadWeightsPass() { registerPass(createLoadWeightsPass); }

} // namespace remx::mxnet
