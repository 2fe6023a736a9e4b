// Structured ops fix the orders around them. Every other tensor follows the largest one that it is
// computed from, so channels-last spreads from the convolutions until it meets the caller.
#include "compiler/Passes.h"
#include "compiler/optimize/Layout.h"
#include "dialects/nn/Bodies.h"
#include "dialects/nn/Hints.h"

using namespace mlir;

namespace remx {
#define GEN_PASS_DEF_ASSIGNLAYOUTSPASS
#include "compiler/Passes.h.inc"

namespace {

using nn::Expr;

class LayoutAssignment {
public:
  explicit LayoutAssignment(func::FuncOp function) : program(function.front()), hints(function) {}

  void run() {
    for (Operation &op : program)
      if (isa<nn::ComputeOp, nn::ConcatOp>(op) && !orderOf(op.getResult(0)))
        preferred[op.getResult(0)] = naturalOrder(&op);

    // Last to first, so that a concatenation inside another has its order before its parts do.
    bool sizesKnownAtEntry = program.getOps<nn::MeasureOp>().empty();
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(llvm::reverse(program)))) {
      if (op->getNumResults() == 1 && !orderOf(op->getResult(0)))
        setOrder(op, currentOrder(op->getResult(0)));
      for (OpOperand &use : op->getOpOperands()) {
        if (isa<func::ReturnOp>(op))
          writeInPlace(use, rowMajor(nn::shapeOf(use.get()).size()), /*possible=*/true);
        else if (auto concat = dyn_cast<nn::ConcatOp>(op))
          writeInPlace(use, currentOrder(concat),
                       !mustBeDense(use.get()) && keepsInnermostAxis(use.get(), concat) &&
                           (sizesKnownAtEntry || concat.getType().hasStaticShape()));
      }
    }
  }

private:
  Order currentOrder(Value tensor) const {
    return orderOf(tensor).value_or(preferred.lookup(tensor));
  }

  /// An axis of extent 1 in a part need not be so in the whole, and other readers of the part may
  /// rely on which axis is contiguous.
  bool keepsInnermostAxis(Value part, nn::ConcatOp concat) const {
    std::optional<Order> settled = orderOf(part);
    Order whole = currentOrder(concat);
    // A channels-last tensor of one channel passes for row-major, which a matmul needs.
    if (llvm::any_of(part.getUsers(), llvm::IsaPred<nn::MatmulOp>) &&
        whole.back() != int64_t(whole.size()) - 1)
      return false;
    return !settled || part.hasOneUse() || settled->back() == whole.back();
  }

  Order naturalOrder(Operation *op) const {
    if (auto compute = dyn_cast<nn::ComputeOp>(op))
      return orderOfLargestRead(compute);
    Order plain = rowMajor(nn::shapeOf(op->getResult(0)).size());
    for (Value part : op->getOperands())
      if (Order order = currentOrder(part); !sameOrder(part, order, plain))
        return order;
    return plain;
  }

  /// Sorts the axes by how far a step along each one moves the largest read.
  Order orderOfLargestRead(nn::ComputeOp compute) const {
    nn::Shape shape = nn::shapeOf(compute.getResult());
    Order order = rowMajor(shape.size());
    SmallVector<nn::ReadOp> reads = nn::readsOf(compute);
    if (reads.empty())
      return order;
    nn::ReadOp largest = *llvm::max_element(reads, [&](nn::ReadOp a, nn::ReadOp b) {
      return hints.elements(a.getTensor()) < hints.elements(b.getTensor());
    });
    Value source = largest.getTensor();
    Expr address =
        nn::dot(largest.getIndices(), denseStrides(nn::shapeOf(source), currentOrder(source)));

    SmallVector<double> strides;
    for (auto [axis, extent] : llvm::enumerate(shape)) {
      // Measured from end to end, since a division can hide a single step.
      int64_t last = std::max<int64_t>(hints(extent) - 1, 1);
      auto span = double(std::abs(hints(address.replaceIndex(axis, last)) - hints(address)));
      // An axis that the read ignores stays beside the one before it.
      double unmoved = strides.empty() ? std::numeric_limits<double>::max() : strides.back();
      strides.push_back(span == 0 ? unmoved : span / double(last));
    }
    llvm::stable_sort(order, [&](int64_t a, int64_t b) { return strides[a] > strides[b]; });
    return order;
  }

  /// Arranges for the tensor of `use` to be written straight into its user's memory.
  void writeInPlace(OpOperand &use, const Order &order, bool possible) {
    Value tensor = use.get();
    Operation *producer = tensor.getDefiningOp();
    std::optional<Order> settled = orderOf(tensor);
    if (possible &&
        isa_and_present<nn::ComputeOp, nn::ConcatOp, nn::ConvOp, nn::MatmulOp, nn::RoutineOp>(
            producer) &&
        (!settled || sameOrder(tensor, *settled, order)) && placed.insert(tensor).second)
      setOrder(producer, order);
    else
      insertCopy(use, order);
  }

  Block &program;
  nn::Hints hints;
  DenseMap<Value, Order> preferred;
  DenseSet<Value> placed;
};

struct AssignLayoutsPass : impl::AssignLayoutsPassBase<AssignLayoutsPass> {
  void runOnOperation() override { LayoutAssignment(getOperation()).run(); }
};

} // namespace
} // namespace remx
