#include "compiler/cpu/Kernel.h"

#include "remx/abi.h"

#include <fmt/format.h>

using namespace mlir;

namespace remx::cpu {
namespace {

enum Parameter : uint8_t { Frame, Begin, End, Scratch };

LLVM::LLVMFuncOp addFunction(exec::KernelOp source, const Twine &name) {
  OpBuilder builder(source);
  Type pointer = LLVM::LLVMPointerType::get(source.getContext());
  auto type =
      LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(source.getContext()),
                                  {pointer, builder.getI64Type(), builder.getI64Type(), pointer});
  auto function = builder.create<LLVM::LLVMFuncOp>(builder.getUnknownLoc(), name.str(), type,
                                                   LLVM::Linkage::Internal);
  function.addEntryBlock(builder);
  return function;
}

} // namespace

Kernel::Kernel(exec::KernelOp source, const Twine &name, const Layouts &layouts, bool inChain)
    : Kernel(source, addFunction(source, name), layouts, inChain) {}

Kernel::Kernel(exec::KernelOp source, LLVM::LLVMFuncOp function, const Layouts &layouts,
               bool inChain)
    : TensorEmitter(source, &function.front(), Target::of(source).lanes,
                    [this](StringRef name) {
                      launch.symbols.push_back(name.str());
                      return frameWord(arrays.size() + launch.symbols.size() - 1,
                                       builder.getI64Type());
                    }),
      function(function), inChain(inChain), target(Target::of(source)) {
  // AVX2's take some twenty cycles on Zen 1 to 3.
  hasSlowMaskedStores = target.level == "x86-64-v3";
  Type pointer = LLVM::LLVMPointerType::get(source.getContext());
  for (auto [position, layout] : llvm::enumerate(layouts))
    arrays[layout.first] = {frameWord(position, pointer), nn::scalarTypeOf(layout.first.getType()),
                            layout.second};
}

Value Kernel::frameWord(size_t position, Type type) {
  return make<LLVM::LoadOp>(
      type, advance(function.getArgument(Frame), builder.getI64Type(), int64_t(position)));
}

Value Kernel::scratch() { return function.getArgument(Scratch); }

Array Kernel::allocateScratch(const Expr &floats) {
  Value base = advance(scratch(), builder.getI8Type(), launch.scratchBytes);
  launch.scratchBytes += nn::ceilDiv(floats * sizeof(float), abi::alignment) * abi::alignment;
  return {base, f32};
}

Value Kernel::zeros(int64_t floats) {
  auto size = unsigned(llvm::PowerOf2Ceil(std::max<int64_t>(floats, 1024)));
  std::string name = fmt::format("zeros{}", size);
  auto module = function->getParentOfType<ModuleOp>();
  auto global = module.lookupSymbol<LLVM::GlobalOp>(name);
  if (!global) {
    auto top = OpBuilder::atBlockBegin(module.getBody());
    global = top.create<LLVM::GlobalOp>(module.getLoc(), LLVM::LLVMArrayType::get(f32, size),
                                        /*isConstant=*/true, LLVM::Linkage::Internal, name,
                                        LLVM::ZeroAttr::get(module.getContext()), abi::alignment);
  }
  return make<LLVM::AddressOfOp>(global);
}

void Kernel::forItems(ArrayRef<Expr> outer, const Expr &inner,
                      llvm::function_ref<void(const Shape &, const Expr &, const Expr &)> body) {
  Expr rows = nn::product(outer);
  launch.items = rows * inner;
  Expr begin = let(function.getArgument(Begin));
  Expr end = let(function.getArgument(End));
  ranges.set(idOf(end), launch.items + 1);
  if (rows == 1)
    return inner == 1 ? body(Shape(outer.size()), 0, 1) : body(Shape(outer.size()), begin, end);
  loop(nn::floorDiv(begin, inner), nn::ceilDiv(end, inner), [&](const Expr &row) {
    // As variables, the coordinates keep their ranges and their divisions are done once.
    Shape position = nn::delinearize(row, outer);
    for (auto [index, extent] : llvm::zip(position, outer)) {
      index = extent == 1 ? 0 : let(index);
      if (extent != 1)
        ranges.set(idOf(index), extent);
    }
    if (inner == 1)
      return body(position, 0, 1);
    Expr first = let(nn::max(begin - row * inner, 0));
    Expr last = let(nn::min(end - row * inner, inner));
    ranges.set(idOf(last), inner + 1);
    body(position, first, last);
  });
}

} // namespace remx::cpu
