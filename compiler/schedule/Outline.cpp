// Turns the tensor program into kernels and the host program that launches them.
#include "compiler/Passes.h"
#include "compiler/optimize/Constants.h"
#include "compiler/schedule/LibraryFrames.h"
#include "compiler/schedule/Placement.h"
#include "compiler/schedule/Stages.h"
#include "dialects/nn/Bodies.h"
#include "dialects/nn/Hints.h"

#include "mlir/IR/IRMapping.h"

#include <fmt/format.h>

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_OUTLINEPASS
#include "compiler/Passes.h.inc"

namespace {

using nn::Expr;

/// Takes the constant part out of the indices at which a kernel reads `argument`, and returns it.
/// Kernels that differ only in where their slices start, as unrolled time steps do, become equal.
nn::Shape extractOrigin(BlockArgument argument) {
  nn::Shape origin(nn::shapeOf(argument).size());
  if (!llvm::all_of(argument.getUsers(), llvm::IsaPred<nn::ReadOp>))
    return origin;
  for (auto [axis, start] : llvm::enumerate(origin)) {
    int64_t least = std::numeric_limits<int64_t>::max();
    for (Operation *user : argument.getUsers()) {
      Expr index = cast<nn::ReadOp>(user).getIndices()[axis];
      least = std::min(least, index.isNonNegative() ? index.constantTerm() : 0);
    }
    start = least;
  }
  for (Operation *user : argument.getUsers()) {
    const Expr *start = origin.begin();
    nn::mapExprs(user, [&](const Expr &index) { return index - *start++; });
  }
  return origin;
}

Expr bytesOf(Type tensor) { return nn::product(nn::shapeOf(tensor)) * nn::elementBytes(tensor); }

/// The host program while it is built.
struct Program {
  explicit Program(func::FuncOp main)
      : host(main.getLoc(), main), op(host.create<exec::ProgramOp>()),
        functions(main->getParentOp()) {
    host.createBlock(&op.getBodyRegion());
  }

  ImplicitLocOpBuilder host;
  exec::ProgramOp op;
  SymbolTable functions;
  unsigned kernelCount = 0, loopCount = 0;
};

/// Adds the steps of one function. Those of the functions that it calls are added in place.
class Outliner {
public:
  Outliner(Program &program, func::FuncOp function)
      : program(program), host(program.host), function(function), placement(function.front()),
        hints(function), address(exec::AddressType::get(function.getContext())) {}

  void addMain() {
    for (OpOperand &result : function.front().getTerminator()->getOpOperands())
      outputPositions[result.get()] = result.getOperandNumber();
    for (BlockArgument input : function.getArguments()) {
      auto name = function.getArgAttrOfType<StringAttr>(input.getArgNumber(), nn::nameAttrName);
      roots[input] =
          host.create<exec::InputOp>(address, nameOr(name, "input", input.getArgNumber()),
                                     cast<RankedTensorType>(input.getType()));
    }
    addSteps();
  }

private:
  using Addresses = SmallVector<Value>;

  void addSteps() {
    checkShapesFrom(&function.front().front());

    for (Operation *op = &function.front().front(); op->getNextNode(); op = op->getNextNode()) {
      if (isa<nn::RequireOp>(op) || placement.isFree(op))
        continue;
      if (auto seed = dyn_cast<nn::SeedOp>(op)) {
        host.create<exec::SeedOp>(addressOf(seed));
        continue;
      }
      if (auto measure = dyn_cast<nn::MeasureOp>(op)) {
        host.create<exec::MeasureOp>(measure.getName(), addressOf(measure.getCount()));
        checkShapesFrom(op->getNextNode());
        continue;
      }
      SmallVector<Operation *> group{op};
      while (continuesKernel(op))
        group.push_back(op = op->getNextNode());
      addStep(group);
    }
    // An output without elements may have no step that writes it.
    for (Value output : function.front().getTerminator()->getOperands())
      rootAddress(output);
  }

  static std::string nameOr(StringAttr name, const char *kind, unsigned position) {
    return name ? name.str() : fmt::format("{}{}", kind, position);
  }

  /// Emits each check as early as its symbols allow, so that no work precedes a rejection.
  void checkShapesFrom(Operation *op) {
    for (; op && !isa<nn::MeasureOp>(op); op = op->getNextNode())
      if (isa<nn::RequireOp>(op))
        host.clone(*op);
  }

  Value rootAddress(Value root) {
    Value &known = roots[root];
    if (known)
      return known;
    Expr bytes = bytesOf(root.getType());
    if (auto weight = root.getDefiningOp<nn::ConstantOp>())
      return known = host.create<exec::WeightOp>(address, weight.getName(), bytes.constantTerm());
    auto output = outputPositions.find(root);
    if (output == outputPositions.end())
      return known = host.create<exec::BufferOp>(address, bytes);
    auto name = function.getResultAttrOfType<StringAttr>(output->second, nn::nameAttrName);
    return known = host.create<exec::OutputOp>(address, output->second,
                                               nameOr(name, "output", output->second),
                                               cast<RankedTensorType>(root.getType()));
  }

