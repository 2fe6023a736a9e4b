// The kernel of an `nn.routine`, which lays out the arguments as words and calls the C++.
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

LLVM::LLVMFuncOp declare(ModuleOp module, StringRef name, TypeRange parameters) {
  if (auto known = module.lookupSymbol<LLVM::LLVMFuncOp>(name))
    return known;
  auto type = LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(module.getContext()),
                                          llvm::to_vector(parameters));
  return OpBuilder::atBlockBegin(module.getBody())
      .create<LLVM::LLVMFuncOp>(module.getLoc(), name, type);
}

Values wordsFor(Kernel &kernel, nn::RoutineOp routine) {
  Values words;
  for (ValueRange tensors : {ValueRange(routine.getOperands()), ValueRange(routine.getResults())})
    for (Value tensor : tensors) {
      words.push_back(kernel.arrayOf(tensor).base);
      for (const Expr &extent : nn::shapeOf(tensor))
        words.push_back(kernel.eval(extent));
    }
  for (Attribute number : routine.getNumbers()) {
    auto real = dyn_cast<FloatAttr>(number);
    words.push_back(real ? kernel.make<arith::ConstantOp>(real)
                         : kernel.eval(cast<nn::ExprAttr>(number).getValue()));
  }
  return words;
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
    Values arguments{frame, kernel.eval(first), kernel.eval(last)};
    kernel.builder.create<LLVM::CallOp>(declare(routine->getParentOfType<ModuleOp>(),
                                                (routines::entryPrefix + routine.getName()).str(),
                                                ValueRange(arguments).getTypes()),
                                        arguments);
  });
  return success();
}

} // namespace remx::cpu
