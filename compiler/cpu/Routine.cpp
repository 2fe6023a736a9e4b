// The kernel of an `nn.routine`, which lays out the arguments as words and calls the C++.
#include "compiler/codegen/RoutineCall.h"
#include "compiler/cpu/Kernel.h"
#include "compiler/cpu/RoutineLibrary.h"
#include "compiler/routines/Bitcode.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace remx::cpu {
namespace {

/// As `routines::signatureOf` spells it.
std::string signatureFor(nn::RoutineOp routine) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::ListSeparator comma;
  auto spell = [&](StringRef role, TypeRange tensors) {
    for (Type tensor : tensors)
      stream << comma << role << getElementTypeOrSelf(tensor) << '[' << nn::shapeOf(tensor).size()
             << ']';
  };
  spell("in ", routine.getOperandTypes());
  spell("out ", routine.getResultTypes());
  for (Attribute number : routine.getNumbers())
    stream << comma << (isa<FloatAttr>(number) ? "real" : "integer");
  return text;
}

} // namespace

LogicalResult generateRoutine(Kernel &kernel, nn::RoutineOp routine) {
  std::optional<std::string> expected = routineSignature(routine.getName(), kernel.target);
  if (!expected)
    return routine.emitError() << "there is no routine '" << routine.getName() << "'";
  if (std::string given = signatureFor(routine); given != *expected)
    return routine.emitError() << "the routine '" << routine.getName() << "' takes (" << *expected
                               << "), not (" << given << ")";
  kernel.launch.algorithm = routine.getName();
  kernel.launch.cycles = routine.getCycles();

  Values words = wordsFor(kernel, routine);
  Type word = kernel.builder.getI64Type();
  Value frame = kernel.make<LLVM::AllocaOp>(LLVM::LLVMPointerType::get(routine.getContext()), word,
                                            kernel.eval(std::ssize(words)));
  for (auto [position, value] : llvm::enumerate(words))
    kernel.builder.create<LLVM::StoreOp>(value, kernel.advance(frame, word, int64_t(position)));
  kernel.forItems({}, routine.getItems(), [&](const Shape &, const Expr &first, const Expr &last) {
    callExternal(kernel, (routines::entryPrefix + routine.getName()).str(),
                 {frame, kernel.eval(first), kernel.eval(last)});
  });
  return success();
}

} // namespace remx::cpu
