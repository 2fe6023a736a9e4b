#include "compiler/cpu/LocalGlobals.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/ReplaceConstant.h"

using namespace llvm;

namespace remx::cpu {
namespace {

/// Moves the body of `function` to a new one that also takes a pointer.
Function *addParameter(Function &function) {
  SmallVector<Type *> parameters(function.getFunctionType()->params());
  parameters.push_back(PointerType::getUnqual(function.getContext()));
  auto *type = FunctionType::get(function.getReturnType(), parameters, /*isVarArg=*/false);
  Function *wider = Function::Create(type, function.getLinkage(), "", function.getParent());
  wider->copyAttributesFrom(&function);
  wider->removeFnAttr(Attribute::Memory);
  wider->takeName(&function);
  wider->splice(wider->begin(), &function);
  for (auto [old, fresh] : zip(function.args(), wider->args()))
    old.replaceAllUsesWith(&fresh);
  return wider;
}

void redirect(CallInst *call, Function *callee, Value *extra) {
  SmallVector<Value *> arguments(call->args());
  arguments.push_back(extra);
  CallInst *wider = IRBuilder<>(call).CreateCall(callee, arguments);
  wider->setCallingConv(call->getCallingConv());
  wider->setAttributes(call->getAttributes());
  wider->removeFnAttr(Attribute::Memory);
  call->replaceAllUsesWith(wider);
  call->eraseFromParent();
}

} // namespace

void makeGlobalsLocal(Module &module, Function &entry) {
  SmallVector<Constant *> globals, initial;
  for (GlobalVariable &global : module.globals()) {
    if (!global.isConstant() && global.hasInitializer()) {
      globals.push_back(&global);
      initial.push_back(global.getInitializer());
    }
  }
  SmallVector<Function *> helpers;
  for (Function &function : module)
    if (!function.isDeclaration() && &function != &entry)
      helpers.push_back(&function);
  if (globals.empty() || any_of(helpers, [](Function *x) { return x->hasAddressTaken(); }))
    return;

  Constant *fresh = ConstantStruct::getAnon(initial);
  IRBuilder<> builder(&entry.front(), entry.front().begin());
  Value *frame = builder.CreateAlloca(fresh->getType());
  builder.CreateStore(fresh, frame);
  auto frameIn = [&](Function *function) -> Value * {
    return function == &entry ? frame : function->getArg(function->arg_size() - 1);
  };

  auto widened = map_to_vector(helpers, [](Function *x) { return addParameter(*x); });
  for (auto [old, wider] : zip(helpers, widened)) {
    for (User *user : make_early_inc_range(old->users()))
      redirect(cast<CallInst>(user), wider, frameIn(cast<CallInst>(user)->getFunction()));
    old->eraseFromParent();
  }

  convertUsersOfConstantsToInstructions(globals);
  for (auto [position, global] : enumerate(globals)) {
    // A use in a phi needs an address that every block has.
    DenseMap<Function *, Value *> addresses;
    for (Use &use : make_early_inc_range(global->uses())) {
      auto *user = dyn_cast<Instruction>(use.getUser());
      if (!user)
        continue;
      Function *function = user->getFunction();
      Value *&address = addresses[function];
      if (!address) {
        builder.SetInsertPoint(function->front().getFirstNonPHIOrDbgOrAlloca());
        address = builder.CreateStructGEP(fresh->getType(), frameIn(function), position);
      }
      use.set(address);
    }
    if (global->use_empty())
      cast<GlobalVariable>(global)->eraseFromParent();
  }
}

} // namespace remx::cpu
