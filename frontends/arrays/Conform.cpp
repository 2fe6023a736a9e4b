#include "frontends/arrays/Conform.h"

#include "frontends/arrays/Convert.h"
#include "runtime/format/Error.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace remx::arrays {

/// The runtime checks inputs too, but they are read here first, to be converted and compiled for.
/// Of a sparse input, this is a view of the stored values.
static StridedView checkedView(const remx_input &input, std::string_view name) {
  std::optional<format::DType> type = format::dtypeFromFlag(input.dtype);
  if (!type || input.rank < 0 || (input.rank > 0 && !input.shape))
    throwError(REMX_ERROR_ARGUMENT, "input '{}' has no valid type, rank or shape", name);
  if (input.row_starts && input.rank != 2)
    throwError(REMX_ERROR_INPUT, "input '{}' is sparse, but is not a matrix", name);
  std::span shape(input.shape, input.rank);
  if (input.row_starts && format::byteSize(*type, shape))
    shape = {&input.stored_count, 1};
  std::optional<size_t> size = format::byteSize(*type, shape);
  if (!size || (*size > 0 && !input.data))
    throwError(REMX_ERROR_ARGUMENT, "input '{}' has an impossible shape or no data", name);
  return {*type, input.data, shape};
}

remx_input conform(remx_input input, DType type, std::string_view name,
                   std::vector<Array> &storage) {
  StridedView view = checkedView(input, name);
  if (view.type != type && input.device != REMX_CPU)
    throwError(REMX_ERROR_INPUT, "input '{}' is on a GPU, so it must be {} and not {}", name,
               format::dtypeName(type), format::dtypeName(view.type));
  if (view.type != type)
    input.data = storage.emplace_back(convert(view, type)).data.bytes.data();
  input.struct_size = sizeof input;
  input.dtype = static_cast<remx_dtype>(type);
  return input;
}

std::vector<Array> orderInputs(std::span<const NamedArray> given,
                               std::span<const std::string> names) {
  // "arr_0" is what numpy.savez calls an array that it was given no name for.
  if (given.size() == 1 && names.size() == 1 && (given[0].name.empty() || given[0].name == "arr_0"))
    return {given[0].array};

  std::vector<std::string> problems;
  for (const NamedArray &input : given) {
    if (input.name.empty())
      problems.emplace_back(
          "an input has no name (save it in an .npz file, or write --input NAME=FILE)");
    else if (!std::ranges::contains(names, input.name))
      problems.push_back(fmt::format("there is no input '{}'", input.name));
  }
  std::vector<Array> ordered;
  for (const std::string &name : names) {
    auto count = std::ranges::count(given, name, &NamedArray::name);
    if (count == 1)
      ordered.push_back(std::ranges::find(given, name, &NamedArray::name)->array);
    else
      problems.push_back(
          fmt::format("input '{}' is {}", name, count == 0 ? "missing" : "given more than once"));
  }
  if (!problems.empty())
    throwError(REMX_ERROR_INPUT, "{}; the model's inputs are ({})", fmt::join(problems, "; "),
               fmt::join(names, ", "));
  return ordered;
}

} // namespace remx::arrays
