// What a module says about itself.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace remx::format {

/// The values are MXNet's type flags.
enum class DType : int32_t {
  F32 = 0,
  F64 = 1,
  F16 = 2,
  U8 = 3,
  I32 = 4,
  I8 = 5,
  I64 = 6,
  Bool = 7,
  I16 = 8,
  U16 = 9,
  U32 = 10,
  U64 = 11,
  BF16 = 12,
};

struct TensorInfo {
  std::string name;
  DType type = DType::F32;
  /// Each extent as text: a number, a name, or an expression in names.
  std::vector<std::string> shape;
};

/// One kernel launch or library call of the host program.
struct StepInfo {
  /// The model's layers that it computes, joined by commas.
  std::string layers;
  std::string algorithm;
  /// Of a direct computation, at the typical shape.
  int64_t flops = 0;
};

/// One call of a user-defined operator.
struct CustomInfo {
  std::string opType;
  /// The node's attributes.
  std::vector<std::string> keys, values;
  std::vector<TensorInfo> inputs, outputs;
};

struct Manifest {
  /// "x86_64" or "aarch64".
  std::string architecture;
  /// The name that was given as the target, with "host" resolved.
  std::string cpu;
  /// The instruction-set extensions that the code may use, by LLVM's names.
  std::vector<std::string> features;
  /// The plug-ins that the code calls: "onednn".
  std::vector<std::string> libraries;
  std::vector<TensorInfo> inputs, outputs;
  /// For each shape check, a sentence that says what it needs and which node needs it.
  std::vector<std::string> guards;
  std::vector<StepInfo> steps;
  std::vector<CustomInfo> customs;
  /// The positions, ascending, of the inputs that the code reads in CSR form.
  std::vector<int64_t> sparseInputs;
};

} // namespace remx::format
