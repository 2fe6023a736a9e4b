#include "frontends/jit/Session.h"

#include "frontends/jit/Calibrate.h"
#include "frontends/jit/Compilation.h"
#include "frontends/jit/Digest.h"
#include "frontends/jit/Locks.h"
#include "frontends/jit/Samples.h"
#include "frontends/mxnet/Operators.h"
#include "runtime/format/Fence.h"
#include "runtime/format/Identify.h"

#include <fmt/ranges.h>

namespace remx::jit {

/// Each module has its own copy of the weights, so a large model keeps fewer.
static size_t mostExactVariants(const Module &module) {
  constexpr size_t budgetBytes = size_t{1} << 30;
  return std::clamp<size_t>(budgetBytes / module.bytes().size(), 2, 16);
}

static bool callsUserCode(const mxnet::Graph &graph) {
  return llvm::any_of(graph.nodes, [](const mxnet::Node &node) {
    return mxnet::findOperator(node.op) == mxnet::findOperator("Custom") ||
           llvm::any_of(node.subgraphs, callsUserCode);
  });
}

Session::Session(Checkpoint files, Options settings)
    : options(std::move(settings)), model(std::move(files), options, cache) {
  model.requireCompilable();
  if (options.samples) {
    // A file that does not fit is reported now, though calibration waits for a compile.
    std::ignore = Samples(model, options);
    samplesDigest = digest(format::asText(options.samples->bytes));
  }
  // No key can tell when a user's shape function has changed.
  if (callsUserCode(model.graph()))
    cache = {};
  if (!options.shapes.empty()) {
    Signature declared = model.declaredSignature();
    publish({declared, obtain(declared)});
  }
}

void Session::run(const Call &call) {
  for (bool admitted = false; !admitted;) {
    size_t count = published.load(std::memory_order_acquire);
    for (const std::optional<Variant> &variant : std::span(variants).first(count)) {
      if (!variant->signature.admits(call.inputs))
        continue;
      admitted = true;
      remx_status status = variant->module ? call.runOn(*variant->module) : REMX_ERROR_SHAPE;
      if (status != REMX_ERROR_SHAPE)
        return throwIfFailed(status);
    }
    if (count == variants.size())
      break;
    if (!admitted)
      addVariant(call.inputs, count);
  }
  throwIfFailed(call.runOn(*exactModule(call.inputs)));
}

void Session::addVariant(std::span<const remx_input> inputs, size_t seen) {
  auto lock = lockCompiler();
  if (published != seen)
    return;
  for (const std::optional<Variant> &latest : llvm::reverse(std::span(variants).first(seen)))
    if (latest->signature.hasFormsOf(inputs))
      return publish(widen(latest->signature, inputs));
  Signature exact = Signature::of(inputs);
  publish({exact, obtain(exact)});
}

Session::Variant Session::widen(const Signature &narrow, std::span<const remx_input> inputs) {
  Signature wide = narrow.widenedFor(inputs);
  if (auto module = findCached(wide))
    return {wide, module};
  // A caller's mistake must not make an extent symbolic for the rest of the model's life.
  Compilation(model, Signature::of(inputs)).inferShapes();
  try {
    return {wide, compile(wide)};
  } catch (const Error &error) {
    if (error.status() != REMX_ERROR_SHAPE && error.status() != REMX_ERROR_UNSUPPORTED)
      throw;
    return {wide, nullptr};
  }
}

void Session::publish(Variant variant) {
  variants[published] = std::move(variant);
  published.fetch_add(1, std::memory_order_release);
}

std::shared_ptr<const Module> Session::exactModule(std::span<const remx_input> inputs) {
  if (auto module = findExactModule(inputs))
    return module;
  auto compilerLock = lockCompiler();
  // Another thread may have compiled it while this one waited.
  if (auto module = findExactModule(inputs))
    return module;
  Signature exact = Signature::of(inputs);
  std::shared_ptr<const Module> module = obtain(exact);

  std::list<Variant> evicted; // Freed after the lock below is released.
  auto tablesLock = lockTables();
  exactVariants.push_front({exact, module});
  while (exactVariants.size() > mostExactVariants(*module))
    evicted.splice(evicted.end(), exactVariants, std::prev(exactVariants.end()));
  return module;
}

std::shared_ptr<const Module> Session::findExactModule(std::span<const remx_input> inputs) {
  auto lock = lockTables();
  auto found = llvm::find_if(
      exactVariants, [&](const Variant &variant) { return variant.signature.admits(inputs); });
  if (found == exactVariants.end())
    return nullptr;
  exactVariants.splice(exactVariants.begin(), exactVariants, found);
  return found->module;
}

std::shared_ptr<const Module> Session::obtain(const Signature &signature) {
  auto cached = findCached(signature);
  return cached ? cached : compile(signature);
}

std::shared_ptr<const Module> Session::findCached(const Signature &signature) {
  auto file = cache.isEnabled() ? cache.find(cacheKey(signature)) : std::nullopt;
  remx_module *module = nullptr;
  if (!file || remx_module_load_file(file->c_str(), &module) != REMX_OK)
    return nullptr;
  ++hitCount;
  return std::make_shared<const Module>(module);
}

std::shared_ptr<const Module> Session::compile(const Signature &signature) {
  applyCalibration(model, options);
  format::Blob file = compileModule(model, signature, options);
  ++compileCount;
  if (cache.isEnabled())
    cache.store(cacheKey(signature), file.bytes);
  return std::make_shared<const Module>(Module::load(file.bytes, file.owner));
}

std::string Session::cacheKey(const Signature &signature) {
  if (modelDigest.empty())
    modelDigest = model.computeDigest();
  std::vector<std::string> parts{
      compilerDigest(),
      modelDigest,
      llvm::join(llvm::map_to_vector(options.targets(), describeTarget), ","),
      remx_has_plugin("onednn") ? "with oneDNN" : "",
      options.compile.libraries,
      options.compile.precision,
      samplesDigest,
      options.compile.force};
  if (format::requestedFence() != format::Fence::None)
    parts.emplace_back("guard pages");
  for (const nn::Shape &shape : signature.shapes())
    parts.push_back(nn::str(shape));
  return digest(fmt::format("{} {} {}", parts, signature.hints(), signature.sparseInputs()));
}

} // namespace remx::jit
