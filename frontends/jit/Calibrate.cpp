// One module measures the range of each product's input. A second has every product both ways, with
// a switch for each, so that any choice of layers can be tried without a compile.
#include "frontends/jit/Calibrate.h"

#include "frontends/arrays/Convert.h"
#include "frontends/arrays/Results.h"
#include "frontends/jit/Compilation.h"
#include "frontends/jit/Samples.h"

#include <fmt/ranges.h>

namespace remx::jit {
namespace {

/// The relative error that the last products may have. Two vectors that far apart have a cosine of
/// 0.997.
constexpr double errorBudget = 0.08;
constexpr size_t heldOutShare = 4, mostTrialSamples = 8;

using Results = std::vector<arrays::Array>;

Module compileFor(const Source &source, const Samples &samples, Options options,
                  Calibration calibration) {
  options.compile.target = CompileOptions().target;
  options.compile.calibration = std::move(calibration);
  format::Blob file = compileModule(source, Signature::of(samples[0]), options);
  return Module::load(file.bytes, file.owner);
}

Results run(const Module &module, std::span<const remx_input> inputs) {
  Results results;
  for (Tensor &tensor : module.run(inputs))
    results.push_back(arrays::convert(arrays::asArray(std::move(tensor)), format::DType::F32));
  return results;
}

/// A channel gets the geometric mean of its own largest magnitude and the tensor's. That shares out
/// their ratio between it and its weights, and leaves room for what the samples missed. With few
/// `values` to go by, it gets the tensor's.
void levelChannels(std::vector<float> &sizes, double values) {
  float largest = *std::ranges::max_element(sizes);
  float least = largest * float(std::clamp(8 / std::sqrt(values), 0.125, 1.0));
  for (float &size : sizes)
    size = std::max(std::sqrt(size) * std::sqrt(largest), least);
}

std::vector<InputLimits> measureLimits(const Source &source, const Samples &samples,
                                       llvm::ArrayRef<size_t> chosen, const Options &options) {
  Module module = compileFor(source, samples, options,
                             {Calibration::Step::Observe, options.targets().front().str()});
  std::vector<remx_tensor_info> names = module.outputs();
  size_t first = source.graph().heads.size();
  std::vector<InputLimits> inputs((names.size() - first) / 2);
  std::vector<double> counts(inputs.size());
  for (size_t number : chosen) {
    Results results = run(module, samples[number]);
    for (auto [at, input] : llvm::enumerate(inputs)) {
      std::span<const float> extremes = results[first + 2 * at].values<float>();
      counts[at] += results[first + 2 * at + 1].values<float>()[0];
      input.layer = names[first + 2 * at].name;
      input.limits.resize(extremes.size() / 2);
      for (auto [position, extreme] : llvm::enumerate(extremes)) {
        if (std::isnan(extreme) || extreme > std::numeric_limits<float>::max())
          throwError(REMX_ERROR_INPUT, "{}: sample {} makes the input of '{}' infinite or NaN",
                     options.samplesName, number, input.layer);
        float &size = input.limits[position % input.limits.size()];
        size = std::max(size, extreme);
        input.isSigned |= position >= input.limits.size() && extreme > 0;
      }
    }
  }
  for (auto [input, count] : llvm::zip(inputs, counts))
    levelChannels(input.limits, count);
  // The samples say nothing of an input that they leave at zero.
  std::erase_if(inputs, [](const InputLimits &input) { return !(input.limits[0] > 1e-30F); });
  return inputs;
}

/// The error of one result, over any number of runs.
class Deviation {
public:
  void add(const arrays::Array &actual, const arrays::Array &exact) {
    if (actual.shape != exact.shape) {
      squaredError = std::numeric_limits<double>::infinity();
      return;
    }
    for (auto [value, wanted] : llvm::zip(actual.values<float>(), exact.values<float>())) {
      if (!std::isfinite(wanted))
        continue;
      squaredError += std::pow(double(value) - wanted, 2);
      sum += wanted;
      squares += double(wanted) * wanted;
      ++count;
    }
  }

  double relative() const {
    double spread = squares - sum * sum / std::max(count, 1.0);
    return squaredError == 0 ? 0 : std::sqrt(squaredError / std::max(spread, 0.0));
  }

private:
  double squaredError = 0, sum = 0, squares = 0, count = 0;
};

class Trial {
public:
  Trial(const Source &source, const Samples &samples, const Options &options,
        const std::vector<InputLimits> &inputs)
      : samples(samples), layers(inputs.size()), outputs(source.graph().heads.size()),
        module(compileFor(source, samples, options, {Calibration::Step::Trial, "", inputs})) {}

