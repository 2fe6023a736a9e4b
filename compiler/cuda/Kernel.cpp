#include "compiler/cuda/Kernel.h"

#include "compiler/codegen/RoutineCall.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace remx::cuda {

static Block *addFunction(exec::KernelOp source, Operation *parent) {
  auto builder = OpBuilder::atBlockEnd(cast<gpu::GPUModuleOp>(parent).getBody());
  auto function = builder.create<gpu::GPUFuncOp>(builder.getUnknownLoc(), source.getSymName(),
                                                 builder.getFunctionType({}, {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), builder.getUnitAttr());
  return &function.front();
}

Kernel::Kernel(exec::KernelOp source, Operation *parent, ArrayRef<size_t> unaligned)
    : Kernel(source, addFunction(source, parent)) {
  narrowsIndices = true;
  for (auto [position, tensor] : llvm::enumerate(source.getStoredTensors()))
    arrays[tensor].isAligned = !llvm::is_contained(unaligned, position);
}

Kernel::Kernel(exec::KernelOp source, Block *entry)
    : TensorEmitter(source, entry, /*vectorLanes=*/1,
                    [this, entry](StringRef name) {
                      launch.symbols.push_back(name.str());
                      return entry->addArgument(builder.getI64Type(), builder.getLoc());
                    }),
      entry(entry) {
  Type pointer = LLVM::LLVMPointerType::get(source.getContext());
  for (const auto &[tensor, strides] : layoutsOf(source))
    arrays[tensor] = {entry->addArgument(pointer, builder.getLoc()),
                      nn::scalarTypeOf(tensor.getType()), strides};
}

void Kernel::finish() {
  builder.create<gpu::ReturnOp>();
  auto function = cast<gpu::GPUFuncOp>(entry->getParentOp());
  function.setFunctionType(builder.getFunctionType(entry->getArgumentTypes(), {}));
  function.setKnownBlockSize(ArrayRef<int32_t>{int32_t(launch.threads), 1, 1});
}

void Kernel::setGrid(const Expr &blocks, int64_t threads) {
  launch.blocks = blocks;
  launch.threads = threads;
  auto define = [&](Value index, const Expr &extent) {
    Expr variable = let(make<arith::IndexCastUIOp>(builder.getI64Type(), index));
    ranges.set(idOf(variable), extent);
    limit(variable, extent);
    return variable;
  };
  block = define(make<gpu::BlockIdOp>(gpu::Dimension::x), blocks);
  thread = define(make<gpu::ThreadIdOp>(gpu::Dimension::x), threads);
}

void Kernel::awaitEarlierKernels() { callExternal(*this, "awaitEarlierKernels", {}); }

Shape Kernel::place(const Expr &position, ArrayRef<Expr> box) {
  Shape at = nn::delinearize(let(position), box);
  for (auto [index, extent] : llvm::zip(at, box))
    index = extent == 1 ? 0 : let(index);
  // The outermost passes its extent where the position lies beyond the box.
  for (size_t axis = 1; axis < box.size(); ++axis)
    if (box[axis] != 1)
      limit(at[axis], box[axis]);
  return at;
}

Array Kernel::shared(Type element, int64_t count) {
  launch.sharedBytes = std::max<int64_t>(
      launch.sharedBytes, count * int64_t(llvm::divideCeil(element.getIntOrFloatBitWidth(), 8)));
  return {
      make<LLVM::AddressOfOp>(LLVM::LLVMPointerType::get(element.getContext()), sharedMemoryName),
      element};
}

void Kernel::barrier() { builder.create<gpu::BarrierOp>(); }

Value Kernel::combineInWarp(Value value, Combine combine) {
  for (int32_t distance = warpThreads / 2; distance > 0; distance /= 2)
    value = combine(
        value, make<gpu::ShuffleOp>(value, distance, int32_t(warpThreads), gpu::ShuffleMode::XOR));
  return value;
}

Value Kernel::combineInBlock(Value value, Combine combine) {
  int64_t warps = launch.threads / warpThreads;
  Array totals = shared(value.getType(), warps);
  Lanes one(*this);
  value = combineInWarp(value, combine);
  barrier(); // An earlier reduction may still be reading the totals.
  when(test(-nn::mod(thread, warpThreads)),
       [&] { one.store(value, totals, nn::floorDiv(thread, warpThreads)); });
  barrier();
  Value total = one.load(totals, 0);
  for (int64_t warp = 1; warp < warps; ++warp)
    total = combine(total, one.load(totals, warp));
  return total;
}

} // namespace remx::cuda
