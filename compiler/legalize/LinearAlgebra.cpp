// Lowers linear algebra.
#include "compiler/legalize/Factorization.h"
#include "compiler/legalize/Lowerings.h"
#include "compiler/legalize/Routine.h"

#include <limits>

using namespace mlir;

namespace remx::legalize {
namespace {

Value identities(Builder &b, Indices shape, Type element) {
  return compute(b, shape, element, [](Element &e, Indices at) {
    return e.index(at.back()) == e.index(at.end()[-2]);
  });
}

/// Reverses `count` axes, from that of the rows on.
Value reverseFromRows(Builder &b, Value matrices, size_t count) {
  Shape shape = shapeOf(matrices);
  return nn::gather(b, matrices, shape, [&](Indices at) {
    Shape source(at);
    for (size_t axis : llvm::seq(shape.size() - 2, shape.size() - 2 + count))
      source[axis] = shape[axis] - 1 - at[axis];
    return source;
  });
}

Values determinant(Builder &b, Value matrices, Type element) {
  Value factors = pivots(b, matrices, element);
  Shape shape = shapeOf(factors);
  auto combine = [&](Combiner combiner, function_ref<Scalar(Scalar)> term) {
    return compute(b, Indices(shape).drop_back(), element, [&](Element &e, Indices at) {
      return e.reduce(combiner, 0, shape.back(),
                      [&](const Expr &k) { return term(e.read(factors, join(at, k))); });
    });
  };
  return {
      combine(Combiner::Mul, [&](Scalar x) { return (x > 0).to(element) - (x < 0).to(element); }),
      combine(Combiner::Add, [](Scalar x) { return log(abs(x)); })};
}

Values decompose(Builder &b, mx::DecomposeOp op) {
  using enum mx::Decomposition;
  Type element = getElementTypeOrSelf(op.getResult(0));
  switch (op.getKind()) {
  case Cholesky:
    return {cholesky(b, op.getInput(), element)};
  case Determinant:
    return determinant(b, op.getInput(), element);
  case Eigen:
  case SymmetricEigen: {
    auto [values, vectors] =
        eigen(b, op.getInput(), op.getKind() == SymmetricEigen, !op.getResult(1).use_empty());
    return {values, vectors};
  }
  case Qr: {
    auto [basis, triangle] = qr(b, op.getInput(), element);
    return {basis, triangle};
  }
  case Svd: {
    auto [left, values, right] = svd(b, op.getInput());
    return {left, values, right};
  }
  }
  llvm_unreachable("all kinds are covered");
}

double epsilonOf(Value tensor) {
  return getElementTypeOrSelf(tensor).isF32() ? std::numeric_limits<float>::epsilon()
                                              : std::numeric_limits<double>::epsilon();
}

/// The share of the largest singular value that rounding alone can account for.
Scalar defaultCutoff(Element &e, Value matrices) {
  Shape shape = shapeOf(matrices);
  return e.number(nn::max(shape.back(), shape.end()[-2]), Float64Type::get(matrices.getContext())) *
         epsilonOf(matrices);
}

Scalar countAbove(Element &e, Value values, Indices at, Scalar bound) {
  return e.reduce(Combiner::Add, 0, shapeOf(values).back(), [&](const Expr &k) {
    Scalar isAbove = e.readBroadcast(values, join(at, k)) > bound;
    return isAbove.to(IntegerType::get(values.getContext(), 64));
  });
}

} // namespace

Value lower(Builder &b, mx::MatrixPartOp op) {
  using enum mx::MatrixPart;
  Value input = op.getInput();
  int64_t below = op.getBelow();
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    auto triangle = [](Scalar side) { return (side * (side + 1)) >> 1; };
    if (op.getKind() == ExtractDiagonal)
      return e.read(input, join(at.drop_back(), {at.back() + below, at.back()}));
    if (op.getKind() == ExtractTriangle) {
      Scalar position = e.index(at.back());
      Scalar row = ((sqrt(8 * position.to(b.getF64Type()) + 1) - 1) * 0.5).to(position.type());
      return e.read(input, join(at.drop_back(), {Expr::operand(0) + below, Expr::operand(1)}),
                    {row, position - triangle(row)});
    }
    Scalar row = e.index(at.end()[-2] - below), column = e.index(at.back());
    if (op.getKind() == KeepTriangle)
      return select(column <= row, e.read(input, at), 0);
    bool isDiagonal = op.getKind() == MakeDiagonal;
    Scalar inside = isDiagonal ? column == row : column <= row;
    Scalar position = isDiagonal ? max(row, 0) : select(inside, triangle(row) + column, 0);
    return select(inside, e.read(input, join(at.drop_back(2), Expr::operand(0)), position), 0);
  });
}

Values lower(Builder &b, mx::DecomposeOp op) {
  Values values = decompose(b, op);
  for (auto [value, type] : llvm::zip_equal(values, op.getResultTypes()))
    value = restore(b, value, type);
  return values;
}

