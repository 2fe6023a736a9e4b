#include "compiler/cpu/PortableIntrinsics.h"

#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace remx::cpu {

/// Null if `call`, to the AVX intrinsic `name`, has no replacement.
static Value *replacementFor(StringRef name, CallInst *call) {
  IRBuilder<> b(call);
  auto operand = [&](unsigned position) { return call->getArgOperand(position); };
  if (name.starts_with("maskload."))
    return b.CreateMaskedLoad(call->getType(), operand(0), Align(1), b.CreateIsNeg(operand(1)),
                              Constant::getNullValue(call->getType()));
  if (name.starts_with("maskstore."))
    return b.CreateMaskedStore(operand(2), operand(0), Align(1), b.CreateIsNeg(operand(1)));
  if (name.starts_with("max."))
    return b.CreateSelect(b.CreateFCmpOGT(operand(0), operand(1)), operand(0), operand(1));
  return nullptr;
}

void makeIntrinsicsPortable(Module &module) {
  for (Function &function : module) {
    StringRef name = function.getName();
    if (!name.consume_front("llvm.x86.avx."))
      continue;
    for (User *user : make_early_inc_range(function.users())) {
      auto *call = cast<CallInst>(user);
      if (Value *replacement = replacementFor(name, call)) {
        call->replaceAllUsesWith(replacement);
        call->eraseFromParent();
      }
    }
  }
}

} // namespace remx::cpu
