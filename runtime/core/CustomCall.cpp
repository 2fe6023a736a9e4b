#include "runtime/core/CustomCall.h"

#include "runtime/format/DType.h"
#include "runtime/format/Error.h"
#include "runtime/include/remx/custom.hpp"

#include <fmt/ranges.h>

#include <bit>

namespace remx::runtime {

std::string describeUnregistered(std::string_view opType) {
  return fmt::format("it calls the user-defined operator '{}', whose code is not in the model's "
                     "files; register it with remx.register_custom or remx_custom_register",
                     opType);
}

CustomCall::CustomCall(const format::CustomInfo &info)
    : definition(remx_custom_find(info.opType.c_str())) {
  if (!definition)
    throw Error(REMX_ERROR_UNSUPPORTED, describeUnregistered(info.opType));
  for (size_t i = 0; i < info.keys.size(); ++i) {
    keys.push_back(info.keys[i].c_str());
    values.push_back(info.values.at(i).c_str());
  }
}

void CustomCall::addInput(format::DType type, std::span<const int64_t> shape, void *data) {
  inputs.push_back({.dtype = remx_dtype(type), .data = data});
  setShape(inputs.back(), shape);
}

std::vector<remx_custom_tensor> CustomCall::infer(size_t outputCount) const {
  if (definition->output_count != outputCount)
    throwError(REMX_ERROR_CALLBACK, "'{}' is registered with {} outputs, but was compiled with {}",
               definition->op_type, definition->output_count, outputCount);
  std::vector<remx_custom_tensor> shapes = inputs;
  for (remx_custom_tensor &shape : shapes)
    shape.data = nullptr;
  std::vector<remx_custom_tensor> outputs(
      outputCount, {.dtype = inputs.empty() ? REMX_FLOAT32 : inputs.front().dtype, .rank = -1});
  invoke(definition->infer, "shape function", shapes, outputs);
  auto isExtent = [](int64_t extent) { return extent >= 0 && extent <= UINT32_MAX; };
  for (const remx_custom_tensor &output : outputs)
    if (!format::dtypeFromFlag(output.dtype) || output.rank < 0 ||
        output.rank > REMX_CUSTOM_MAX_RANK || !std::ranges::all_of(shapeOf(output), isExtent))
      throwError(REMX_ERROR_CALLBACK,
                 "the shape function of '{}' gave no valid shape and type for output {}",
                 definition->op_type, &output - outputs.data());
  return outputs;
}

void CustomCall::forward(std::span<remx_custom_tensor> outputs) const {
  invoke(definition->forward, "callback", inputs, outputs);
}

void CustomCall::invoke(remx_custom_function function, const char *role,
                        std::span<const remx_custom_tensor> given,
                        std::span<remx_custom_tensor> outputs) const {
  remx_custom_call call{sizeof call,  keys.data(),  values.data(),  keys.size(),
                        given.data(), given.size(), outputs.data(), outputs.size()};
  std::string earlierError = remx_last_error();
  remx_set_last_error("it gave no reason");
  if (function(definition->context, &call) != REMX_OK)
    throwError(REMX_ERROR_CALLBACK, "the {} of '{}' failed: {}", role, definition->op_type,
               remx_last_error());
  remx_set_last_error(earlierError.c_str());
}

void runCustom(const format::CustomInfo &info, const int64_t *frame) {
  const int64_t *extents = frame + info.inputs.size() + info.outputs.size();
  auto nextAddress = [&] { return std::bit_cast<void *>(*frame++); };
  auto nextShape = [&](const format::TensorInfo &tensor) {
    return std::span(std::exchange(extents, extents + tensor.shape.size()), tensor.shape.size());
  };
  CustomCall call(info);
  for (const format::TensorInfo &input : info.inputs)
    call.addInput(input.type, nextShape(input), nextAddress());
  std::vector<remx_custom_tensor> outputs = call.infer(info.outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    std::span<const int64_t> planned = nextShape(info.outputs[i]);
    auto type = format::DType(outputs[i].dtype);
    if (type != info.outputs[i].type || !std::ranges::equal(planned, shapeOf(outputs[i])))
      throwError(REMX_ERROR_SHAPE, "output {} of '{}' is {} ({}), but was compiled as {} ({})", i,
                 info.opType, format::dtypeName(type), fmt::join(shapeOf(outputs[i]), ", "),
                 format::dtypeName(info.outputs[i].type), fmt::join(planned, ", "));
    outputs[i].data = nextAddress();
  }
  call.forward(outputs);
}

} // namespace remx::runtime
