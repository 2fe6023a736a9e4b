// The C API's options, parsed and checked.
#pragma once

#include "compiler/Compile.h"
#include "frontends/jit/include/remx/compiler.h"
#include "frontends/mxnet/ShapeText.h"

#include "llvm/ADT/StringExtras.h"

#include <filesystem>
#include <map>

namespace remx::jit {

/// Which weights go with a graph. With neither field, the latest checkpoint.
struct ParamsChoice {
  std::filesystem::path path;
  std::optional<int64_t> epoch;
};

struct NamedType {
  std::string name;
  format::DType type;
};

using Hints = std::map<std::string, int64_t>;

struct Options {
  ParamsChoice params;
  /// The caller's own, if it has the model in memory. They are valid only during the call.
  std::span<const std::byte> symbolBytes, paramsBytes;
  std::vector<std::string> outputs, inputs, sparse;
  /// In these two, an empty name stands for the model's only input.
  std::vector<mxnet::NamedShape> shapes;
  std::vector<NamedType> types;
  Hints hints;
  /// Absent unless the caller named one.
  std::optional<remx_device> device;
  CompileOptions compile;
  /// A file of samples, if the precision is int8.
  std::optional<format::Blob> samples;
  std::string samplesName = "the samples";
  /// Starts the symbols of an object file.
  std::string name = "model";
  /// Called when a compile ends, however it ends.
  std::function<void()> finished = [] {};
  std::function<void(const std::string &)> notice = [](const std::string &) {};

  /// Each of those that `compile.target` lists.
  llvm::SmallVector<llvm::StringRef> targets() const {
    return llvm::to_vector(llvm::split(compile.target, ','));
  }
};

/// `options` may be null.
Options parseOptions(const remx_model_options *options);

/// Throws if `options` ask for anything that was settled when the module was compiled.
void requireOptionsFitModule(const Options &options, const std::string &moduleName);

/// The position in `names` of the input that an option calls `name`.
size_t inputIndex(llvm::ArrayRef<std::string> names, llvm::StringRef name);

} // namespace remx::jit
