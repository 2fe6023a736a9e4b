#include "tools/remx/Compare.h"

#include "frontends/arrays/Convert.h"

#include <fmt/ranges.h>

#include <cmath>
#include <limits>

namespace remx::tools {
namespace {

using arrays::Array;
using arrays::DType;

bool isFloat(DType type) {
  return type == DType::F16 || type == DType::BF16 || type == DType::F32 || type == DType::F64;
}

/// NumPy has no bfloat16, so a reference holds it as float32.
DType storedType(DType type) { return type == DType::BF16 ? DType::F32 : type; }

std::string describeType(const Array &array) {
  return fmt::format("{} ({})", format::dtypeName(array.type), fmt::join(array.shape, ", "));
}

template <typename T>
std::string describeElement(const Array &actual, const Array &expected, size_t position) {
  std::vector<int64_t> index(actual.shape.size());
  auto rest = static_cast<int64_t>(position);
  for (size_t axis = index.size(); axis-- > 0; rest /= actual.shape[axis])
    index[axis] = rest % actual.shape[axis];
  auto format = [&](const Array &array) {
    T value = array.values<T>()[position];
    return std::is_integral_v<T> ? fmt::to_string(value) : fmt::format("{:.8g}", double(value));
  };
  return fmt::format("at {} it is {}, expected {}", index, format(actual), format(expected));
}

Comparison compareIntegers(const Array &actual, const Array &expected) {
  auto values = actual.values<int64_t>();
  auto first = std::ranges::mismatch(values, expected.values<int64_t>()).in1;
  if (first == values.end())
    return {};
  return {std::nullopt, describeElement<int64_t>(actual, expected, first - values.begin())};
}

Comparison compareFloats(const Array &actual, const Array &expected, double tolerance) {
  double largestError = 0, largestValue = std::numeric_limits<float>::min();
  size_t worst = 0;
  for (size_t i = 0; i < actual.values<double>().size(); ++i) {
    double got = actual.values<double>()[i], wanted = expected.values<double>()[i];
    if (!std::isfinite(got) || !std::isfinite(wanted)) {
      if (got != wanted && !(std::isnan(got) && std::isnan(wanted)))
        return {std::nullopt, describeElement<double>(actual, expected, i)};
      continue;
    }
    largestValue = std::max(largestValue, std::abs(wanted));
    if (std::abs(got - wanted) > largestError)
      std::tie(largestError, worst) = std::pair(std::abs(got - wanted), i);
  }
  double error = std::min(largestError / largestValue, std::numeric_limits<double>::max());
  return {error, error <= tolerance ? "" : describeElement<double>(actual, expected, worst)};
}

} // namespace

Comparison compare(const Array &actual, const Array &expected, double tolerance) {
  if (actual.shape != expected.shape || storedType(actual.type) != storedType(expected.type))
    return {std::nullopt,
            fmt::format("it is {}, expected {}", describeType(actual), describeType(expected))};
  if (isFloat(actual.type))
    return compareFloats(convert(actual, DType::F64), convert(expected, DType::F64), tolerance);
  return compareIntegers(convert(actual, DType::I64), convert(expected, DType::I64));
}

} // namespace remx::tools