  Value addressOf(Value tensor, ArrayRef<Expr> origin = {}) {
    if (!tensor)
      return host.create<exec::NullOp>(address);
    const View &view = placement.viewOf(tensor);
    Value base = rootAddress(view.root);
    Expr bytes = (view.offset + nn::dot(origin, view.strides)) * nn::elementBytes(tensor.getType());
    return bytes == 0 ? base : host.create<exec::OffsetOp>(address, base, bytes);
  }

  Addresses addressesOf(ValueRange tensors) {
    return llvm::map_to_vector(tensors, [&](Value tensor) { return addressOf(tensor); });
  }

  Attribute stridesOf(Value tensor) const {
    nn::Shape strides = placement.viewOf(tensor).strides;
    for (auto [extent, stride] : llvm::zip(nn::shapeOf(tensor), strides))
      if (extent == 1)
        stride = 1;
    return nn::ExprsAttr::get(tensor.getContext(), strides);
  }

  int64_t flopsOf(Operation *op) const {
    auto depthOf = [&](size_t axisFromEnd) {
      return hints(nn::shapeOf(op->getOperand(0)).end()[-ptrdiff_t(axisFromEnd)]);
    };
    if (auto conv = dyn_cast<nn::ConvOp>(op))
      return 2 * hints.elements(conv) * conv.getWindow()[0] * conv.getWindow()[1] * depthOf(3) /
             int64_t(conv.getGroups());
    if (auto matmul = dyn_cast<nn::MatmulOp>(op))
      return 2 * hints.elements(matmul) * depthOf(1);
    if (auto rnn = dyn_cast<nn::RnnOp>(op))
      return 2 * depthOf(3) * depthOf(2) *
             (hints.elements(rnn.getInputWeights()) + hints.elements(rnn.getRecurrentWeights()));
    if (auto recurrence = dyn_cast<nn::RecurrenceOp>(op))
      return 2 * hints.elements(recurrence.getInput()) *
             hints(nn::shapeOf(recurrence.getStates()[0])[2]);
    return 0;
  }

  /// `group` is one stage, or a chain of them.
  void addStep(ArrayRef<Operation *> group) {
    host.setLoc(
        host.getFusedLoc(llvm::map_to_vector(group, [](Operation *x) { return x->getLoc(); })));
    Operation *op = group.front();
    if (auto loop = dyn_cast<nn::LoopOp>(op))
      return addLoop(loop);
    if (auto branch = dyn_cast<nn::BranchOp>(op))
      return addBranch(branch);
    if (auto custom = dyn_cast<nn::CustomOp>(op))
      return addCustom(custom);
    auto epilogue = group.size() > 1 ? dyn_cast<nn::ComputeOp>(group.back()) : nn::ComputeOp();
    if (std::optional<LibraryFrame> frame = libraryFrameOf(op, epilogue)) {
      auto addresses = llvm::map_to_vector(frame->tensors, [&](Value x) { return addressOf(x); });
      host.create<exec::CallOp>(frame->routine, addresses, frame->words, flopsOf(op));
      return;
    }
    launchKernel(group);
  }

  void launchKernel(ArrayRef<Operation *> group) {
    SetVector<Value> inputs = inputsOf(group);
    int64_t flops = 0;
    for (Operation *op : group)
      flops += flopsOf(op);
    ValueRange results = group.back()->getResults();
    SmallVector<Attribute> strides;
    for (Value tensor : inputs)
      strides.push_back(stridesOf(tensor));
    for (Value tensor : results)
      strides.push_back(stridesOf(tensor));

    ImplicitLocOpBuilder builder(host.getLoc(), program.op);
    auto kernel = builder.create<exec::KernelOp>(fmt::format("kernel{}", program.kernelCount++),
                                                 builder.getArrayAttr(strides));
    Block *body = builder.createBlock(&kernel.getBodyRegion());
    IRMapping mapping;
    for (Value tensor : inputs)
      mapping.map(tensor, body->addArgument(tensor.getType(), host.getLoc()));
    Operation *last = nullptr;
    for (Operation *op : group)
      last = builder.clone(*op, mapping);
    builder.create<exec::ReturnOp>(last->getResults());

    // Weights are stored in order of first use, and a kernel prefetches past the end of its own. So
    // the small ones, which it needs at once, go first.
    for (Value tensor : inputs)
      if (tensor.getDefiningOp<nn::ConstantOp>() && nn::shapeOf(tensor).size() == 1)
        rootAddress(tensor);
    SmallVector<Value> addresses;
    for (auto [tensor, argument] : llvm::zip(inputs, body->getArguments()))
      addresses.push_back(addressOf(tensor, extractOrigin(argument)));
    for (Value tensor : results)
      addresses.push_back(addressOf(tensor));
    host.create<exec::LaunchOp>(kernel.getSymName(), addresses, flops);
  }

  void addCustom(nn::CustomOp op) {
    Addresses addresses = addressesOf(op.getInputs());
    addresses.append(addressesOf(op.getResults()));
    host.create<exec::CustomOp>(op.getOpType(), addresses, op.getKeys(), op.getValues(),
                                host.getFunctionType(op.getOperandTypes(), op.getResultTypes()));
  }

