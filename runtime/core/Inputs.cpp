#include "runtime/core/Inputs.h"

#include "runtime/format/DType.h"

#include <fmt/ranges.h>

namespace remx::runtime {

static std::span<const int64_t> shapeOf(const remx_input &input) {
  return {input.shape, static_cast<size_t>(input.rank)};
}

static void checkInput(const format::TensorInfo &expected, const remx_input &input) {
  if (input.rank < 0 || (input.rank > 0 && !input.shape))
    throwError(REMX_ERROR_ARGUMENT, "input '{}' has a negative rank or a null shape",
               expected.name);
  std::optional<format::DType> type = format::dtypeFromFlag(input.dtype);
  if (type != expected.type)
    throwError(REMX_ERROR_INPUT, "input '{}' is {}, but the module takes {}", expected.name,
               type ? format::dtypeName(*type) : "of no known type",
               format::dtypeName(expected.type));

  std::span<const int64_t> shape = shapeOf(input);
  if (shape.size() != expected.shape.size())
    throwError(REMX_ERROR_INPUT,
               "input '{}' has shape ({}) of rank {}, but the module takes ({}) of rank {}",
               expected.name, fmt::join(shape, ","), shape.size(), fmt::join(expected.shape, ","),
               expected.shape.size());
  std::optional<size_t> size = format::byteSize(expected.type, shape);
  if (!size)
    throwError(REMX_ERROR_INPUT, "input '{}' has the impossible shape ({})", expected.name,
               fmt::join(shape, ","));

  auto address = reinterpret_cast<uintptr_t>(input.data);
  if (*size > 0 && (address == 0 || address % format::dtypeSize(expected.type) != 0))
    throwError(REMX_ERROR_ARGUMENT, "the data of input '{}' is null or not aligned for {}",
               expected.name, format::dtypeName(expected.type));
}

void checkInputs(const format::Manifest &manifest, const InputList &inputs) {
  if (inputs.size() != manifest.inputs.size()) {
    std::vector<std::string_view> names;
    for (const format::TensorInfo &input : manifest.inputs)
      names.push_back(input.name);
    throwError(REMX_ERROR_INPUT, "the module takes {} input{} ({}), but was given {}", names.size(),
               names.size() == 1 ? "" : "s", fmt::join(names, ", "), inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i)
    checkInput(manifest.inputs[i], inputs[i]);
}

std::string describeRejection(const format::Manifest &manifest, const InputList &inputs,
                              size_t guard) {
  std::vector<std::string> received;
  for (size_t i = 0; i < inputs.size(); ++i)
    received.push_back(
        fmt::format("{}=({})", manifest.inputs[i].name, fmt::join(shapeOf(inputs[i]), ",")));
  return fmt::format("the module cannot take {}: {}", fmt::join(received, ", "),
                     manifest.guards.at(guard));
}

} // namespace remx::runtime
