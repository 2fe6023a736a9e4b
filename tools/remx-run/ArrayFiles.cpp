#include "tools/remx-run/ArrayFiles.h"

#include "frontends/arrays/Convert.h"
#include "frontends/arrays/Npy.h"
#include "frontends/arrays/Npz.h"
#include "frontends/arrays/Params.h"
#include "frontends/arrays/Results.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace remx::tools {

using arrays::Array;
using arrays::DType;
using arrays::NamedArray;

/// A file may hold several arrays if one of them has the name.
static Array loadNamed(const std::string &name, const std::string &path) {
  std::vector<NamedArray> stored = arrays::readParams(path, arrays::CsrPolicy::Keep);
  auto found =
      stored.size() == 1 ? stored.begin() : std::ranges::find(stored, name, &NamedArray::name);
  if (found == stored.end())
    throwError(REMX_ERROR_INPUT, "{} holds {} arrays, and none is named '{}'", path, stored.size(),
               name);
  return found->array;
}

std::vector<NamedArray> loadInputs(std::span<const std::string> arguments) {
  std::vector<NamedArray> inputs;
  for (const std::string &argument : arguments) {
    size_t equals = argument.find('=');
    std::error_code ignored;
    if (equals == argument.npos || std::filesystem::exists(argument, ignored)) {
      std::ranges::move(arrays::readParams(argument, arrays::CsrPolicy::Keep),
                        std::back_inserter(inputs));
    } else {
      std::string name = argument.substr(0, equals);
      inputs.push_back({name, loadNamed(name, argument.substr(equals + 1))});
    }
  }
  return inputs;
}

std::vector<NamedArray> runModule(const Module &module, std::span<const NamedArray> given,
                                  const RunOptions &options) {
  std::vector<remx_tensor_info> expected = module.inputs();
  std::vector<std::string> names;
  for (const remx_tensor_info &input : expected)
    names.emplace_back(input.name);

  std::vector<Array> ordered = orderInputs(given, names);
  std::vector<remx_input> inputs;
  for (size_t i = 0; i < ordered.size(); ++i) {
    ordered[i] = arrays::convert(ordered[i], static_cast<DType>(expected[i].dtype));
    inputs.push_back(asInput(ordered[i]));
  }

  std::vector<Tensor> tensors = module.run(inputs, options);
  std::vector<NamedArray> outputs;
  for (const remx_tensor_info &output : module.outputs())
    outputs.push_back({output.name, arrays::asArray(std::move(tensors[outputs.size()]))});
  return outputs;
}

void makeNamesUnique(std::span<NamedArray> outputs) {
  std::set<std::string> taken, seen;
  for (const NamedArray &output : outputs)
    taken.insert(output.name);
  for (NamedArray &output : outputs) {
    if (seen.insert(output.name).second)
      continue;
    std::string base = output.name;
    for (int number = 1; !taken.insert(output.name).second; ++number)
      output.name = fmt::format("{}_{}", base, number);
  }
}

void writeOutputs(const std::filesystem::path &path, std::vector<NamedArray> outputs) {
  for (NamedArray &output : outputs)
    if (output.array.type == DType::BF16)
      output.array = arrays::convert(output.array, DType::F32);

  if (path.extension() != ".npy") {
    makeNamesUnique(outputs);
    arrays::writeNpz(path, outputs);
  } else if (outputs.size() == 1) {
    arrays::writeNpy(path, outputs[0].array);
  } else {
    throwError(REMX_ERROR_ARGUMENT, "{} can hold one array, but there are {} outputs; use .npz",
               path.string(), outputs.size());
  }
}

} // namespace remx::tools
