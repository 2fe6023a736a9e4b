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

class Outliner {
public:
  explicit Outliner(func::FuncOp function)
      : function(function), placement(function.front()), hints(function),
        host(function.getLoc(), function), address(exec::AddressType::get(function.getContext())) {
    program = host.create<exec::ProgramOp>();
    host.createBlock(&program.getBodyRegion());
    for (OpOperand &result : function.front().getTerminator()->getOpOperands())
      outputPositions[result.get()] = result.getOperandNumber();
  }

  void run() {
    for (BlockArgument input : function.getArguments()) {
      auto name = function.getArgAttrOfType<StringAttr>(input.getArgNumber(), nn::nameAttrName);
      roots[input] =
          host.create<exec::InputOp>(address, nameOr(name, "input", input.getArgNumber()),
                                     cast<RankedTensorType>(input.getType()));
    }
    checkShapesFrom(&function.front().front());

    for (Operation *op = &function.front().front(); op->getNextNode(); op = op->getNextNode()) {
      if (isa<nn::RequireOp>(op) || placement.isFree(op))
        continue;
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

private:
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
    Expr bytes = nn::product(nn::shapeOf(root)) * nn::elementBytes(root.getType());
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
    auto epilogue = group.size() > 1 ? dyn_cast<nn::ComputeOp>(group.back()) : nn::ComputeOp();
    if (std::optional<LibraryFrame> frame = libraryFrameOf(op, epilogue)) {
      auto addresses = llvm::map_to_vector(frame->tensors, [&](Value x) { return addressOf(x); });
      host.create<exec::CallOp>(frame->routine, addresses, frame->words, flopsOf(op));
      return;
    }
    launchKernel(group);
  }

  void launchKernel(ArrayRef<Operation *> group) {
    SetVector<Value> inputs;
    int64_t flops = 0;
    for (Operation *op : group) {
      inputs.set_union(tensorsUsedBy(op));
      flops += flopsOf(op);
    }
    inputs.remove_if([&](Value x) { return llvm::is_contained(group, x.getDefiningOp()); });
    ValueRange results = group.back()->getResults();
    SmallVector<Attribute> strides;
    for (Value tensor : inputs)
      strides.push_back(stridesOf(tensor));
    for (Value tensor : results)
      strides.push_back(stridesOf(tensor));

    ImplicitLocOpBuilder builder(host.getLoc(), program);
    auto kernel = builder.create<exec::KernelOp>(fmt::format("kernel{}", kernelCount++),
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

  func::FuncOp function;
  Placement placement;
  nn::Hints hints;
  ImplicitLocOpBuilder host;
  Type address;
  exec::ProgramOp program;
  DenseMap<Value, Value> roots;
  DenseMap<Value, unsigned> outputPositions;
  unsigned kernelCount = 0;
};

struct OutlinePass : impl::OutlinePassBase<OutlinePass> {
  void runOnOperation() override {
    for (auto function : llvm::make_early_inc_range(getOperation().getOps<func::FuncOp>())) {
      Outliner(function).run();
      if (Attribute hints = function->getAttr(nn::hintsAttrName))
        getOperation()->setAttr(nn::hintsAttrName, hints);
      function.erase();
    }
  }
};

} // namespace
} // namespace remx
