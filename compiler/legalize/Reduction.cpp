// Lowers the operators that reduce whole axes.
#include "compiler/legalize/Factorization.h"
#include "compiler/legalize/Lowerings.h"

using namespace mlir;

namespace remx::legalize {
namespace {

using mx::ReduceKind;
using Reader = function_ref<Scalar(Indices)>;

/// 1 or 0, in the type of `x`.
Scalar truth(Scalar x) { return (x != 0).to(x.type()); }

/// The first position, in row-major order, of the extreme value or of a NaN.
Scalar findExtreme(Element &e, Combiner combiner, Indices box, Reader read) {
  Scalar extreme = e.reduce(combiner, box, read);
  return e.reduce(Combiner::Min, box, [&](Indices at) {
    Scalar x = read(at);
    Scalar position = e.index(nn::dot(at, nn::rowMajorStrides(box)));
    return select((x == extreme) | isNan(x), position, e.index(nn::product(box)));
  });
}

Scalar reduce(Element &e, ReduceKind kind, Indices box, Reader read, int64_t ddof = 0) {
  auto over = [&](Combiner combiner, function_ref<Scalar(Scalar)> map) {
    return e.reduce(combiner, box, [&](Indices at) { return map(read(at)); });
  };
  using enum ReduceKind;
  switch (kind) {
  case Sum:
    return e.reduce(Combiner::Add, box, read);
  case Mean: {
    Scalar sum = e.reduce(Combiner::Add, box, read);
    return sum / e.number(nn::product(box), sum.type());
  }
  case Prod:
    return e.reduce(Combiner::Mul, box, read);
  case Max:
    return e.reduce(Combiner::Max, box, read);
  case Min:
    return e.reduce(Combiner::Min, box, read);
  case Nansum:
    return over(Combiner::Add, [](Scalar x) { return select(isNan(x), 0, x); });
  case Nanprod:
    return over(Combiner::Mul, [](Scalar x) { return select(isNan(x), 1, x); });
  case Norm1:
    return over(Combiner::Add, abs);
  case Norm2:
    return sqrt(over(Combiner::Add, [](Scalar x) { return x * x; }));
  case Argmax:
    return findExtreme(e, Combiner::Max, box, read);
  case Argmin:
    return findExtreme(e, Combiner::Min, box, read);
  case All:
    return over(Combiner::Min, truth) > 0;
  case Any:
    return over(Combiner::Max, truth) > 0;
  case Variance: {
    Scalar mean = reduce(e, Mean, box, read);
    Scalar sum = over(Combiner::Add, [&](Scalar x) { return (x - mean) * (x - mean); });
    return sum / e.number(nn::product(box) - ddof, sum.type());
  }
  }
  llvm_unreachable("all kinds are covered");
}

Scalar vectorNorm(Element &e, double order, Indices box, Reader read) {
  auto size = [&](Indices at) { return abs(read(at)); };
  if (order == 1 || order == 2)
    return reduce(e, order == 1 ? ReduceKind::Norm1 : ReduceKind::Norm2, box, read);
  if (std::isinf(order))
    return e.reduce(order > 0 ? Combiner::Max : Combiner::Min, box, size);
  Scalar sum = e.reduce(Combiner::Add, box, [&](Indices at) {
    return order == 0 ? truth(read(at)) : power(size(at), order);
  });
  return order == 0 ? sum : power(sum, 1 / order);
}

/// The sum of each matrix's singular values, or by the sign of the order, the largest or smallest.
Value spectralNorm(Builder &b, mx::NormOp op) {
  size_t rank = shapeOf(op.getInput()).size();
  auto order = llvm::to_vector(llvm::seq(int64_t(rank)));
  for (int64_t axis : op.getNormedAxes(rank)) {
    llvm::erase(order, int64_t(mx::wrapAxis(axis, rank)));
    order.push_back(int64_t(mx::wrapAxis(axis, rank)));
  }
  Value values = svd(b, nn::transpose(b, op.getInput(), order)).values;
  Shape batch = shapeOf(values);
  Expr count = batch.pop_back_val();
  Combiner combiner = op.getKind() == mx::NormKind::Nuclear ? Combiner::Add
                      : op.getOrder() > 0                   ? Combiner::Max
                                                            : Combiner::Min;
  Value norms = compute(b, batch, getElementTypeOrSelf(op.getType()), [&](Element &e, Indices at) {
    return e.reduce(combiner, 0, count, [&](const Expr &k) { return e.read(values, join(at, k)); });
  });
  return nn::reshape(b, norms, shapeOf(op.getType()));
}

} // namespace

Value lower(Builder &b, mx::ReduceOp op) {
  mx::ReducedAxes axes(shapeOf(op.getInput()), op.getAxes(), op.getKeepdims(), op.getExclude());
  bool compares = op.givesPositions() || getElementTypeOrSelf(op.getType()).isInteger(1);
  Type working = workingType(compares ? op.getInput().getType() : op.getType());
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    auto read = [&](Indices inner) {
      return e.read(op.getInput(), axes.locate(at, inner)).to(working);
    };
    return reduce(e, op.getKind(), axes.box(), read, op.getDdof());
  });
}

