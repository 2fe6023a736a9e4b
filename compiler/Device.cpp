#include "compiler/Device.h"

using namespace mlir;

namespace remx {

static constexpr StringLiteral launchAttrName = "remx.launch";

bool targetsCuda(Operation *op) {
  return op && (op->hasAttr(cudaAttrName) || targetsCuda(op->getParentOp()));
}

std::optional<DeviceLaunch> DeviceLaunch::of(exec::KernelOp kernel) {
  auto fields = kernel->getAttrOfType<DictionaryAttr>(launchAttrName);
  if (!fields)
    return std::nullopt;
  DeviceLaunch launch{.algorithm = fields.getAs<StringAttr>("algorithm").str(),
                      .blocks = fields.getAs<nn::ExprAttr>("blocks").getValue(),
                      .threads = fields.getAs<IntegerAttr>("threads").getInt(),
                      .sharedBytes = fields.getAs<IntegerAttr>("shared_bytes").getInt()};
  for (StringRef symbol : fields.getAs<ArrayAttr>("symbols").getAsValueRange<StringAttr>())
    launch.symbols.push_back(symbol.str());
  return launch;
}

void DeviceLaunch::attachTo(exec::KernelOp kernel) const {
  Builder b(kernel);
  kernel->setAttr(launchAttrName,
                  b.getDictionaryAttr(
                      {{"algorithm", b.getStringAttr(algorithm)},
                       {"blocks", nn::ExprAttr::get(b.getContext(), blocks)},
                       {"threads", b.getI64IntegerAttr(threads)},
                       {"shared_bytes", b.getI64IntegerAttr(sharedBytes)},
                       {"symbols", b.getStrArrayAttr(llvm::to_vector_of<StringRef>(symbols))}}));
}

} // namespace remx
