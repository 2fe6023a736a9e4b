// The kernel of a routine that device/Ranking.cuh has. A block takes each of its items.
#include "compiler/codegen/RoutineCall.h"
#include "compiler/cuda/Kernel.h"

#include <fmt/format.h>

using namespace mlir;

namespace remx::cuda {

static std::optional<StringRef> functionFor(nn::RoutineOp routine) {
  StringRef stem = routine.getName();
  if (stem != "proposal")
    stem = stem.rsplit('_').first;
  return llvm::StringSwitch<std::optional<StringRef>>(stem)
      .Case("top", "top")
      .Case("box_nms", "boxNms")
      .Case("multibox_detection", "multiboxDetection")
      .Case("proposal", "proposal")
      .Default(std::nullopt);
}

bool runsOnDevice(nn::RoutineOp routine) { return functionFor(routine).has_value(); }

void generateRoutine(Kernel &kernel, nn::RoutineOp routine) {
  // A larger ranking goes in the routine's workspace, which then has room for a block's offers.
  constexpr int64_t mostSharedEntries = 2048, mostThreads = 1024, valuesPerThread = 4;
  Type element = kernel.arrayOf(routine.getOperand(0)).element;
  unsigned bits = element.getIntOrFloatBitWidth();
  Expr candidates = nn::shapeOf(routine.getOperand(0))[1];
  int64_t threads =
      std::clamp<int64_t>(int64_t(llvm::PowerOf2Ceil(kernel.typical(candidates) / valuesPerThread)),
                          warpThreads, mostThreads);
  int64_t entries =
      std::min(candidates.asConstant().value_or(mostSharedEntries) + threads, mostSharedEntries);
  kernel.launch.algorithm = routine.getName();
  kernel.setGrid(routine.getItems(), threads);
  // Each entry is a key and an index. One more holds their count.
  kernel.shared(element, 2 * (entries + 1));

  kernel.awaitEarlierKernels();
  Values arguments{kernel.eval(entries)};
  arguments.append(wordsFor(kernel, routine));
  std::string type = !isa<FloatType>(element) ? fmt::format("int{}_t", bits)
                     : bits == 32             ? "float"
                                              : "double";
  callExternal(kernel, fmt::format("routines::{}<{}>", functionFor(routine)->str(), type),
               arguments);
}

} // namespace remx::cuda
