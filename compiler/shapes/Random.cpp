// Shape rules for random operators.
#include "compiler/shapes/Rules.h"

using namespace mlir;

namespace remx::shapes {
namespace {

void stretchTo(Inference &in, ValueRange parameters, const Shape &shape) {
  for (Value parameter : parameters) {
    std::string message = fmt::format("cannot draw the shape {} from parameters of shape {}",
                                      nn::str(shape), in.describe(parameter));
    size_t rank = in.shape(parameter).size();
    if (rank > shape.size())
      return in.fail(message);
    in.stretch(parameter, ArrayRef(shape).take_back(rank), message);
  }
}

/// The shape of `weights` with `size` in place of its last axis, which must not be empty.
std::optional<Shape> drawnShape(Inference &in, Value weights, ArrayRef<int64_t> size) {
  if (!in.checkRank(weights, 1, Inference::anyRank))
    return std::nullopt;
  in.checkFloat(weights);
  Shape shape = in.shape(weights);
  in.require(shape.pop_back_val() - 1, "has nothing to choose from");
  llvm::append_range(shape, size);
  return shape;
}

} // namespace

void infer(Inference &in, mx::RandomOp op) {
  if (op.getAxes() == mx::DrawnAxes::All) {
    in.defineOpen(op, op.getSize(), op.getDtype());
    return stretchTo(in, op.getParameters(), in.isRanked(op) ? in.shape(op) : Shape());
  }
  Shape shape = in.broadcast(op.getParameters());
  ArrayRef<int64_t> size = op.getSize().value_or(ArrayRef<int64_t>());
  shape.insert(op.getAxes() == mx::DrawnAxes::First ? shape.begin() : shape.end(), size.begin(),
               size.end());
  in.define(op, shape, op.getDtype());
}

void infer(Inference &in, mx::RandomLikeOp op) {
  Shape shape = in.shape(op.getLike());
  if (!in.checkAxes(op.getShared(), shape.size()))
    return;
  for (int64_t axis : op.getShared())
    shape[mx::wrapAxis(axis, shape.size())] = 1;
  in.checkFloat(op.getLike());
  stretchTo(in, op.getParameters(), shape);
  in.define(op, shape, in.element(op.getLike()));
}

void infer(Inference &in, mx::CategoricalOp op) {
  std::optional<Shape> shape = drawnShape(in, op.getWeights(), op.getSize());
  if (!shape)
    return;
  if (shape->empty() && !op.getNumpy())
    shape->emplace_back(1);
  in.define(op.getPositions(), *shape, Builder(op).getI64Type());
  in.define(op.getLogarithms(), *shape, in.element(op.getWeights()));
  if (op.getDistinct())
    in.require(in.shape(op.getWeights()).back() -
                   nn::product(ArrayRef(*shape).take_back(op.getSize().size())),
               "cannot draw more distinct values than there are");
}

void infer(Inference &in, mx::MultinomialOp op) {
  std::optional<Shape> shape = drawnShape(in, op.getProbabilities(), op.getSize());
  if (!shape)
    return;
  Shape rows = in.shape(op.getProbabilities());
  shape->push_back(rows.pop_back_val());
  stretchTo(in, op.getTrials(), rows);
  in.define(op, *shape, Builder(op).getI64Type());
}

void infer(Inference &in, mx::ShuffleOp op) {
  in.checkRank(op.getInput(), 1, Inference::anyRank);
  in.defineLike(op, op.getInput());
}

void infer(Inference &in, mx::UniqueZipfianOp op) {
  Type integer = Builder(op).getI64Type();
  in.define(op.getSamples(), {op.getShape()[0], op.getShape()[1]}, integer);
  in.define(op.getTries(), {op.getShape()[0]}, integer);
}

void infer(Inference &in, mx::DensityOp op) {
  bool isVector = op.getDistribution() == mx::Distribution::Dirichlet;
  size_t rank = in.commonShape(op.getParameters()).size();
  if (!in.checkRank(op.getParameters().front(), isVector ? 1 : 0, Inference::anyRank) ||
      !in.checkRank(op.getSamples(), rank, rank + 1))
    return;
  in.checkFloat(op.getSamples());
  Shape shape = in.shape(op.getSamples());
  auto expected = Shape(ArrayRef(shape).take_front(rank));
  if (isVector)
    expected.back() = shape.pop_back_val();
  for (Value parameter : op.getParameters())
    in.expectRole(parameter, expected, "parameter");
  in.define(op, shape, in.commonElement(op.getOperands()));
}

} // namespace remx::shapes
