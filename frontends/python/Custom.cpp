#include "frontends/python/Custom.h"

#include "frontends/python/NumPy.h"
#include "remx/custom.hpp"

#include <fmt/ranges.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;

namespace remx::python {
namespace {

using arrays::DType;
using Description = std::pair<std::vector<int64_t>, std::string>;

/// An exception crosses the C API as its message, and waits here to be the cause of the remx.Error.
/// The thread's Python state holds it, since a C++ thread_local would die without the GIL.
constexpr const char *pendingKey = "remx.custom_exception";

nb::dict threadState() { return nb::borrow<nb::dict>(PyThreadState_GetDict()); }

std::string summarise(nb::handle exception) {
  return fmt::format("{}: {}", nb::inst_name(exception).c_str(), nb::str(exception).c_str());
}

nb::dict attributesOf(const remx_custom_call &call) {
  nb::dict attributes;
  for (size_t i = 0; i < call.attribute_count; ++i)
    attributes[call.keys[i]] = call.values[i];
  return attributes;
}

void infer(nb::handle function, const remx_custom_call &call) {
  std::vector<Description> inputs;
  for (const remx_custom_tensor &input : std::span(call.inputs, call.input_count))
    inputs.emplace_back(std::vector(input.shape, input.shape + input.rank),
                        remx_dtype_name(input.dtype));
  auto outputs = nb::cast<std::vector<Description>>(function(inputs, attributesOf(call)));
  for (size_t i = 0; i < call.output_count; ++i) {
    const auto &[shape, typeName] = outputs.at(i);
    std::optional<DType> type = format::dtypeFromName(typeName);
    if (!type)
      throwError(REMX_ERROR_ARGUMENT, "'{}' is not an element type", typeName);
    call.outputs[i].dtype = remx_dtype(*type);
    setShape(call.outputs[i], shape);
  }
}

void forward(nb::handle function, const remx_custom_call &call) {
  // Copies, because the function may keep its arguments or write to them.
  nb::list inputs;
  for (const remx_custom_tensor &input : std::span(call.inputs, call.input_count))
    inputs.append(toNumPy({DType(input.dtype), input.data, shapeOf(input)}));
  nb::object results = function(inputs, attributesOf(call));
  for (size_t i = 0; i < call.output_count; ++i) {
    const remx_custom_tensor &output = call.outputs[i];
    Argument result(results[i], "result");
    remx_input array = result.prepare(DType(output.dtype));
    std::span shape(array.shape, array.rank);
    if (!std::ranges::equal(shape, shapeOf(output)))
      throwError(REMX_ERROR_SHAPE, "output {} has the shape ({}), but its shape function gave ({})",
                 i, fmt::join(shape, ", "), fmt::join(shapeOf(output), ", "));
    arrays::convert({DType(array.dtype), array.data, shape}, DType(output.dtype), output.data);
  }
}

/// A registration lasts as long as the process, so `function` is never released.
CustomFunction withGil(void (*adapter)(nb::handle, const remx_custom_call &), nb::object function) {
  return [adapter, held = function.release()](const remx_custom_call &call) {
    nb::gil_scoped_acquire locked;
    try {
      adapter(held, call);
    } catch (const nb::python_error &error) {
      threadState()[pendingKey] = error.value();
      throw Error(REMX_ERROR_CALLBACK, summarise(error.value()));
    }
  };
}

} // namespace

void bindCustom(nb::module_ &module) {
  module.def("register_custom", [](const std::string &opType, nb::object describe, nb::object run,
                                   const std::vector<std::string> &outputs) {
    registerCustom(opType, withGil(infer, std::move(describe)), withGil(forward, std::move(run)),
                   outputs);
  });
}

nb::object takeCustomException(std::string_view message) {
  nb::object pending = threadState().attr("pop")(pendingKey, nb::none());
  // The compiler's trial shapes may have left one that did no harm.
  bool isCause = !pending.is_none() && message.contains(summarise(pending));
  return isCause ? pending : nb::object();
}

} // namespace remx::python