Values lower(Builder &b, mx::AverageOp op) {
  Shape input = shapeOf(op.getInput());
  mx::ReducedAxes axes(input, op.getAxes(), /*keepdims=*/false);
  Value weights = op.getWeights();
  Type working = workingType(op.getMean().getType());
  auto weight = [&](Element &e, Indices at, Indices inner) {
    return e.read(weights,
                  shapeOf(weights).size() == input.size() ? axes.locate(at, inner) : Shape(inner));
  };
  auto total = [&](Element &e, Indices at) {
    if (!weights)
      return e.number(nn::product(axes.box()), working);
    return e.reduce(Combiner::Add, axes.box(), [&](Indices inner) { return weight(e, at, inner); });
  };
  Value mean = compute(b, op.getMean().getType(), [&](Element &e, Indices at) {
    Scalar sum = e.reduce(Combiner::Add, axes.box(), [&](Indices inner) {
      Scalar x = e.read(op.getInput(), axes.locate(at, inner));
      return weights ? x * weight(e, at, inner) : x;
    });
    return sum / total(e, at);
  });
  return {mean, compute(b, op.getTotal().getType(), total)};
}

Value lower(Builder &b, mx::NormOp op) {
  Shape input = shapeOf(op.getInput());
  SmallVector<int64_t> normed = op.getNormedAxes(input.size());
  mx::ReducedAxes axes(input, ArrayRef(normed), op.getKeepdims());
  Shape box = axes.box();
  double order = op.getKind() == mx::NormKind::Frobenius ? 2 : op.getOrder();
  if (op.getKind() == mx::NormKind::Nuclear ||
      (op.getKind() == mx::NormKind::Induced && box.size() == 2 && std::abs(order) == 2))
    return spectralNorm(b, op);
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    auto read = [&](Indices inner) { return e.read(op.getInput(), axes.locate(at, inner)); };
    if (box.size() == 1 || op.getKind() == mx::NormKind::Frobenius)
      return vectorNorm(e, order, box, read);
    // The extreme sum of a column for order 1, and of a row for infinity.
    bool isTransposed =
        mx::wrapAxis(normed[0], input.size()) > mx::wrapAxis(normed[1], input.size());
    size_t summed = std::isinf(order) != isTransposed ? 1 : 0;
    return e.reduce(
        order > 0 ? Combiner::Max : Combiner::Min, 0, box[1 - summed], [&](const Expr &line) {
          return vectorNorm(e, 1, box[summed],
                            [&](Indices inner) { return read(insertAt(line, summed, inner[0])); });
        });
  });
}

} // namespace remx::legalize
