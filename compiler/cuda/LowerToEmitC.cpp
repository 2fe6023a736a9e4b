// A GPU thread has no vector arithmetic, so each lane of a vector becomes a value of its own, and
// only loads and stores stay wide. MLIR's conversions to EmitC cover neither that nor pointers.
#include "compiler/Passes.h"
#include "compiler/cuda/Kernel.h"
#include "compiler/cuda/Scalars.h"
#include "compiler/scalar/Expand.h"

#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <fmt/format.h>

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_LOWERTOEMITCPASS
#include "compiler/Passes.h.inc"

namespace {

using cuda::cppTypeOf;
using Values = SmallVector<Value>;

int64_t laneCountOf(Type type) {
  return isa<VectorType>(type) ? cast<VectorType>(type).getNumElements() : 1;
}

int64_t bytesOf(Type element) { return element.getIntOrFloatBitWidth() / 8; }

class FunctionLowering {
public:
  explicit FunctionLowering(ImplicitLocOpBuilder &builder) : builder(builder), scalars(builder) {}

  LogicalResult lower(gpu::GPUFuncOp source) {
    auto types = llvm::map_to_vector(source.getArgumentTypes(), cppTypeOf);
    auto function =
        builder.create<emitc::FuncOp>(source.getName(), builder.getFunctionType(types, {}));
    std::string bounds = fmt::format("__launch_bounds__({})", source.getKnownBlockSize()->front());
    function.setSpecifiersAttr(builder.getStrArrayAttr({R"(extern "C")", "__global__", bounds}));
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToEnd(function.addEntryBlock());
    for (auto [old, argument] : llvm::zip(source.getArguments(), function.getArguments()))
      lanes[old] = {argument};
    lowerBlock(source.front());
    builder.create<emitc::ReturnOp>(Value());
    return success(isComplete);
  }

private:
  Type opaque(StringRef name) { return emitc::OpaqueType::get(builder.getContext(), name); }

  /// A scalar stands for every lane.
  Value lane(Value value, int64_t number = 0) {
    const Values &all = lanes.at(value);
    return all[all.size() == 1 ? 0 : number];
  }

  Values flatten(ValueRange values) {
    Values all;
    for (Value value : values)
      all.append(lanes.at(value));
    return all;
  }

  void define(ValueRange values, ArrayRef<Value> all) {
    for (Value value : values) {
      lanes[value] = Values(all.take_front(laneCountOf(value.getType())));
      all = all.drop_front(laneCountOf(value.getType()));
    }
  }

  void defineEach(Value result, function_ref<Value(int64_t)> make) {
    define(result, llvm::map_to_vector(llvm::seq(laneCountOf(result.getType())), make));
  }

  /// Returns the lanes of the terminator's operands.
  Values lowerBlock(Block &block) {
    for (Operation &op : block.without_terminator())
      llvm::TypeSwitch<Operation *>(&op)
          .Case<arith::ConstantOp, scf::ForOp, scf::IfOp, scf::WhileOp, vector::BroadcastOp,
                vector::ShuffleOp, vector::ExtractOp, vector::FromElementsOp, vector::ReductionOp,
                LLVM::ExtractElementOp, LLVM::AddressOfOp, LLVM::GEPOp, LLVM::LoadOp, LLVM::StoreOp,
                LLVM::MaskedLoadOp, LLVM::MaskedStoreOp, LLVM::masked_gather, LLVM::masked_scatter,
                LLVM::CallOp, gpu::ThreadIdOp, gpu::BlockIdOp, gpu::BarrierOp, gpu::ShuffleOp>(
              [&](auto typed) { lower(typed); })
          .Default([&](Operation *) { lowerArithmetic(&op); });
    return flatten(block.getTerminator()->getOperands());
  }

  void lowerArithmetic(Operation *op) {
    for (Value result : op->getResults())
      defineEach(result, [&](int64_t number) {
        Value value = scalars.apply(
            op, llvm::map_to_vector(op->getOperands(), [&](Value x) { return lane(x, number); }));
        if (!value && std::exchange(isComplete, false))
          op->emitOpError("has no form in CUDA");
        return value ? value : scalars.number(0);
      });
  }

  void lower(arith::ConstantOp op) {
    auto dense = dyn_cast<DenseElementsAttr>(op.getValue());
    defineEach(op, [&](int64_t number) {
      return scalars.literal(dense ? dense.getValues<TypedAttr>()[number] : op.getValue());
    });
  }

  // Control flow

  Values declare(TypeRange types) {
    Values variables;
    for (Type type : types)
      for (int64_t count = laneCountOf(type); count > 0; --count)
        variables.push_back(
            builder.create<emitc::VariableOp>(emitc::LValueType::get(cppTypeOf(type)),
                                              emitc::OpaqueAttr::get(type.getContext(), "")));
    return variables;
  }

  void assign(const Values &variables, ArrayRef<Value> values) {
    for (auto [variable, value] : llvm::zip_equal(variables, values))
      builder.create<emitc::AssignOp>(variable, value);
  }

