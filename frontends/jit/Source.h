// A model as the compiler reads it: the graph cut at its outputs, its inputs, and its weights.
#pragma once

#include "frontends/jit/Locate.h"
#include "frontends/jit/Signature.h"
#include "frontends/mxnet/Import.h"
#include "runtime/format/DiskCache.h"
#include "runtime/include/remx/runtime.hpp"

namespace remx::jit {

/// Needs the compiler's lock for all but its accessors.
class Source {
public:
  /// Throws if the graph cannot be read or the options do not fit it. What only stops a compile is
  /// recorded instead, so that such a model can still be inspected. `cache` remembers which graphs
  /// are supported, since finding out takes an MLIR context.
  Source(Checkpoint files, const Options &options, const format::DiskCache &cache = {});

  const Checkpoint &files() const { return checkpoint; }
  const mxnet::Graph &graph() const { return cutGraph; }
  /// With the shapes and types that the options or `model-shapes.json` give them.
  const std::vector<mxnet::Input> &inputs() const { return graphInputs; }
  std::vector<std::string> inputNames() const;

  /// One or more lines each, or empty.
  const std::string &unsupported() const { return unsupportedReport; }
  const std::string &weightProblems() const { return weightsReport; }
  /// Throws all of them in one error.
  void requireCompilable() const;

  /// The inputs' own shapes. Throws if one has none.
  Signature declaredSignature() const;

  /// Read afresh each time, so that a compile holds the only references and can free them one by
  /// one.
  mxnet::Params readParams() const;

  /// For the inputs' own shapes, and without `params`, which the caller may add.
  mxnet::ImportOptions importOptions() const;

  /// Covers the graph, the outputs, the weights and the inputs' names and types.
  std::string computeDigest() const;

private:
  void checkSupport(const format::DiskCache &cache);
  void findInputs(const Options &options);
  void applyStoredShapes();
  void applyOptions(const Options &options);

  Checkpoint checkpoint;
  mxnet::Graph cutGraph;
  std::string graphDigest;
  std::vector<mxnet::Input> graphInputs;
  Hints hints;
  std::string unsupportedReport, weightsReport;
};

} // namespace remx::jit
