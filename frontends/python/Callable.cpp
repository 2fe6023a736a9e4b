#include "frontends/python/Callable.h"

#include <fmt/ranges.h>

namespace nb = nanobind;

namespace remx::python {

Callable::Callable(Model model, int threads)
    : loaded(std::move(model)), threadCount(threads), inputs(loaded.inputs()) {
  for (const remx_tensor_info &input : inputs)
    inputKeys.emplace_back(input.name);
}

nb::list Callable::run(const nb::tuple &positional, const nb::dict &named) const {
  std::vector<Argument> arguments = bind(positional, named);
  std::vector<Tensor> tensors;
  {
    nb::gil_scoped_release unlocked;
    std::vector<remx_input> prepared(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i)
      prepared[i] = arguments[i].prepare(static_cast<arrays::DType>(inputs[i].dtype));
    tensors = loaded.run(prepared, threadCount);
  }
  nb::list outputs;
  for (Tensor &tensor : tensors)
    outputs.append(tensor.device() == REMX_CPU ? toNumPy(std::move(tensor))
                                               : toDlpack(std::move(tensor)));
  return outputs;
}

std::vector<Argument> Callable::bind(const nb::tuple &positional, const nb::dict &named) const {
  if (positional.size() + named.size() != inputs.size())
    reportMismatch(positional.size(), named);
  std::vector<Argument> arguments;
  arguments.reserve(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    nb::object value = i < positional.size() ? positional[i] : named.get(inputKeys[i], {});
    if (!value)
      reportMismatch(positional.size(), named);
    arguments.emplace_back(value, inputs[i].name);
  }
  return arguments;
}

void Callable::reportMismatch(size_t positional, const nb::dict &named) const {
  std::vector<std::string> given;
  if (positional > 0)
    given.push_back(fmt::format("{} by position", positional));
  for (nb::handle key : named.keys())
    given.emplace_back(nb::repr(key).c_str());
  if (given.empty())
    given.emplace_back("nothing");
  throwError(REMX_ERROR_INPUT, "the model's inputs are ({}), but it was given {}",
             fmt::join(loaded.inputNames(), ", "), fmt::join(given, ", "));
}

} // namespace remx::python