  Values read(const Values &variables) {
    return llvm::map_to_vector(variables, [&](Value variable) -> Value {
      return builder.create<emitc::LoadOp>(
          cast<emitc::LValueType>(variable.getType()).getValueType(), variable);
    });
  }

  void inside(Region &region, function_ref<void()> fill) {
    OpBuilder::InsertionGuard guard(builder);
    region.front().clear();
    builder.setInsertionPointToEnd(&region.front());
    fill();
    builder.create<emitc::YieldOp>(Value());
  }

  void when(Value condition, function_ref<void()> fill) {
    inside(builder.create<emitc::IfOp>(condition, /*withElseRegion=*/false).getThenRegion(), fill);
  }

  Value asSigned(Value value) {
    if (auto literal = value.getDefiningOp<emitc::LiteralOp>())
      return builder.create<emitc::LiteralOp>(builder.getI64Type(),
                                              ("int64_t(" + literal.getValue() + ")").str());
    return builder.create<emitc::CastOp>(builder.getI64Type(), value);
  }

  void lower(scf::ForOp op) {
    Values state = declare(op.getResultTypes());
    assign(state, flatten(op.getInitArgs()));
    Value begin = asSigned(lane(op.getLowerBound()));
    Value end = asSigned(lane(op.getUpperBound()));
    Value step = asSigned(lane(op.getStep()));
    if (op->hasAttr(cuda::unrollAttrName))
      builder.create<emitc::VerbatimOp>(StringRef("#pragma unroll"));
    auto loop = builder.create<emitc::ForOp>(begin, end, step);
    inside(loop.getRegion(), [&] {
      lanes[op.getInductionVar()] = {
          builder.create<emitc::CastOp>(cppTypeOf(builder.getI64Type()), loop.getInductionVar())};
      define(op.getRegionIterArgs(), read(state));
      assign(state, lowerBlock(*op.getBody()));
    });
    define(op.getResults(), read(state));
  }

  void lower(scf::IfOp op) {
    Values results = declare(op.getResultTypes());
    bool hasElse = op.elseBlock() && (!results.empty() || !llvm::hasSingleElement(*op.elseBlock()));
    auto branch = builder.create<emitc::IfOp>(lane(op.getCondition()), hasElse);
    inside(branch.getThenRegion(), [&] { assign(results, lowerBlock(*op.thenBlock())); });
    if (hasElse)
      inside(branch.getElseRegion(), [&] { assign(results, lowerBlock(*op.elseBlock())); });
    define(op.getResults(), read(results));
  }

  /// EmitC has only counted loops.
  void lower(scf::WhileOp op) {
    Values state = declare(op.getOperandTypes());
    Values results = declare(op.getResultTypes());
    assign(state, flatten(op.getInits()));
    auto bound = [&](int64_t value) { return asSigned(scalars.number(value)); };
    inside(builder.create<emitc::ForOp>(bound(0), bound(INT64_MAX), bound(1)).getRegion(), [&] {
      define(op.getBeforeArguments(), read(state));
      Values tested = lowerBlock(*op.getBeforeBody());
      assign(results, ArrayRef(tested).drop_front());
      when(builder.create<emitc::LogicalNotOp>(builder.getI1Type(), tested.front()),
           [&] { builder.create<emitc::VerbatimOp>(StringRef("break;")); });
      define(op.getAfterArguments(), ArrayRef(tested).drop_front());
      assign(state, lowerBlock(*op.getAfterBody()));
    });
    define(op.getResults(), read(results));
  }

  // Lanes

  void lower(vector::BroadcastOp op) {
    defineEach(op, [&](int64_t) { return lane(op.getSource()); });
  }

  void lower(vector::ShuffleOp op) {
    Values both = flatten(op.getOperands());
    defineEach(op, [&](int64_t number) { return both[op.getMask()[number]]; });
  }

  void lower(vector::ExtractOp op) {
    define(op.getResult(), lane(op.getVector(), op.getStaticPosition()[0]));
  }

  void lower(vector::FromElementsOp op) { define(op.getResult(), flatten(op.getElements())); }

  /// Generators reduce only masks, to ask whether any lane is on.
  void lower(vector::ReductionOp op) {
    Value any;
    for (Value one : flatten(op.getVector()))
      any = any ? builder.create<emitc::LogicalOrOp>(builder.getI1Type(), any, one) : one;
    define(op.getResult(), any);
  }

  void lower(LLVM::ExtractElementOp op) {
    Values arguments = flatten({op.getPosition(), op.getVector()});
    define(op.getResult(), scalars.call(cppTypeOf(op.getType()), "nth", arguments));
  }

  // Memory

  Value advance(Value pointer, Type element, Value count) {
    return scalars.call(pointer.getType(), "advance", {pointer, count}, cppTypeOf(element));
  }

  Values consecutive(Value pointer, Type vector) {
    return llvm::map_to_vector(llvm::seq(laneCountOf(vector)), [&](int64_t number) {
      return number ? advance(lane(pointer), vector, scalars.number(number)) : lane(pointer);
    });
  }

