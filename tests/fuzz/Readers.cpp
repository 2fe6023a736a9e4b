#include "tests/fuzz/Readers.h"

#include "compiler/Passes.h"
#include "frontends/arrays/Convert.h"
#include "frontends/arrays/Params.h"
#include "frontends/jit/Archive.h"
#include "frontends/mxnet/AttributeText.h"
#include "frontends/mxnet/Import.h"
#include "frontends/mxnet/ShapeText.h"
#include "runtime/format/Identify.h"
#include "runtime/format/ManifestCodec.h"
#include "runtime/format/Reader.h"

#include "mlir/Pass/PassManager.h"

namespace remx::fuzz {
namespace {

using Bytes = std::span<const std::byte>;

bool accepts(llvm::function_ref<void()> read) {
  try {
    read();
    return true;
  } catch (const Error &) {
    return false;
  }
}

/// With made-up shapes for the inputs that the graph gives none.
bool legalize(const mxnet::Graph &graph, const nn::Shape &otherwise) {
  auto inputs = llvm::expectedToStdOptional(mxnet::findInputs(graph, nullptr, {}));
  if (!inputs)
    return false;
  mxnet::ImportOptions options;
  for (const mxnet::Input &input : *inputs)
    options.shapes[input.name] = input.shape.value_or(otherwise);

  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  mlir::ScopedDiagnosticHandler quiet(&context, [](mlir::Diagnostic &) {});
  auto module = llvm::expectedToStdOptional(mxnet::importGraph(context, graph, options));
  if (!module)
    return false;
  mlir::PassManager passes(&context);
  passes.enableVerifier(false);
  passes.addNestedPass<mlir::func::FuncOp>(createInferShapesPass());
  passes.addNestedPass<mlir::func::FuncOp>(createKeepSparsePass());
  passes.addPass(createLegalizePass());
  return mlir::succeeded(passes.run(**module));
}

bool readSymbol(Bytes bytes) {
  auto whole = llvm::expectedToStdOptional(mxnet::parseGraph(format::asText(bytes), "fuzz"));
  auto graph = whole ? llvm::expectedToStdOptional(mxnet::selectOutputs(*whole, {})) : std::nullopt;
  return graph && legalize(*graph, {nn::Expr::symbol("n"), 4, 6, 6});
}

bool readAttribute(Bytes bytes) {
  llvm::StringRef text = format::asText(bytes);
  std::array results{mxnet::parseFlag(text).has_value(),
                     mxnet::parseTuple(text, mxnet::parseInteger).has_value(),
                     mxnet::parseTuple(text, mxnet::parseReal).has_value(),
                     llvm::expectedToStdOptional(mxnet::parseNamedShape(text)).has_value()};
  return llvm::is_contained(results, true);
}

/// Converting reads every element, and so shows an array that is larger than its data.
bool readArrays(Bytes bytes) {
  constexpr int64_t mostConverted = 1 << 16;
  return accepts([&] {
    for (auto policy : {arrays::CsrPolicy::Keep, arrays::CsrPolicy::Densify})
      for (const arrays::NamedArray &named : arrays::readParams({bytes}, "fuzz", policy))
        if (named.array.elementCount() <= mostConverted)
          arrays::convert(named.array, format::DType::F64);
  });
}

bool readArchive(Bytes bytes) {
  return accepts([&] { jit::readArchive({"fuzz", {bytes}}); });
}

/// No mutation keeps the checksum, so the manifest is also read without it.
bool readModule(Bytes bytes) {
  accepts([&] { format::decodeManifest(bytes); });
  return accepts([&] { format::gatherCode(format::readModules(bytes)); });
}

} // namespace

const std::map<std::string_view, Reader> &readers() {
  // The two kinds of array file have one entry point, and differ in their corpus.
  static const std::map<std::string_view, Reader> table{
      {"symbol", readSymbol}, {"attribute", readAttribute}, {"params", readArrays},
      {"numpy", readArrays},  {"archive", readArchive},     {"module", readModule}};
  return table;
}

} // namespace remx::fuzz
