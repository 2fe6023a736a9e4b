#include "runtime/core/Inputs.h"

#include "runtime/core/Csr.h"
#include "runtime/format/DType.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace remx::runtime {

static std::span<const int64_t> shapeOf(const remx_input &input) {
  return {input.shape, static_cast<size_t>(input.rank)};
}

static bool isReadable(const void *data, bool isEmpty, format::DType type) {
  return isEmpty || (data && reinterpret_cast<uintptr_t>(data) % format::dtypeSize(type) == 0);
}

static void checkIndexVectors(const std::string &name, const remx_input &input) {
  if (input.rank != 2)
    throwError(REMX_ERROR_INPUT, "input '{}' is sparse, but is not a matrix", name);
  if (input.stored_count < 0 ||
      (input.index_dtype != REMX_INT32 && input.index_dtype != REMX_INT64))
    throwError(REMX_ERROR_ARGUMENT,
               "input '{}' has a negative stored_count, or indices other than int32 and int64",
               name);
  auto type = static_cast<format::DType>(input.index_dtype);
  if (!isReadable(input.row_starts, false, type) ||
      !isReadable(input.columns, input.stored_count == 0, type))
    throwError(REMX_ERROR_ARGUMENT, "the indices of input '{}' are null or not aligned", name);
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

  if (input.row_starts)
    checkIndexVectors(expected.name, input);
  if (!isReadable(input.data, input.row_starts ? input.stored_count == 0 : *size == 0,
                  expected.type))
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

void bindInputs(const format::Manifest &manifest, const InputList &inputs, Context &context) {
  context.inputs.resize(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    remx_input input = inputs[i];
    context.inputs[i] = {sizeof(abi::Input), input.data, input.shape};
    bool takesCsr = std::ranges::contains(manifest.sparseInputs, i);
    if (!takesCsr && !input.row_starts)
      continue;
    withErrorSource(fmt::format("input '{}'", manifest.inputs[i].name), [&] {
      context.inputs[i].data = takesCsr ? nullptr : toDense(input, context.buffers);
      if (!takesCsr)
        return;
      CsrParts parts = toCsr(input, context.buffers);
      context.inputs.push_back({sizeof(abi::Input), parts.values, parts.lengths});
      context.inputs.push_back({sizeof(abi::Input), parts.columns, parts.lengths});
      context.inputs.push_back({sizeof(abi::Input), parts.rowStarts, parts.lengths + 1});
    });
  }
  context.inputPointers.resize(context.inputs.size());
  for (size_t i = 0; i < context.inputs.size(); ++i)
    context.inputPointers[i] = &context.inputs[i];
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
