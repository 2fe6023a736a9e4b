#include "compiler/cpu/Assemble.h"

#include "compiler/Device.h"
#include "compiler/cpu/Host.h"
#include "compiler/cpu/Native.h"
#include "dialects/nn/SparseInputs.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace remx::cpu {
namespace {

SmallVector<ArrayAttr> rowsOf(ModuleOp module, StringRef table) {
  auto rows = module->getAttrOfType<ArrayAttr>(table);
  return rows ? llvm::to_vector(rows.getAsRange<ArrayAttr>()) : SmallVector<ArrayAttr>();
}

std::string text(Attribute cell) { return cast<StringAttr>(cell).str(); }
int64_t number(Attribute cell) { return cast<IntegerAttr>(cell).getInt(); }

format::TensorInfo describe(std::string name, Type type) {
  format::TensorInfo tensor{std::move(name),
                            nn::dtypeOf(getElementTypeOrSelf(type)).value_or(format::DType{})};
  for (const Expr &extent : nn::shapeOf(type)) {
    const nn::Atom *symbol = extent.asAtom();
    tensor.shape.push_back(symbol && symbol->isLeaf() ? symbol->name : extent.str());
  }
  return tensor;
}

std::vector<format::TensorInfo> tensorsOf(ModuleOp module, StringRef table) {
  std::vector<format::TensorInfo> tensors;
  for (ArrayAttr row : rowsOf(module, table))
    tensors.push_back(describe(text(row[0]), cast<TypeAttr>(row[1]).getValue()));
  return tensors;
}

format::CustomInfo customOf(ArrayAttr row) {
  format::CustomInfo custom{text(row[0])};
  llvm::append_range(custom.keys, llvm::map_range(cast<ArrayAttr>(row[1]), text));
  llvm::append_range(custom.values, llvm::map_range(cast<ArrayAttr>(row[2]), text));
  auto signature = cast<FunctionType>(cast<TypeAttr>(row[3]).getValue());
  for (Type type : signature.getInputs())
    custom.inputs.push_back(describe("", type));
  for (Type type : signature.getResults())
    custom.outputs.push_back(describe("", type));
  return custom;
}

format::Manifest manifestOf(ModuleOp module) {
  Target target = Target::of(module);
  format::Manifest manifest{.architecture = target.platform(),
                            .cpu = target.cpu,
                            .features = target.features,
                            .inputs = tensorsOf(module, inputsAttrName),
                            .outputs = tensorsOf(module, outputsAttrName)};
  llvm::append_range(manifest.features, target.extensions);
  if (auto sparse = module->getAttrOfType<DenseI64ArrayAttr>(nn::sparseInputsAttrName)) {
    manifest.sparseInputs = sparse.asArrayRef();
    manifest.inputs.resize(manifest.inputs.size() - nn::vectorsPerSparseInput * sparse.size());
  }
  for (ArrayAttr row : rowsOf(module, guardsAttrName))
    manifest.guards.push_back(text(row[0]));
  for (ArrayAttr row : rowsOf(module, stepsAttrName)) {
    manifest.steps.push_back({text(row[0]), text(row[1]), number(row[2])});
    if (manifest.steps.back().algorithm.starts_with("onednn"))
      manifest.libraries = {"onednn"};
  }
  if (targetsCuda(module))
    manifest.libraries = {cudaTargetName.str()};
  for (ArrayAttr row : rowsOf(module, customsAttrName))
    manifest.customs.push_back(customOf(row));
  return manifest;
}

} // namespace

FailureOr<format::Contents> assemble(ModuleOp module) {
  format::Contents contents{manifestOf(module)};
  for (ArrayAttr row : rowsOf(module, weightsAttrName)) {
    const format::Blob *data = nn::weightsOf(module.getContext()).find(text(row[0]));
    if (!data)
      return emitError(module.getLoc()) << "the weight '" << text(row[0]) << "' has no data";
    contents.weights.push_back({number(row[1]), *data});
  }
  FailureOr<std::vector<std::byte>> code = compileNative(module);
  if (failed(code))
    return failure();
  contents.code = std::move(*code);
  return contents;
}

} // namespace remx::cpu
