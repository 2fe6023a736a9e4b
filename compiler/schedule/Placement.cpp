#include "compiler/schedule/Placement.h"

#include "compiler/optimize/Layout.h"
#include "compiler/schedule/Stages.h"
#include "dialects/nn/Bodies.h"

using namespace mlir;

namespace remx {

Placement::Placement(Block &program) {
  for (Value tensor : program.getArguments())
    placeAlone(tensor);
  for (Value tensor : program.getTerminator()->getOperands())
    placeAlone(tensor);
  for (Operation &op : llvm::reverse(program))
    if (auto concat = dyn_cast<nn::ConcatOp>(op))
      placeParts(concat);

  for (Operation &op : program) {
    auto compute = dyn_cast<nn::ComputeOp>(op);
    if (compute && !views.contains(compute))
      if (std::optional<View> view = asView(compute)) {
        views[compute] = *view;
        aliases.insert(compute);
      }
    if (compute && !views.contains(compute))
      if (Value addend = findOverwritable(compute)) {
        View view = viewOf(addend);
        views[compute] = view;
      }
    for (Value tensor : op.getResults())
      placeAlone(tensor);
  }
}

bool Placement::isFree(Operation *op) const {
  return isa<nn::ConcatOp, nn::ConstantOp>(op) || aliases.contains(op);
}

void Placement::placeAlone(Value tensor) {
  nn::Shape shape = nn::shapeOf(tensor);
  Order order = orderOf(tensor).value_or(rowMajor(shape.size()));
  views.try_emplace(tensor, View{tensor, 0, denseStrides(shape, order)});
}

void Placement::placeParts(nn::ConcatOp concat) {
  placeAlone(concat);
  View next = viewOf(concat);
  for (Value part : concat.getParts()) {
    views[part] = next;
    next.offset += nn::shapeOf(part)[concat.getAxis()] * next.strides[concat.getAxis()];
  }
}

/// An epilogue that is the last to read a residual can store over it, which saves fetching the
/// lines of a second buffer. Of the generators, only the staged product stores each element just
/// once.
Value Placement::findOverwritable(nn::ComputeOp epilogue) const {
  auto isStaged = [](auto product) { return product && product.getFused() && product.isStaged(); };
  Operation *product = epilogue->getPrevNode();
  if (isChained(epilogue) || (!isStaged(dyn_cast_if_present<nn::ConvOp>(product)) &&
                              !isStaged(dyn_cast_if_present<nn::MatmulOp>(product))))
    return {};
  Operation *first = product;
  while (first->getPrevNode() && continuesKernel(first->getPrevNode()))
    first = first->getPrevNode();
  // A loop of no rounds hands on the very memory of its first states.
  auto mayAlias = [&](Operation *op) { return isFree(op) || isa<nn::LoopOp>(op); };
  auto isDoneWith = [&](Operation *user) {
    Operation *op = nn::tensorOpOf(user);
    if (op == epilogue)
      return nn::isIdentity(cast<nn::ReadOp>(user));
    return op->isBeforeInBlock(first) && !mayAlias(op);
  };
  for (nn::ReadOp read : nn::readsOf(epilogue)) {
    Value tensor = read.getTensor();
    Operation *producer = tensor.getDefiningOp();
    if (producer && !continuesKernel(producer) && !mayAlias(producer) &&
        tensor.getType() == epilogue.getType() && orderOf(tensor) == orderOf(epilogue) &&
        llvm::all_of(tensor.getUsers(), isDoneWith))
      return tensor;
  }
  return {};
}

std::optional<View> Placement::asView(nn::ComputeOp compute) const {
  nn::ReadOp read = nn::soleRead(compute);
  if (!read || read.getTensor().getType().getElementType() != compute.getType().getElementType())
    return std::nullopt;
  Operation *producer = read.getTensor().getDefiningOp();
  if (producer && producer->hasAttr("fused"))
    return std::nullopt;

  const View &source = viewOf(read.getTensor());
  nn::Shape shape = nn::shapeOf(compute.getResult());
  nn::Shape origin(shape.size());
  nn::Expr address = nn::dot(read.getIndices(), source.strides);
  View view{source.root, source.offset + nn::substitute(address, origin), {}};
  for (unsigned axis = 0; axis < shape.size(); ++axis) {
    std::optional<nn::Expr> stride = address.strideOf(axis);
    if (!stride || nn::substitute(*stride, origin) != *stride)
      return std::nullopt;
    view.strides.push_back(*stride);
  }

  // Readers rely on the innermost axis being contiguous, and those that asked on all of them.
  Order order = orderOf(compute).value_or(rowMajor(shape.size()));
  nn::Shape dense = denseStrides(shape, order);
  for (auto [extent, stride, denseStride] : llvm::zip(shape, view.strides, dense))
    if (extent != 1 && stride != denseStride && (compute.getDense() || denseStride == 1))
      return std::nullopt;
  return view;
}

} // namespace remx
