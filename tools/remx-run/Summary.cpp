#include "tools/remx-run/Summary.h"

#include "frontends/arrays/Convert.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace remx::tools {
namespace {

constexpr int64_t shownValues = 8;

/// The range and mean leave out NaNs, and are NaN if nothing else is there.
struct Statistics {
  double min = NAN, max = NAN, mean = NAN;
  int64_t nans = 0;
  std::vector<double> first;
};

Statistics measure(const arrays::Array &array) {
  Statistics result;
  double sum = 0;
  arrays::Array wide = arrays::convert(array, arrays::DType::F64);
  for (double value : wide.values<double>()) {
    if (std::ssize(result.first) < shownValues)
      result.first.push_back(value);
    result.min = std::fmin(result.min, value);
    result.max = std::fmax(result.max, value);
    if (std::isnan(value))
      ++result.nans;
    else
      sum += value;
  }
  if (int64_t count = array.elementCount() - result.nans)
    result.mean = sum / static_cast<double>(count);
  return result;
}

std::string jsonNumber(double value) {
  return std::isfinite(value) ? fmt::to_string(value) : "null";
}

std::string jsonString(std::string_view text) {
  std::string quoted = "\"";
  for (char c : text) {
    bool special = c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ';
    quoted += special ? fmt::format("\\u{:04x}", static_cast<int>(c)) : std::string(1, c);
  }
  return quoted + '"';
}

} // namespace

std::string printable(std::string_view text) {
  std::string quoted = fmt::format("{:?}", text);
  std::string_view rest = std::string_view(quoted).substr(1, quoted.size() - 2);
  // Quotes and backslashes are harmless, so they lose their escapes again.
  std::string result;
  for (; !rest.empty(); rest.remove_prefix(1)) {
    if (rest.starts_with("\\\"") || rest.starts_with("\\\\"))
      rest.remove_prefix(1);
    result += rest.front();
  }
  return result;
}

std::string summarizeAsText(std::span<const arrays::NamedArray> outputs) {
  std::string text;
  for (const auto &[name, array] : outputs) {
    text += fmt::format("{}: {} ({})\n", printable(name), format::dtypeName(array.type),
                        fmt::join(array.shape, ","));
    if (array.elementCount() == 0)
      continue;
    auto [min, max, mean, nans, first] = measure(array);
    text += fmt::format("  min {:.6g}, max {:.6g}, mean {:.6g}{}\n  [{:.6g}{}]\n", min, max, mean,
                        nans > 0 ? fmt::format(", {} NaN", nans) : "", fmt::join(first, ", "),
                        array.elementCount() > shownValues ? ", ..." : "");
  }
  return text;
}

std::string summarizeAsJson(std::span<const arrays::NamedArray> outputs) {
  std::vector<std::string> objects;
  for (const auto &[name, array] : outputs) {
    auto [min, max, mean, nans, first] = measure(array);
    std::vector<std::string> numbers(first.size());
    std::ranges::transform(first, numbers.begin(), jsonNumber);
    objects.push_back(fmt::format(R"({{"name": {}, "dtype": "{}", "shape": [{}], "min": {}, )"
                                  R"("max": {}, "mean": {}, "nans": {}, "first": [{}]}})",
                                  jsonString(name), format::dtypeName(array.type),
                                  fmt::join(array.shape, ", "), jsonNumber(min), jsonNumber(max),
                                  jsonNumber(mean), nans, fmt::join(numbers, ", ")));
  }
  return fmt::format("{{\"outputs\": [{}]}}\n", fmt::join(objects, ", "));
}

} // namespace remx::tools
