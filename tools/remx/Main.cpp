// remx: inspects, compiles, runs, times and verifies MXNet models.
#include "tools/remx/Commands.h"
#include "tools/remx/Terminal.h"

#include <CLI/CLI.hpp>

using namespace remx;
using namespace remx::tools;

namespace {

/// One value each time that it is given, so that it cannot swallow MODEL.
CLI::Option *addRepeated(CLI::App &command, const char *name, std::vector<std::string> &values,
                         const char *form, const char *help) {
  return command.add_option(name, values, help)->type_name(form)->allow_extra_args(false);
}

void addSharedOptions(CLI::App &command, Arguments &arguments) {
  ModelOptions &options = arguments.options;
  command
      .add_option("model", arguments.model,
                  "A symbol file, checkpoint prefix, folder, SageMaker archive or .remx file")
      ->required()
      ->type_name("MODEL");
  command.add_option("--params", options.params, "The weights, if not those beside the graph")
      ->type_name("FILE");
  command.add_option("--epoch", options.epoch, "The checkpoint to use; the default is the latest")
      ->type_name("N");
  addRepeated(command, "--outputs", options.outputs, "A,B", "The layers to compute")
      ->delimiter(',');
  addRepeated(command, "--shape", options.shapes, "[NAME=]SHAPE",
              "An input's shape, as in data=n,3,112,112; a name may vary between calls");
  addRepeated(command, "--hint", options.hints, "NAME=N", "A typical value for such a name")
      ->delimiter(',');
  addRepeated(command, "--dtype", options.dtypes, "[NAME=]TYPE",
              "An input's type, as in data=uint8");
  addRepeated(command, "--sparse", options.sparse, "A,B", "The inputs to compile for in CSR form")
      ->delimiter(',');
  command.add_option("--threads", arguments.threads, "The most threads to run on; 0 is all")
      ->check(CLI::Range(0, 1024));
  command.add_option("--device", options.device, "cpu, cuda or cuda:N")->type_name("DEVICE");
  command
      .add_option(
          "--precision", options.precision,
          "f32; strict, to rule out algorithms that change the arithmetic; f16 or bf16; int8, "
          "with --calibrate; or for a GPU tf32")
      ->type_name("NAME");
  command
      .add_option("--calibrate", options.calibrate,
                  "For int8: an .npz file with samples of each input")
      ->type_name("FILE");
  command
      .add_option("--libraries", options.libraries,
                  "Which libraries to call: auto, onednn, nvidia or none")
      ->type_name("CHOICE");
  command
      .add_option("--target", options.target,
                  "host, cuda, x86-64-v2, x86-64-v3, x86-64-v4, aarch64 or one of LLVM's CPU "
                  "names; x86-64-v3-windows and the like; or several CPUs between commas")
      ->type_name("TARGET");
  command.add_flag("--json", arguments.json, "Print JSON");
}

void addRunOptions(CLI::App &command, Arguments &arguments) {
  addRepeated(command, "-i,--input", arguments.inputs, "[NAME=]FILE",
              "An .npy file, or an .npz file of named inputs or of one SciPy sparse matrix");
  command.add_option_function<uint64_t>("--seed", remx_seed, "Make random operators reproducible")
      ->type_name("N");
}

} // namespace

int main(int argc, char **argv) {
  CLI::App app("Compiles Apache MXNet models to native code, and runs them.", "remx");
  app.set_version_flag(
      "--version", [] { return std::string("remx ") + remx_version() + "\n" + remx_features(); });
  app.require_subcommand(1);

  Arguments arguments;
  ExitStatus (*chosen)(const Arguments &) = nullptr;
  auto addCommand = [&](const char *name, decltype(chosen) action, const char *help) -> CLI::App & {
    CLI::App &command = *app.add_subcommand(name, help);
    addSharedOptions(command, arguments);
    command.callback([&chosen, action] { chosen = action; });
    return command;
  };

  CLI::App &inspect = addCommand("inspect", inspectCommand,
                                 "List inputs, outputs, layers, cost and what is unsupported");
  CLI::Option *svg =
      inspect.add_flag("--svg", arguments.svg, "Draw the graph, with its shapes and fused groups")
          ->excludes("--json");
  inspect.add_option("-o,--output", arguments.output, "Write the drawing to this file")
      ->needs(svg)
      ->type_name("FILE");

  CLI::App &compile = addCommand("compile", compileCommand, "Compile a model to a .remx file");
  compile.add_option("-o,--output", arguments.output, "The file to write")->type_name("FILE");
  compile
      .add_option("--emit", arguments.stage,
                  "Give the IR, assembly, CUDA or PTX after this stage instead, or an object file "
                  "or its header")
      ->check(CLI::IsMember(stageNames()))
      ->type_name("STAGE");
  compile
      .add_option("--name", arguments.options.name,
                  "Starts the symbols of an object and its header; the default is model")
      ->type_name("NAME");

  CLI::App &run = addCommand("run", runCommand, "Run a model, compiling it if need be");
  addRunOptions(run, arguments);
  run.add_option("-o,--output", arguments.output,
                 "Write the outputs to this .npz file, or .npy for one, instead of a summary")
      ->type_name("FILE");

  CLI::App &bench = addCommand("bench", benchCommand, "Measure latency and throughput");
  addRunOptions(bench, arguments);
  bench.add_flag("--profile", arguments.profile, "Also give the time of each step");
  bench.add_option("--trace", arguments.trace, "Write those times to this file, for Perfetto")
      ->type_name("FILE");
  bench.add_option("--seconds", arguments.seconds, "How long to measure for")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();

  CLI::App &verify = addCommand("verify", verifyCommand, "Name the first layer that differs");
  addRunOptions(verify, arguments);
  verify.add_option("--expect", arguments.expected, "An .npz file of outputs and layers, by name")
      ->required()
      ->type_name("FILE");
  verify
      .add_option("--tolerance", arguments.tolerance,
                  "The largest error allowed, as a share of the largest expected value")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? Done : BadUsage;
  }

  Progress progress;
  progress.attachTo(arguments.options);
  ExitStatus result = Done;
  remx_status status = catchAsStatus([&] { result = chosen(arguments); });
  if (status == REMX_OK)
    return result;
  printError(remx_last_error());
  return status == REMX_ERROR_ARGUMENT ? BadUsage : BadModelOrInput;
}
