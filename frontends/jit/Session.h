// Decides which module runs a call, and when to compile another.
//
// The first module is for the shapes that were declared or first seen. A call that no module admits
// adds one in which the extents that have changed are symbolic, so an image model settles after two
// or three. Where that module cannot be compiled, or its guards turn a call down, the call gets a
// module for exactly its shapes, and the most recently used of those are kept. Dense and CSR
// inputs get separate modules, and the number of stored values is never part of a signature.
#pragma once

#include "frontends/jit/Source.h"

#include <array>
#include <atomic>
#include <list>

namespace remx::jit {

/// The arguments of `remx_module_run`, with inputs that are valid and of the model's types.
struct Call {
  std::span<const remx_input> inputs;
  std::span<remx_tensor *> outputs;
  const remx_run_options *options;

  remx_status runOn(const Module &module) const {
    return remx_module_run(module.get(), inputs.data(), inputs.size(), outputs.data(),
                           outputs.size(), options);
  }
};

/// Any number of threads may call `run`. It takes no lock unless it compiles or needs an exact
/// module.
class Session {
public:
  /// Compiles now if `options` has shapes. Needs the compiler's lock.
  Session(Checkpoint files, Options options);

  void run(const Call &call);

  const Source &source() const { return model; }
  /// Null before the first compile.
  const Module *firstModule() const { return published ? variants[0]->module.get() : nullptr; }
  int64_t compilations() const { return compileCount; }
  int64_t cacheHits() const { return hitCount; }

private:
  struct Variant {
    Signature signature;
    /// Null if the graph cannot be compiled for the signature.
    std::shared_ptr<const Module> module;
  };

  /// Adds a variant that admits `inputs`, unless there are no longer just `seen`.
  void addVariant(std::span<const remx_input> inputs, size_t seen);
  Variant widen(const Signature &narrow, std::span<const remx_input> inputs);
  void publish(Variant variant);

  std::shared_ptr<const Module> exactModule(std::span<const remx_input> inputs);
  std::shared_ptr<const Module> findExactModule(std::span<const remx_input> inputs);

  std::shared_ptr<const Module> obtain(const Signature &signature);
  std::shared_ptr<const Module> findCached(const Signature &signature);
  std::shared_ptr<const Module> compile(const Signature &signature);
  std::string cacheKey(const Signature &signature);

  Options options;
  format::DiskCache cache = format::DiskCache::fromEnvironment();
  Source model;
  /// Hashing reads all the weights, so it is done once, when first needed.
  std::string modelDigest;
  std::string samplesDigest;

  /// Only ever appended to, under the compiler's lock. The first `published` may be read without.
  std::array<std::optional<Variant>, 6> variants;
  std::atomic<size_t> published = 0;
  /// Under the tables' lock; the most recently used comes first.
  std::list<Variant> exactVariants;

  std::atomic<int64_t> compileCount = 0, hitCount = 0;
};

} // namespace remx::jit
