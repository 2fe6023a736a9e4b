// Calls a user-defined operator, for the compiler and for a run. Failures throw remx::Error.
#pragma once

#include "runtime/format/Manifest.h"
#include "runtime/include/remx/custom.h"

#include <span>

namespace remx::runtime {

/// What to tell the user of a model that needs `opType`, which is not registered.
std::string describeUnregistered(std::string_view opType);

class CustomCall {
public:
  /// `info` gives the operator and its attributes, and must outlive the call.
  explicit CustomCall(const format::CustomInfo &info);

  void addInput(format::DType type, std::span<const int64_t> shape, void *data = nullptr);
  /// The types and shapes of the outputs, checked to be well formed.
  std::vector<remx_custom_tensor> infer(size_t outputCount) const;
  void forward(std::span<remx_custom_tensor> outputs) const;

private:
  void invoke(remx_custom_function function, const char *role,
              std::span<const remx_custom_tensor> given,
              std::span<remx_custom_tensor> outputs) const;

  const remx_custom_operator *definition;
  std::vector<const char *> keys, values;
  std::vector<remx_custom_tensor> inputs;
};

/// Runs the operator on a frame of `HostTable::callCustom`. The memory was planned for the shapes
/// there, so the operator has to agree with them first.
void runCustom(const format::CustomInfo &info, const int64_t *frame);

} // namespace remx::runtime