Value lower(Builder &b, mx::SolveOp op) {
  Type element = getElementTypeOrSelf(op.getType());
  Value matrices = op.getMatrix();
  Shape shape = shapeOf(matrices);
  Value sides = op.getSides() ? op.getSides() : identities(b, shape, element);
  if (shapeOf(sides).size() < shape.size())
    sides = nn::reshape(b, sides, join(shapeOf(sides), Expr(1)));
  if (!op.getTransposed())
    return restore(b, solve(b, matrices, sides, op.getLower(), element), op.getType());
  // An upper triangle is a lower one whose unknowns and equations are both taken backwards.
  Value backwards = solve(b, reverseFromRows(b, transposeMatrices(b, matrices), 2),
                          reverseFromRows(b, sides, 1), op.getLower(), element);
  return restore(b, reverseFromRows(b, backwards, 1), op.getType());
}

Value lower(Builder &b, mx::TensorSolveOp op) {
  Type element = getElementTypeOrSelf(op.getType());
  size_t rank = shapeOf(op.getMatrix()).size();
  Value moved = nn::transpose(b, op.getMatrix(), op.getPermutation(rank));
  size_t rowAxes = op.countRowAxes(rank, op.getSide() ? shapeOf(op.getSide()).size() : 0);
  Expr size = nn::product(Indices(shapeOf(moved)).take_front(rowAxes));
  Value sides =
      op.getSide() ? nn::reshape(b, op.getSide(), {size, 1}) : identities(b, {size, size}, element);
  Value solution = solve(b, nn::reshape(b, moved, {size, size}), sides, /*isLower=*/false, element);
  return restore(b, solution, op.getType());
}

Values lower(Builder &b, mx::LeastSquaresOp op) {
  Type real = b.getF64Type();
  Shape shape = shapeOf(op.getMatrix());
  Expr rows = shape[0], columns = shape[1], least = nn::min(rows, columns);
  Expr count = nn::product(Indices(shapeOf(op.getSides())).drop_front());
  Value sides = convert(b, nn::reshape(b, op.getSides(), {rows, count}), real);
  Svd parts = svd(b, op.getMatrix());

  Value rank = compute(b, Shape(), b.getI64Type(), [&](Element &e, Indices) {
    double given = op.getCutoff() ? op.getCutoff()->convertToDouble() : 0;
    // LAPACK takes a cutoff outside (0, 1) for its own epsilon.
    Scalar cutoff = !op.getCutoff()          ? defaultCutoff(e, op.getMatrix())
                    : given > 0 && given < 1 ? Scalar(given)
                                             : Scalar(epsilonOf(op.getSolution()) / 2);
    return countAbove(e, parts.values, {}, e.read(parts.values, Expr(0)) * cutoff);
  });
  Value weights = compute(b, {least, count}, real, [&](Element &e, Indices at) {
    Scalar along = e.reduce(Combiner::Add, 0, rows, [&](const Expr &k) {
      return e.read(parts.left, {k, at[0]}) * e.read(sides, {k, at[1]});
    });
    return select(e.index(at[0]) < e.read(rank, {}), along / e.read(parts.values, at[0]), 0);
  });
  Value solution = compute(b, {columns, count}, real, [&](Element &e, Indices at) {
    return e.reduce(Combiner::Add, 0, least, [&](const Expr &k) {
      return e.read(parts.right, {k, at[0]}) * e.read(weights, {k, at[1]});
    });
  });

  measure(b, shapeOf(op.getResiduals())[0],
          compute(b, Expr(1), b.getI64Type(), [&](Element &e, Indices) {
            Scalar isFull = e.read(rank, {}) == e.index(columns);
            return select(isFull & (e.index(rows - columns) > 0), e.index(count), 0);
          }));
  Value residuals = compute(b, op.getResiduals().getType(), [&](Element &e, Indices at) {
    return e.reduce(Combiner::Add, 0, rows, [&](const Expr &row) {
      Scalar fitted = e.reduce(Combiner::Add, 0, columns, [&](const Expr &k) {
        return e.read(op.getMatrix(), {row, k}).to(real) * e.read(solution, {k, at[0]});
      });
      Scalar error = e.read(sides, {row, at[0]}) - fitted;
      return error * error;
    });
  });
  return {restore(b, solution, op.getSolution().getType()), residuals, rank,
          restore(b, parts.values, op.getSingularValues().getType())};
}

Value lower(Builder &b, mx::MatrixRankOp op) {
  Shape shape = shapeOf(op.getInput());
  // MXNet gives a vector the rank 1 only if none of its elements is zero.
  if (shape.size() < 2)
    return compute(b, op.getType(), [&](Element &e, Indices) {
      return e.reduce(Combiner::Min, shape, [&](Indices at) {
        return (abs(e.read(op.getInput(), at)) > 0).to(b.getI64Type());
      });
    });
  Value values = svd(b, op.getInput()).values;
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    return countAbove(e, values, at,
                      op.getTolerance()
                          ? e.readBroadcast(op.getTolerance(), at).to(b.getF64Type())
                          : e.read(values, join(at, Expr(0))) * defaultCutoff(e, op.getInput()));
  });
}

} // namespace remx::legalize
