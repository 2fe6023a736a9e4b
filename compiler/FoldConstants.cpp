// Folds constants by compiling them. It sits beside the pipeline because it runs the pipeline.
#include "compiler/Forcing.h"
#include "compiler/Passes.h"
#include "compiler/Pipeline.h"
#include "compiler/cpu/Assemble.h"
#include "compiler/cpu/Native.h"
#include "compiler/optimize/Constants.h"
#include "compiler/optimize/Layout.h"
#include "compiler/optimize/Simplify.h"
#include "remx/runtime.hpp"
#include "runtime/format/Writer.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_FOLDCONSTANTSPASS
#include "compiler/Passes.h.inc"

namespace {

/// The constants that are worth storing, where the program needs them. Fills and broadcasts are
/// cheaper to fuse into their readers, and a weight can only be row-major.
DenseSet<Value> findStorable(Block &program, const DenseSet<Value> &constants) {
  DenseSet<Value> storable;
  DenseMap<Value, int64_t> distinctElements;
  for (Operation &op : program) {
    if (op.getNumResults() != 1 || !constants.contains(op.getResult(0)))
      continue;
    Value result = op.getResult(0);
    int64_t elements = cast<TensorType>(result.getType()).getNumElements();
    int64_t consumed = 0;
    for (Value source : tensorsUsedBy(&op))
      consumed += distinctElements[source];
    std::optional<Order> order = orderOf(result);
    if (order ? sameOrder(result, *order, rowMajor(order->size())) : elements <= consumed)
      storable.insert(result);
    distinctElements[result] = storable.contains(result) ? elements : consumed;
  }
  return storable;
}

/// The part of a program that is to be computed now.
struct ConstantPart {
  SmallVector<nn::ConstantOp> weights;
  SmallVector<Operation *> ops;
  /// What the rest of the program uses.
  SmallVector<Value> results;

  explicit ConstantPart(Block &program) {
    DenseSet<Value> constants = findConstants(program);
    DenseSet<Value> storable = findStorable(program, constants);
    DenseSet<Value> usedLater;
    DenseSet<Value> usedNow;
    for (Operation &op : llvm::reverse(program)) {
      Value result = op.getNumResults() == 1 ? op.getResult(0) : Value();
      if (auto weight = dyn_cast<nn::ConstantOp>(op)) {
        if (usedNow.contains(result))
          weights.push_back(weight);
        continue;
      }
      bool isConstant = constants.contains(result);
      bool stored = usedLater.contains(result) && storable.contains(result);
      if (stored)
        results.push_back(result);
      if (stored || (isConstant && usedNow.contains(result))) {
        ops.push_back(&op);
        usedNow.insert_range(tensorsUsedBy(&op));
      }
      if (!isConstant || (!stored && usedLater.contains(result)))
        usedLater.insert_range(tensorsUsedBy(&op));
    }
    std::ranges::reverse(ops);
  }

  /// Copies the part into `module`, as a program whose inputs are the weights.
  void outline(ModuleOp module) const {
    auto builder = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
    auto inputs = llvm::map_to_vector(weights, [](nn::ConstantOp x) -> Value { return x; });
    auto function = builder.create<func::FuncOp>(
        "main",
        builder.getFunctionType(ValueRange(inputs).getTypes(), ValueRange(results).getTypes()));
    builder.setInsertionPointToEnd(function.addEntryBlock());
    IRMapping mapping;
    mapping.map(inputs, function.getArguments());
    for (Operation *op : ops)
      builder.clone(*op, mapping);
    builder.create<func::ReturnOp>(
        llvm::map_to_vector(results, [&](Value result) { return mapping.lookup(result); }));
  }
};

struct FoldConstantsPass : impl::FoldConstantsPassBase<FoldConstantsPass> {
  void runOnOperation() override {
    DenseSet<StringRef> live;
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      fold(function.front());
      for (nn::ConstantOp weight : function.getOps<nn::ConstantOp>())
        live.insert(weight.getName());
    }
    nn::weightsOf(&getContext()).retain([&](StringRef name) { return live.contains(name); });
  }

  void fold(Block &program) {
    ConstantPart part(program);
    if (part.results.empty())
      return;
    auto replace = [](Value result, const std::string &name) {
      OpBuilder builder(result.getDefiningOp());
      result.replaceAllUsesWith(
          builder.create<nn::ConstantOp>(result.getLoc(), result.getType(), name));
    };
    nn::WeightStore &store = nn::weightsOf(&getContext());
    if (llvm::all_of(part.weights, [&](nn::ConstantOp x) { return store.find(x.getName()); })) {
      FailureOr<std::vector<Tensor>> values = evaluate(part);
      if (failed(values))
        return signalPassFailure();
      for (auto [result, value] : llvm::zip(part.results, *values)) {
        auto owner = std::make_shared<Tensor>(std::move(value));
        replace(result, store.add("folded", {owner->bytes(), owner}));
      }
    } else {
      // A graph without its weights can be studied through every pass, though never assembled.
      for (auto [number, result] : llvm::enumerate(part.results))
        replace(result, "<no data " + std::to_string(number) + ">");
    }
    eraseDeadOps(program);
  }

  FailureOr<std::vector<Tensor>> evaluate(const ConstantPart &part) {
    std::vector<remx_input> inputs;
    for (nn::ConstantOp weight : part.weights) {
      const format::Blob *data = nn::weightsOf(&getContext()).find(weight.getName());
      format::DType type = nn::dtypeOf(getElementTypeOrSelf(weight)).value_or(format::DType{});
      inputs.push_back(
          makeInput(remx_dtype(type), weight.getType().getShape(), data->bytes.data()));
    }

    OwningOpRef<ModuleOp> module = ModuleOp::create(getOperation().getLoc());
    part.outline(*module);
    (*module)->setAttr(cpu::runsOnceAttrName, UnitAttr::get(&getContext()));
    // Chains save time on each run, and this has only one.
    std::ignore = Forcing::set(*module, "no-chain");
    PassManager passes(&getContext());
    passes.enableVerifier(false);
    for (const Stage &stage : stagesAfterFolding())
      stage.addPasses(passes, {});
    if (failed(passes.run(*module)))
      return failure();
    FailureOr<format::Contents> contents = cpu::assemble(*module);
    if (failed(contents))
      return failure();
    try {
      format::Blob image = format::writeModule(std::move(*contents));
      return Module::load(image.bytes, image.owner).run(inputs);
    } catch (const Error &error) {
      return emitError(getOperation().getLoc()) << "cannot prepare the weights: " << error.what();
    }
  }
};

} // namespace
} // namespace remx
