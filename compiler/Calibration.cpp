#include "compiler/Calibration.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

namespace remx {
namespace {

/// As in `[["conv1", false, array<f32: 6.0, 2.5>]]`.
constexpr StringLiteral limitsAttrName = "remx.limits";

} // namespace

void setInputLimits(ModuleOp module, ArrayRef<InputLimits> inputs) {
  Builder builder(module.getContext());
  auto entries = llvm::map_to_vector(inputs, [&](const InputLimits &input) -> Attribute {
    return builder.getArrayAttr({builder.getStringAttr(input.layer),
                                 builder.getBoolAttr(input.isSigned),
                                 builder.getDenseF32ArrayAttr(input.limits)});
  });
  if (!entries.empty())
    module->setAttr(limitsAttrName, builder.getArrayAttr(entries));
}

std::vector<InputLimits> inputLimitsOf(ModuleOp module) {
  std::vector<InputLimits> inputs;
  if (auto entries = module->getAttrOfType<ArrayAttr>(limitsAttrName))
    for (ArrayAttr entry : entries.getAsRange<ArrayAttr>())
      inputs.push_back({cast<StringAttr>(entry[0]).str(), cast<BoolAttr>(entry[1]).getValue(),
                        cast<DenseF32ArrayAttr>(entry[2]).asArrayRef().vec()});
  return inputs;
}

} // namespace remx
