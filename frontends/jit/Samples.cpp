#include "frontends/jit/Samples.h"

#include "frontends/arrays/Conform.h"
#include "frontends/arrays/Convert.h"
#include "frontends/arrays/Params.h"

namespace remx::jit {

/// A max pool would hide a NaN from the measurements.
static void requireNumbers(std::span<const float> values, size_t samples) {
  auto found = std::ranges::find_if(values, [](float value) { return std::isnan(value); });
  if (found != values.end())
    throwError(REMX_ERROR_INPUT, "sample {} has a NaN",
               (found - values.begin()) / (values.size() / samples));
}

Samples::Samples(const Source &source, const Options &options) {
  std::vector<arrays::NamedArray> stored =
      arrays::readParams(options.samples.value_or(format::Blob()), options.samplesName);
  std::vector<std::string> names = source.inputNames();
  // Labels are often saved beside the inputs.
  if (stored.size() > 1)
    std::erase_if(stored,
                  [&](const auto &array) { return !llvm::is_contained(names, array.name); });
  withErrorSource(options.samplesName, [&] {
    arrays = arrays::orderInputs(stored, names);
    for (auto [array, input] : llvm::zip(arrays, source.inputs())) {
      auto own = size_t(array.shape.empty() ? 0 : array.shape[0]);
      if (own < 2)
        throwError(REMX_ERROR_INPUT,
                   "'{}' needs at least two samples along its first axis, since some are held out",
                   input.name);
      if (count && own != count)
        throwError(REMX_ERROR_INPUT, "'{}' has {} samples, but '{}' has {}", input.name, own,
                   names.front(), count);
      count = own;
      array = arrays::convert(array, input.type);
      if (array.type == format::DType::F32)
        requireNumbers(array.values<float>(), count);
      std::vector<int64_t> &shape = shapes.emplace_back(array.shape);
      shape[0] = 1;
      if (input.shape && input.shape->size() + 1 == shape.size())
        shape.erase(shape.begin());
    }
    if (count == 0)
      throwError(REMX_ERROR_INPUT, "the model has no input to calibrate");
  });
}

std::vector<remx_input> Samples::operator[](size_t number) const {
  std::vector<remx_input> inputs;
  for (auto [array, shape] : llvm::zip(arrays, shapes))
    inputs.push_back(makeInput(remx_dtype(array.type), shape,
                               array.data.bytes.data() + array.data.bytes.size() / count * number));
  return inputs;
}

} // namespace remx::jit
