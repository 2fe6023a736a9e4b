// User-defined operators written in Python.
#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

namespace remx::python {

/// Adds `register_custom`, which remx/_custom.py wraps.
void bindCustom(nanobind::module_ &module);

/// The exception of the user's code behind the error `message` on this thread, or null.
nanobind::object takeCustomException(std::string_view message);

} // namespace remx::python
