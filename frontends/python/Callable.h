// A model as Python calls it. The whole path of a call is here, with no Python code on it.
#pragma once

#include "frontends/python/NumPy.h"
#include "remx/compiler.hpp"

namespace remx::python {

class Callable {
public:
  Callable(Model model, int threads);

  const Model &model() const { return loaded; }
  int threads() const { return threadCount; }

  /// The outputs, in order.
  nanobind::list run(const nanobind::tuple &positional, const nanobind::dict &named) const;

private:
  std::vector<Argument> bind(const nanobind::tuple &positional, const nanobind::dict &named) const;
  [[noreturn]] void reportMismatch(size_t positional, const nanobind::dict &named) const;

  Model loaded;
  int threadCount;
  std::vector<remx_tensor_info> inputs;
  std::vector<nanobind::str> inputKeys;
};

} // namespace remx::python
