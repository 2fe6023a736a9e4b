#include "frontends/jit/Compilation.h"

#include "frontends/jit/Expected.h"
#include "runtime/format/Writer.h"

#include "llvm/ADT/ScopeExit.h"

#include <malloc.h>

namespace remx::jit {

Compilation::Compilation(const mxnet::Graph &graph, const mxnet::ImportOptions &options)
    : diagnostics(context, graph.fileName) {
  import(graph, options);
}

Compilation::Compilation(const Source &source, const Signature &signature)
    : diagnostics(context, source.graph().fileName) {
  mxnet::Params params = source.readParams();
  mxnet::ImportOptions options = source.importOptions();
  options.params = &params;
  options.hints = signature.hints();
  for (auto [input, shape] : llvm::zip_equal(source.inputs(), signature.shapes()))
    options.shapes[input.name] = shape;
  for (size_t position : signature.sparseInputs())
    options.sparse.insert(source.inputs()[position].name);
  import(source.graph(), options);
}

void Compilation::import(const mxnet::Graph &graph, const mxnet::ImportOptions &options) {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  imported = valueOrThrow(mxnet::importGraph(context, graph, options), REMX_ERROR_FORMAT);
  for (const auto &[name, shape] : options.shapes)
    inputShapes += fmt::format("\ninput '{}' has the shape {}", name, nn::str(shape));
}

void Compilation::inferShapes() {
  if (mlir::failed(remx::inferShapes(module())))
    fail(REMX_ERROR_SHAPE);
}

format::Contents Compilation::compile(const Options &options) {
  auto finish = llvm::make_scope_exit([&] { options.finished(); });
  mlir::FailureOr<format::Contents> contents = remx::compile(module(), options.compile);
  if (mlir::failed(contents))
    fail(REMX_ERROR_UNSUPPORTED);
  return std::move(*contents);
}

std::string Compilation::emit(const Options &options, llvm::StringRef stage) {
  auto finish = llvm::make_scope_exit([&] { options.finished(); });
  mlir::FailureOr<std::string> text = remx::emit(module(), options.compile, stage);
  if (mlir::failed(text))
    fail(REMX_ERROR_UNSUPPORTED);
  return std::move(*text);
}

void Compilation::fail(remx_status status) const {
  throw Error(status, diagnostics.report() + (status == REMX_ERROR_SHAPE ? inputShapes : ""));
}

format::Blob compileModule(const Source &source, const Signature &signature,
                           const Options &options) {
  auto trim = llvm::make_scope_exit([] { malloc_trim(0); });
  format::Contents contents;
  try {
    // The context is gone before the module is written, and with it every other hold on a weight.
    contents = Compilation(source, signature).compile(options);
  } catch (const Error &) {
    // If the shapes are to blame, this throws the error that says so.
    Compilation(source, signature).inferShapes();
    throw;
  }
  return format::writeModule(std::move(contents));
}

} // namespace remx::jit
