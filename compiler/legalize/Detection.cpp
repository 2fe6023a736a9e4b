// Lowers the operators on boxes that any detector may use.
#include "compiler/legalize/Boxes.h"
#include "compiler/legalize/Lowerings.h"
#include "compiler/legalize/Routine.h"
#include "compiler/legalize/Workspace.h"

using namespace mlir;

namespace remx::legalize {
namespace {

/// In the working type, with one axis for all before the last two.
Value toMatrices(Builder &b, Value tensor) {
  Shape shape = shapeOf(tensor);
  return nn::reshape(b, convert(b, tensor, workingType(tensor.getType())),
                     join(nn::product(Indices(shape).drop_back(2)), Indices(shape).take_back(2)));
}

} // namespace

Value lower(Builder &b, mx::BoxNmsOp op) {
  if (op.getTopk() == 0)
    return op.getInput();
  Type type = workingType(op.getType());
  Value rows = toMatrices(b, op.getInput());
  Shape shape = shapeOf(rows);
  Expr topk = atMost(shape[1], op.getTopk());
  ResultRange results =
      call(b, {.name = nameFor("box_nms", type),
               .operands = {rows},
               .results = {rows.getType(), rankingSpace(shape[0], shape[1], topk, type),
                           suppressionSpace(shape[0], topk, type)},
               .numbers = {op.getThreshold(), op.getValidScore(), topk, op.getBoxColumn(),
                           op.getScoreColumn(), op.getClassColumn(), op.getBackground(),
                           op.getAcrossClasses(), op.getFromCenter(), op.getToCenter()},
               .items = shape[0],
               .cycles = shape[0] * (4 * shape[1] + 100 * topk)});
  return restore(b, results[0], op.getType());
}

Value lower(Builder &b, mx::BoxIouOp op) {
  size_t split = shapeOf(op.getLhs()).size() - 1;
  // With the corners in planes, vectors of boxes are contiguous.
  auto inPlanes = [&](Value boxes) {
    Shape shape = shapeOf(boxes);
    Value planes = nn::gather(b, boxes, join(Expr(4), Indices(shape).drop_back()),
                              [](Indices at) { return join(at.drop_front(), at.front()); });
    planes.getDefiningOp<nn::ComputeOp>().setOrder(llvm::to_vector(llvm::seq(std::ssize(shape))));
    return nn::gather(b, planes, shape, [](Indices at) { return join(at.back(), at.drop_back()); });
  };
  Value rhs = inPlanes(op.getRhs());
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar common = 1;
    Scalar lhsArea = 1;
    Scalar rhsArea = 1;
    for (int64_t axis : {0, 1}) {
      Interval x = Interval::read(e, op.getLhs(), at.take_front(split), axis, op.getCenter());
      Interval y = Interval::read(e, rhs, at.drop_front(split), axis, op.getCenter());
      Scalar shared = select(x.high < y.high, x.high, y.high);
      shared = shared - select(x.low > y.low, x.low, y.low);
      common = common * select(shared > 0, shared, 0);
      lhsArea = lhsArea * x.length;
      rhsArea = rhsArea * y.length;
    }
    return select(common <= 0, 0, common / (lhsArea + rhsArea - common));
  });
}

Value lower(Builder &b, mx::BoxDecodeOp op) {
  Shape shape = shapeOf(op.getType());
  SmallVector<double, 4> scales = op.getScales();
  auto formula = [&](Element &e, Indices at, const Expr &half, const Expr &axis) {
    Interval anchor = Interval::read(e, op.getAnchors(), {0, at[1]}, axis, op.getCenter());
    auto offset = [&](int64_t first) {
      Scalar raw = e.read(op.getOffsets(), join(at, axis + first));
      return raw *
             e.choose(axis, 2, [&](size_t k) { return e.constant(scales[first + k], raw.type()); });
    };
    Scalar center = offset(0) * anchor.length + anchor.center;
    Scalar growth = offset(2);
    if (op.getLimit() > 0)
      growth = select(growth < op.getLimit(), growth, op.getLimit());
    return endOf(e, half, center, exp(growth) * anchor.length);
  };
  return computeBoxes(b, Indices(shape).drop_back(), getElementTypeOrSelf(op.getType()), formula);
}

Values lower(Builder &b, mx::BoxEncodeOp op) {
  Type element = getElementTypeOrSelf(op.getAnchors());
  auto offsets = [&](Element &e, Indices at, const Expr &half, const Expr &axis) {
    Scalar match = e.read(op.getMatches(), at).to(b.getI64Type());
    match = clamp(match, 0, e.index(shapeOf(op.getReferences())[1] - 1));
    Interval anchor = Interval::read(e, op.getAnchors(), at, axis);
    Interval target = Interval::read(e, op.getReferences(), {at[0], Expr::operand(0)}, axis,
                                     /*isCenter=*/false, /*firstColumn=*/0, match);
    Scalar offset = offsetBetween(e, half, anchor, target);
    offset = offset - e.read(op.getMeans(), 2 * half + axis);
    offset = offset / e.read(op.getDeviations(), 2 * half + axis);
    return select(e.read(op.getSamples(), at) > 0.5, offset, 0);
  };
  return {computeBoxes(b, shapeOf(op.getSamples()), element, offsets),
          compute(b, op.getMask().getType(), [&](Element &e, Indices at) {
            return e.read(op.getSamples(), at.drop_back()) > 0.5;
          })};
}

Values lower(Builder &b, mx::MatchingOp op) {
  Type type = workingType(op.getScores().getType());
  Value scores = toMatrices(b, op.getScores());
  Shape shape = shapeOf(scores);
  Expr pairs = shape[1] * shape[2];
  // MXNet stops only once it has exceeded `topk`.
  Expr most = op.getTopk() > 0 ? op.getTopk() + 1 : pairs;
  ResultRange results = call(b, {.name = nameFor("bipartite_matching", type),
                                 .operands = {scores},
                                 .results = {nn::tensorType({shape[0], shape[1]}, b.getI64Type()),
                                             nn::tensorType({shape[0], shape[2]}, b.getI64Type()),
                                             rankingSpace(shape[0], pairs, pairs, type)},
                                 .numbers = {op.getThreshold(), op.getAscending(), most},
                                 .items = shape[0],
                                 .cycles = 30 * shape[0] * pairs});
  return {restore(b, results[0], op.getColumnOfRow().getType()),
          restore(b, results[1], op.getRowOfColumn().getType())};
}

} // namespace remx::legalize