  void lower(LLVM::AddressOfOp op) {
    define(op.getResult(), scalars.call(cppTypeOf(op.getType()), "sharedMemory", {}));
  }

  void lower(LLVM::GEPOp op) {
    defineEach(op, [&](int64_t number) {
      return advance(lane(op.getBase(), number), op.getElemType(),
                     lane(op.getDynamicIndices()[0], number));
    });
  }

  static bool isPack(Type type) { return laneCountOf(type) == cuda::packLength; }

  template <typename Access>
  static bool movesPack(Access op, Type type) {
    return isPack(type) && op.getAlignment() > bytesOf(getElementTypeOrSelf(type));
  }

  void lower(LLVM::LoadOp op) {
    if (!movesPack(op, op.getType()))
      return loadLanes(op, consecutive(op.getAddr(), op.getType()), {}, {});
    unpack(op,
           scalars.call(opaque("auto"), "loadPack", lane(op.getAddr()), cppTypeOf(op.getType())));
  }

  void unpack(Value result, Value pack) {
    defineEach(result, [&](int64_t number) {
      return scalars.call(cppTypeOf(result.getType()), "laneOf", {pack, scalars.number(number)});
    });
  }

  void lower(LLVM::StoreOp op) {
    Type type = op.getValue().getType();
    if (!movesPack(op, type))
      return storeLanes(op.getValue(), consecutive(op.getAddr(), type), {});
    scalars.call({}, "storePack", flatten({op.getAddr(), op.getValue()}));
  }

  void lower(LLVM::MaskedLoadOp op) {
    loadLanes(op, consecutive(op.getData(), op.getType()), op.getMask(), op.getPassThru().front());
  }
  void lower(LLVM::masked_gather op) {
    loadLanes(op, flatten(op.getPtrs()), op.getMask(), op.getPassThru().front());
  }
  void lower(LLVM::MaskedStoreOp op) {
    storeLanes(op.getValue(), consecutive(op.getData(), op.getValue().getType()), op.getMask());
  }
  void lower(LLVM::masked_scatter op) {
    storeLanes(op.getValue(), flatten(op.getPtrs()), op.getMask());
  }

  void loadLanes(Value result, const Values &pointers, Value mask, Value otherwise) {
    Type element = cppTypeOf(result.getType());
    defineEach(result, [&](int64_t number) {
      return mask ? scalars.call(element, "loadIf",
                                 {lane(mask, number), pointers[number], lane(otherwise, number)})
                  : scalars.call(element, "load", pointers[number], element);
    });
  }

  void storeLanes(Value value, const Values &pointers, Value mask) {
    for (auto [number, pointer] : llvm::enumerate(pointers)) {
      auto store = [&] { scalars.call({}, "store", {pointer, lane(value, int64_t(number))}); };
      mask ? when(lane(mask, int64_t(number)), store) : store();
    }
  }

  // Threads

  void lower(LLVM::CallOp op) {
    auto call = [&](Type type) {
      return scalars.call(type, *op.getCallee(), flatten(op.getOperands()));
    };
    if (Value result = op.getResult(); !result)
      call({});
    else if (isPack(result.getType()))
      unpack(result, call(opaque("auto")));
    else
      define(result, call(cppTypeOf(result.getType())));
  }

  void defineAs(Value index, StringRef text) {
    lanes[index] = {builder.create<emitc::LiteralOp>(cppTypeOf(index.getType()), text)};
  }
  void lower(gpu::ThreadIdOp op) { defineAs(op, "threadIdx.x"); }
  void lower(gpu::BlockIdOp op) { defineAs(op, "blockIdx.x"); }
  void lower(gpu::BarrierOp) { scalars.call({}, "__syncthreads", {}); }
  void lower(gpu::ShuffleOp op) {
    define(op.getShuffleResult(), scalars.call(cppTypeOf(op.getValue().getType()), "exchange",
                                               flatten({op.getValue(), op.getOffset()})));
  }

  ImplicitLocOpBuilder &builder;
  cuda::Scalars scalars;
  DenseMap<Value, Values> lanes;
  bool isComplete = true;
};

struct LowerToEmitCPass : impl::LowerToEmitCPassBase<LowerToEmitCPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<emitc::EmitCDialect, math::MathDialect>();
  }

  void runOnOperation() override {
    for (auto source : llvm::make_early_inc_range(getOperation().getOps<gpu::GPUModuleOp>())) {
      if (failed(scalar::expandFunctions(source, RewritePatternSet(&getContext()))))
        return signalPassFailure();
      ImplicitLocOpBuilder builder(UnknownLoc::get(&getContext()), source);
      builder.setInsertionPointToEnd(builder.create<ModuleOp>().getBody());
      for (auto function : source.getOps<gpu::GPUFuncOp>())
        if (failed(FunctionLowering(builder).lower(function)))
          return signalPassFailure();
      source.erase();
    }
  }
};

} // namespace
} // namespace remx