  /// A switch for each layer, with as few off as keep the error within the budget. Those go first
  /// that spoil their own results most.
  std::vector<float> chooseLayers(llvm::ArrayRef<size_t> chosen) const {
    std::vector<Results> exact;
    std::vector<double> harm(layers);
    for (size_t number : chosen) {
      exact.push_back(runWith(number, std::vector<float>(layers)));
      for (auto [total, own] : llvm::zip(harm, llvm::ArrayRef(exact.back()).take_back(layers)))
        total += own.values<float>()[0];
    }
    auto order = llvm::to_vector(llvm::seq(layers));
    llvm::stable_sort(order, [&](size_t a, size_t b) { return harm[a] > harm[b]; });

    auto allBut = [&](size_t count) {
      std::vector<float> switches(layers, 1);
      for (size_t layer : llvm::ArrayRef(order).take_front(count))
        switches[layer] = 0;
      return switches;
    };
    auto exceedsBudget = [&](size_t count) {
      std::vector<Deviation> products(module.info().output_count - outputs - layers);
      for (auto [number, wanted] : llvm::zip(chosen, exact))
        compare(products, runWith(number, allBut(count)), wanted, outputs);
      double squares = 0;
      for (const Deviation &product : products)
        squares += std::pow(product.relative(), 2);
      return !(squares <= errorBudget * errorBudget * double(products.size()));
    };
    if (!exceedsBudget(0))
      return allBut(0);
    auto counts = llvm::to_vector(llvm::seq<size_t>(1, layers));
    return allBut(1 + (llvm::partition_point(counts, exceedsBudget) - counts.begin()));
  }

  std::vector<Deviation> measureOutputs(llvm::ArrayRef<size_t> chosen,
                                        const std::vector<float> &switches) const {
    std::vector<Deviation> deviations(outputs);
    for (size_t number : chosen)
      compare(deviations, runWith(number, switches), runWith(number, std::vector<float>(layers)),
              0);
    return deviations;
  }

private:
  Results runWith(size_t number, const std::vector<float> &switches) const {
    std::vector<remx_input> inputs = samples[number];
    std::array shape{std::ssize(switches)};
    inputs.push_back(makeInput(REMX_FLOAT32, shape, switches.data()));
    return run(module, inputs);
  }

  static void compare(std::vector<Deviation> &deviations, const Results &actual,
                      const Results &exact, size_t first) {
    for (auto [at, deviation] : llvm::enumerate(deviations))
      deviation.add(actual[first + at], exact[first + at]);
  }

  const Samples &samples;
  size_t layers, outputs;
  Module module;
};

} // namespace

std::string CalibrationReport::summary() const {
  std::string text = fmt::format("int8 for the inputs of {} layers", quantized.size());
  if (!sensitive.empty())
    text += fmt::format(", with {} more kept in f32 as sensitive", sensitive.size());
  auto errors = llvm::map_range(outputs, [](const auto &output) {
    return fmt::format("{:.2g}% in {}", 100 * output.error, output.name);
  });
  return fmt::format("{}; the error against f32 on {} held-out of {} samples is {}", text, heldOut,
                     samples, fmt::join(errors, ", "));
}

CalibrationReport calibrate(const Source &source, const Options &options) {
  Samples samples(source, options);
  // They are taken evenly, as a file may be sorted by class.
  llvm::SmallVector<size_t> used, heldOut, tried;
  for (size_t number : llvm::seq(samples.size()))
    (number % heldOutShare == 1 ? heldOut : used).push_back(number);
  size_t trials = std::min(used.size(), mostTrialSamples);
  for (size_t number : llvm::seq(trials))
    tried.push_back(used[number * used.size() / trials]);

  CalibrationReport report{.samples = samples.size(), .heldOut = heldOut.size()};
  for (std::string &name : mxnet::outputNames(source.graph()))
    report.outputs.push_back({std::move(name)});
  std::vector<InputLimits> inputs = measureLimits(source, samples, used, options);
  if (inputs.empty())
    return report;

  Trial trial(source, samples, options, inputs);
  std::vector<float> switches = trial.chooseLayers(tried);
  for (auto [input, isOn] : llvm::zip(inputs, switches)) {
    if (isOn != 0)
      report.quantized.push_back(std::move(input));
    else
      report.sensitive.push_back(input.layer);
  }
  for (auto [output, deviation] :
       llvm::zip(report.outputs, trial.measureOutputs(heldOut, switches)))
    output.error = deviation.relative();
  return report;
}

void applyCalibration(const Source &source, Options &options) {
  if (!options.samples)
    return;
  CalibrationReport report = calibrate(source, options);
  options.notice(report.summary());
  options.compile.calibration.inputs = std::move(report.quantized);
  options.samples.reset();
}

} // namespace remx::jit
