// remx run
#include "tools/remx-run/Summary.h"
#include "tools/remx/Evaluate.h"

namespace remx::tools {

ExitStatus runCommand(const Arguments &arguments) {
  std::vector<arrays::NamedArray> inputs = loadInputs(arguments.inputs);
  Model model = Model::load(arguments.model, withInputs(arguments.options, inputs));
  std::vector<arrays::NamedArray> outputs = evaluate(model, inputs, arguments.threads);
  if (!arguments.output.empty())
    writeOutputs(arguments.output, outputs);
  if (arguments.json)
    fmt::print("{}", summarizeAsJson(outputs));
  else if (arguments.output.empty())
    fmt::print("{}", summarizeAsText(outputs));
  return Done;
}

} // namespace remx::tools
