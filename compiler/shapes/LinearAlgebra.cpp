// Shape rules for linear algebra.
#include "compiler/shapes/Rules.h"

#include <cmath>

using namespace mlir;

namespace remx::shapes {
namespace {

struct Matrices {
  Shape batch;
  Expr rows, columns;

  /// The shape of the batch with these axes after it.
  Shape with(ArrayRef<Expr> extents) const {
    Shape shape = batch;
    llvm::append_range(shape, extents);
    return shape;
  }
};

Matrices matricesOf(Inference &in, Value tensor) {
  if (!in.checkRank(tensor, 2, Inference::anyRank))
    return {{}, 1, 1};
  Shape shape = in.shape(tensor);
  for (const Expr &extent : ArrayRef(shape).take_back(2))
    in.require(extent - 1, "the matrices must not be empty");
  return {Shape(ArrayRef(shape).drop_back(2)), shape.end()[-2], shape.back()};
}

/// The lowering sees one extent for the rows and the columns.
Matrices squaresOf(Inference &in, Value tensor) {
  Matrices x = matricesOf(in, tensor);
  std::string message = "needs square matrices, not the shape " + in.describe(tensor);
  x.rows = x.columns = in.equate(x.rows, x.columns, message);
  in.expect(tensor, x.with({x.rows, x.rows}), message);
  return x;
}

Type realElement(Inference &in, ValueRange operands) {
  Builder builder(operands.front().getContext());
  Type result = builder.getF32Type();
  for (Value operand : operands) {
    if (in.element(operand).isF16() || in.element(operand).isBF16())
      in.fail("needs float32 or float64, not a 16-bit float");
    if (!in.element(operand).isF32())
      result = builder.getF64Type();
  }
  return result;
}

/// The side of the triangle that has `count` elements.
Expr sideOfTriangle(Inference &in, const Expr &count) {
  int64_t elements = count.asConstant().value_or(0);
  auto side = int64_t(std::sqrt(2 * double(elements)));
  if (!count.isConstant())
    in.fail("needs a constant extent on the last axis, not " + count.str());
  else if (side * (side + 1) / 2 != elements)
    in.fail(fmt::format("{} elements do not fill a triangle", elements));
  return side;
}

Shape unpackedShape(Inference &in, mx::MatrixPartOp op) {
  if (!in.checkRank(op.getInput(), 1, Inference::anyRank))
    return {};
  Shape shape = in.shape(op.getInput());
  in.require(shape.back() - 1, "the vectors must not be empty");
  if (op.getKind() == mx::MatrixPart::MakeTriangle)
    shape.back() = sideOfTriangle(in, shape.back());
  shape.back() += op.getBelow();
  shape.push_back(Expr(shape.back()));
  return shape;
}

} // namespace

void infer(Inference &in, mx::MatrixPartOp op) {
  using enum mx::MatrixPart;
  Type element = in.element(op.getInput());
  if (op.getBelow() < 0)
    return in.fail("the diagonal must not be above the main one");
  if (op.getKind() == MakeDiagonal || op.getKind() == MakeTriangle)
    return in.define(op, unpackedShape(in, op), element);
  Matrices x = squaresOf(in, op.getInput());
  if (op.getKind() == KeepTriangle)
    return in.define(op, x.with({x.rows, x.rows}), element);
  Expr side = x.rows - op.getBelow();
  in.require(side - 1, "the offset is outside matrices of shape " + in.describe(op.getInput()));
  Expr length = op.getKind() == ExtractDiagonal ? side : nn::floorDiv(side * (side + 1), 2);
  in.define(op, x.with(length), element);
}

void infer(Inference &in, mx::DecomposeOp op) {
  using enum mx::Decomposition;
  bool isSquare = op.getKind() != Qr && op.getKind() != Svd;
  Matrices x = (isSquare ? squaresOf : matricesOf)(in, op.getInput());
  Expr least = nn::min(x.rows, x.columns);
  Shape left = x.with({x.rows, least}), values = x.with(least), right = x.with({least, x.columns});
  SmallVector<Shape> shapes;
  switch (op.getKind()) {
  case Cholesky:
    shapes = {left};
    break;
  case Determinant:
    shapes.assign(2, x.batch.empty() && !op.getNumpy() ? Shape{1} : x.batch);
    break;
  case Eigen:
  case SymmetricEigen:
    shapes = {values, left};
    break;
  case Qr:
    shapes = {left, right};
    break;
  case Svd:
    shapes = {left, values, right};
    break;
  }
  Type element = realElement(in, op.getInput());
  for (auto [result, shape] : llvm::zip(op.getFactors(), shapes))
    in.define(result, shape, element);
}

void infer(Inference &in, mx::SolveOp op) {
  Matrices x = squaresOf(in, op.getMatrix());
  Shape shape = x.with({x.rows, x.rows});
  if (op.getSides()) {
    Shape sides = in.shape(op.getSides());
    if (sides.size() == shape.size())
      shape.back() = sides.back();
    else
      shape.pop_back();
    in.expectRole(op.getSides(), shape, "right-hand side");
  }
  in.define(op, shape, realElement(in, op.getOperands()));
}

void infer(Inference &in, mx::TensorSolveOp op) {
  Shape given = in.shape(op.getMatrix());
  if (!in.checkAxes(op.getLast(), given.size()))
    return;
  Shape moved = llvm::map_to_vector<4>(op.getPermutation(given.size()),
                                       [&](int64_t axis) { return given[axis]; });
  Shape side = op.getSide() ? in.shape(op.getSide()) : Shape();
  ArrayRef<Expr> rows = ArrayRef(moved).take_front(op.countRowAxes(given.size(), side.size()));
  auto shape = Shape(ArrayRef(moved).drop_front(rows.size()));
  in.equate(
      nn::product(rows), nn::product(shape),
      fmt::format("the axes {} and {} do not make a square matrix", nn::str(rows), nn::str(shape)));
  in.require(nn::product(rows) - 1, "the matrix must not be empty");
  if (op.getSide())
    in.equate(nn::product(rows), nn::product(side),
              fmt::format("rows of shape {} do not fit a right-hand side of shape {}",
                          nn::str(rows), nn::str(side)));
  else
    llvm::append_range(shape, rows);
  in.define(op, shape, realElement(in, op.getOperands()));
}

void infer(Inference &in, mx::LeastSquaresOp op) {
  if (!in.checkRank(op.getMatrix(), 2) || !in.checkRank(op.getSides(), 1, 2))
    return;
  Matrices x = matricesOf(in, op.getMatrix());
  Type element = realElement(in, op.getOperands());
  Shape shape = in.shape(op.getSides());
  shape.front() = x.rows;
  in.expectRole(op.getSides(), shape, "right-hand side");
  shape.front() = x.columns;
  in.define(op.getSolution(), shape, element);
  in.define(op.getResiduals(), {in.dataDependentExtent(nn::product(ArrayRef(shape).drop_front()))},
            element);
  in.define(op.getRank(), {}, Builder(op).getI64Type());
  in.define(op.getSingularValues(), {nn::min(x.rows, x.columns)}, element);
}

void infer(Inference &in, mx::MatrixRankOp op) {
  realElement(in, op.getInput());
  Shape shape;
  if (in.shape(op.getInput()).size() >= 2) {
    shape = matricesOf(in, op.getInput()).batch;
    Shape tolerance = op.getTolerance() ? in.shape(op.getTolerance()) : Shape();
    if (tolerance.size() > shape.size())
      shape.insert(shape.begin(), tolerance.size() - shape.size(), 1);
    for (auto [own, other] : llvm::zip(llvm::reverse(shape), llvm::reverse(tolerance)))
      if (own == 1)
        own = other;
    if (op.getTolerance())
      in.stretch(op.getTolerance(), ArrayRef(shape).take_back(tolerance.size()),
                 fmt::format("a tolerance of shape {} does not fit matrices of shape {}",
                             nn::str(tolerance), in.describe(op.getInput())));
  }
  in.define(op, shape, Builder(op).getI64Type());
}

} // namespace remx::shapes