  void addCall(StringRef name, ValueRange arguments, ValueRange results) {
    Outliner callee(program, program.functions.lookup<func::FuncOp>(name));
    Block &body = callee.function.front();
    for (auto [tensor, place] : llvm::zip_equal(body.getArguments(), arguments))
      callee.roots[tensor] = place;
    for (auto [tensor, place] : llvm::zip_equal(body.getTerminator()->getOperands(), results))
      callee.roots[tensor] = place;
    callee.addSteps();
  }

  /// Returns the loop's counter, which `body` is told too.
  Expr repeat(const Expr &rounds, int64_t typicalRounds, function_ref<void(const Expr &)> body) {
    std::string counter = fmt::format("round.{}", program.loopCount++);
    auto loop = host.create<exec::LoopOp>(counter, rounds);
    OpBuilder::InsertionGuard guard(host);
    host.createBlock(&loop.getBodyRegion());
    body(Expr::symbol(counter));
    // A step's time is that of all its rounds, so its work is counted the same way.
    loop.walk([&](exec::LaunchOp step) { step.setFlops(step.getFlops() * typicalRounds); });
    loop.walk([&](exec::CallOp step) { step.setFlops(step.getFlops() * typicalRounds); });
    return Expr::symbol(counter);
  }

  void addBranch(nn::BranchOp op) {
    Addresses captures = addressesOf(op.getCaptures());
    Addresses results = addressesOf(op.getResults());
    std::string flag = fmt::format("taken.{}", program.loopCount);
    host.create<exec::MeasureOp>(flag, addressOf(op.getFlag()));
    repeat(Expr::symbol(flag), 1,
           [&](const Expr &) { addCall(op.getWhenTrue(), captures, results); });
    repeat(1 - Expr::symbol(flag), 1,
           [&](const Expr &) { addCall(op.getWhenFalse(), captures, results); });
  }

  /// Nothing is copied. The body reads and writes rows of the sequences and outputs where they lie,
  /// and each state takes turns between the two halves of a buffer.
  void addLoop(nn::LoopOp op) {
    ValueRange stacked = op.getResults().drop_back(op.getStates().size());
    Addresses sequences = addressesOf(op.getSequences());
    Addresses firstStates = addressesOf(op.getStates());
    Addresses captures = addressesOf(op.getCaptures());
    Addresses outputs = addressesOf(stacked);
    Addresses pairs;
    for (Type state : op.getStates().getTypes())
      pairs.push_back(host.create<exec::BufferOp>(address, 2 * bytesOf(state)));

    auto rows = [&](ValueRange bases, ValueRange tensors, const Expr &round) {
      Addresses places;
      for (auto [base, tensor] : llvm::zip(bases, tensors.getTypes())) {
        Expr row = nn::rowMajorStrides(nn::shapeOf(tensor))[0] * nn::elementBytes(tensor);
        places.push_back(host.create<exec::OffsetOp>(address, base, round * row));
      }
      return places;
    };
    auto statesAfter = [&](const Expr &rounds) {
      Addresses places;
      for (auto [first, pair, state] : llvm::zip(firstStates, pairs, op.getStates().getTypes())) {
        Value half =
            host.create<exec::OffsetOp>(address, pair, nn::mod(rounds, 2) * bytesOf(state));
        bool hasRun = (rounds - 1).isNonNegative();
        places.push_back(hasRun ? half
                                : host.create<exec::SelectOp>(address, rounds - 1, half, first));
      }
      return places;
    };
    Expr finished = repeat(op.getRounds(), hints(op.getRounds()), [&](const Expr &round) {
      Addresses arguments = rows(sequences, op.getSequences(), round);
      arguments.append(statesAfter(round));
      arguments.append(captures);
      if (std::optional<StringRef> condition = op.getCondition()) {
        Value flag = host.create<exec::BufferOp>(address, Expr(sizeof(int64_t)));
        addCall(*condition, arguments, flag);
        host.create<exec::WhileOp>(flag);
      }
      Addresses results = rows(outputs, stacked, round);
      results.append(statesAfter(round + 1));
      addCall(op.getBody(), arguments, results);
    });
    for (auto [state, place] :
         llvm::zip(op.getResults().drop_front(stacked.size()), statesAfter(finished)))
      roots[state] = place;
  }

  Program &program;
  ImplicitLocOpBuilder &host;
  func::FuncOp function;
  Placement placement;
  nn::Hints hints;
  Type address;
  DenseMap<Value, Value> roots;
  DenseMap<Value, unsigned> outputPositions;
};

struct OutlinePass : impl::OutlinePassBase<OutlinePass> {
  void runOnOperation() override {
    auto functions = llvm::to_vector(getOperation().getOps<func::FuncOp>());
    for (func::FuncOp function : functions) {
      if (function.isPrivate())
        continue;
      Program program(function);
      Outliner(program, function).addMain();
      if (Attribute hints = function->getAttr(nn::hintsAttrName))
        getOperation()->setAttr(nn::hintsAttrName, hints);
    }
    for (func::FuncOp function : functions)
      function.erase();
  }
};

} // namespace
} // namespace remx
