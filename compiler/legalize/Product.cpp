// Lowers matrix products.
#include "compiler/legalize/Lowerings.h"
#include "compiler/legalize/Routine.h"
#include "dialects/mx/Contraction.h"
#include "dialects/nn/Hints.h"

#include <map>

using namespace mlir;

namespace remx::legalize {

/// `multiply` in f64, without a bias.
static Value multiplyByRoutine(Builder &b, Value lhs, Value rhs) {
  constexpr int64_t blockRows = 96, blockColumns = 32;
  Shape left = shapeOf(lhs);
  Shape right = shapeOf(rhs);
  Expr batch = nn::product(Indices(right).drop_back(2));
  Expr rows = right.size() == 2 ? nn::product(Indices(left).drop_back()) : left[left.size() - 2];
  const Expr &depth = left.back();
  const Expr &columns = right.back();
  Value stacked = nn::reshape(b, convert(b, lhs, b.getF64Type()), {batch, rows, depth});
  Value factors = nn::reshape(b, convert(b, rhs, b.getF64Type()), {batch, depth, columns});
  Value product =
      call(b, {.name = "multiply_f64",
               .operands = {stacked, factors},
               .results = {nn::tensorType({batch, rows, columns}, b.getF64Type())},
               .numbers = {blockRows, blockColumns},
               .items = batch * nn::ceilDiv(rows, blockRows) * nn::ceilDiv(columns, blockColumns),
               .cycles = nn::floorDiv(batch * rows * columns * depth, 8)})[0];
  return nn::reshape(b, product, replaceAt(left, left.size() - 1, columns));
}

Value multiply(Builder &b, Value lhs, Value rhs, Value bias, Type element) {
  Shape left = shapeOf(lhs);
  Shape right = shapeOf(rhs);
  Shape shape = replaceAt(left, left.size() - 1, right.back());
  Type working = workingType(element);
  if (working.isF32() && left.back() != 0) {
    lhs = convert(b, lhs, working);
    rhs = convert(b, rhs, working);
    Value product =
        b.create<nn::MatmulOp>(nn::tensorType(shape, working), lhs, rhs, convert(b, bias, working));
    return convert(b, product, element);
  }
  // With fewer rows or columns, the routine's tile would be mostly empty.
  nn::Hints typical(b.getBlock()->getParentOp());
  if (working.isF64() && typical(left[left.size() - 2]) >= 4 && typical(right.back()) >= 4) {
    Value product = multiplyByRoutine(b, lhs, rhs);
    return !bias ? product : compute(b, shape, element, [&](Element &e, Indices at) {
      Scalar sum = e.read(product, at);
      return sum + e.read(bias, at.back()).to(working);
    });
  }
  return compute(b, shape, element, [&](Element &e, Indices at) {
    Scalar sum = e.reduce(Combiner::Add, 0, left.back(), [&](const Expr &k) {
      Scalar x = e.read(lhs, replaceAt(at, at.size() - 1, k));
      return x *
             e.read(rhs, replaceAt(at.take_back(right.size()), right.size() - 2, k)).to(working);
    });
    return bias ? sum + e.read(bias, at.back()).to(working) : sum;
  });
}

namespace {

/// Moves one axis of `tensor` to position `to`.
Value moveAxis(Builder &b, Value tensor, size_t from, size_t to) {
  if (from == to)
    return tensor;
  auto axes = llvm::to_vector(llvm::seq(std::ssize(shapeOf(tensor))));
  axes.erase(axes.begin() + from);
  axes.insert(axes.begin() + to, int64_t(from));
  return nn::transpose(b, tensor, axes);
}

/// `tensor` as a matrix whose rows are its first `rowAxes` axes.
Value asMatrix(Builder &b, Value tensor, size_t rowAxes) {
  Shape shape = shapeOf(tensor);
  return nn::reshape(b, tensor,
                     {nn::product(Indices(shape).take_front(rowAxes)),
                      nn::product(Indices(shape).drop_front(rowAxes))});
}

Value dot(Builder &b, auto op) {
  size_t lhsRank = shapeOf(op.getLhs()).size();
  size_t rhsRank = shapeOf(op.getRhs()).size();
  Value lhs =
      asMatrix(b, moveAxis(b, op.getLhs(), op.getLhsAxis(lhsRank), lhsRank - 1), lhsRank - 1);
  Value rhs = asMatrix(b, moveAxis(b, op.getRhs(), op.getRhsAxis(rhsRank), 0), 1);
  return nn::reshape(b, multiply(b, lhs, rhs, nullptr, getElementTypeOrSelf(op.getType())),
                     shapeOf(op.getType()));
}

/// Multiplies labelled tensors two at a time, by a matmul wherever a pair has the form of one.
class Contractor {
public:
  Contractor(Builder &b, mx::ContractOp op) : b(b), type(op.getType()) {
    auto rankOf = [](Value factor) { return shapeOf(factor).size(); };
    mx::Contraction labels = *mx::labelAxes(op, llvm::map_to_vector(op.getFactors(), rankOf));
    result = labels.result;
    steps = mx::planSteps(labels);
    for (auto [tensor, own] : llvm::zip(op.getFactors(), labels.factors)) {
      Factor &factor = factors.emplace_back(Factor{tensor, {}});
      // An axis of extent 1 merges no labels, so it is read at 0.
      for (auto [label, extent] : llvm::zip(own, shapeOf(tensor))) {
        factor.axes.push_back(extent == 1 ? Labels() : Labels{label});
        if (Expr &known = extents.try_emplace(label, 1).first->second; known == 1)
          known = extent;
      }
    }
  }

  Value run() {
    Factor product = factors.front();
    for (const mx::Step &step : steps)
      product = combine(product, factors[step.factor], step.kept, &step == &steps.back());
    return sum(product, result, type).tensor;
  }

private:
  using Labels = mx::Labels;
  using Position = std::map<unsigned, Expr>;

  struct Factor {
    Value tensor;
    /// The labels that each axis merges.
    SmallVector<Labels> axes;

    bool has(unsigned label) const { return occursIn(axes, label); }
  };

  static bool occursIn(ArrayRef<Labels> axes, unsigned label) {
    return llvm::any_of(axes, [&](const Labels &own) { return llvm::is_contained(own, label); });
  }

  static Labels labelsOf(ArrayRef<Factor> terms) {
    Labels labels;
    for (const Factor &factor : terms)
      for (const Labels &axis : factor.axes)
        for (unsigned label : axis)
          if (!llvm::is_contained(labels, label))
            labels.push_back(label);
    return labels;
  }

  Shape extentsOf(const Labels &labels) const {
    return llvm::map_to_vector<4>(labels, [&](unsigned label) { return extents.at(label); });
  }

  Type typeOf(ArrayRef<Labels> axes) const {
    auto merge = [&](const Labels &labels) { return nn::product(extentsOf(labels)); };
    return nn::tensorType(llvm::map_to_vector(axes, merge), workingType(type));
  }

  Scalar read(Element &e, const Factor &factor, const Position &position) const {
    return e.read(factor.tensor, llvm::map_to_vector(factor.axes, [&](const Labels &labels) {
                    Expr index;
                    for (unsigned label : labels)
                      index = index * extents.at(label) + position.at(label);
                    return index;
                  }));
  }

  /// The product of `terms`, summed over the labels that `axes` lack.
  Factor sum(ArrayRef<Factor> terms, ArrayRef<Labels> axes, Type tensor = {}) const {
    Labels summed = labelsOf(terms);
    llvm::erase_if(summed, [&](unsigned label) { return occursIn(axes, label); });
    Value sums = compute(b, tensor ? tensor : typeOf(axes), [&](Element &e, Indices at) {
      Position position;
      auto place = [&](const Labels &labels, Indices indices) {
        for (auto [label, index] : llvm::zip(labels, indices))
          position[label] = index;
      };
      for (auto [labels, index] : llvm::zip(axes, at))
        place(labels, nn::delinearize(index, extentsOf(labels)));
      return e.reduce(Combiner::Add, extentsOf(summed), [&](Indices inner) {
        place(summed, inner);
        Scalar product = read(e, terms.front(), position);
        for (const Factor &factor : terms.drop_front())
          product = product * read(e, factor, position);
        return product;
      });
    });
    return {sums, llvm::to_vector(axes)};
  }

  Factor combine(const Factor &lhs, const Factor &rhs, const Labels &kept, bool isLast) const {
    SmallVector<Labels> batch;
    Labels rows;
    Labels columns;
    Labels depth;
    for (unsigned label : labelsOf({lhs, rhs})) {
      bool isNeeded = llvm::is_contained(kept, label);
      if (lhs.has(label) && rhs.has(label))
        (isNeeded ? batch.emplace_back() : depth).push_back(label);
      else if (isNeeded)
        (lhs.has(label) ? rows : columns).push_back(label);
    }
    auto matrices = [&](const Labels &first, const Labels &second) {
      SmallVector<Labels> axes = batch;
      axes.append({first, second});
      return axes;
    };
    if (rows.empty() || columns.empty() || depth.empty())
      return sum({lhs, rhs}, isLast ? result : matrices(rows, columns));
    Value left = sum(lhs, matrices(rows, depth)).tensor;
    Value right = sum(rhs, matrices(depth, columns)).tensor;
    return {multiply(b, left, right, nullptr, workingType(type)), matrices(rows, columns)};
  }

  Builder &b;
  Type type;
  SmallVector<Labels> result;
  SmallVector<Factor> factors;
  SmallVector<mx::Step> steps;
  std::map<unsigned, Expr> extents;
};

} // namespace

Value lower(Builder &b, mx::FullyConnectedOp op) {
  Value input = op.getInput();
  if (op.getFlatten() || shapeOf(input).size() == 1)
    input = asMatrix(b, input, op.getFlatten() ? 1 : 0);
  Value weights = nn::transpose(b, op.getWeight(), {1, 0});
  Type element = getElementTypeOrSelf(op.getType());
  Shape sums = replaceAt(shapeOf(input), shapeOf(input).size() - 1, op.getUnits());
  Value product = op.getInteger() && shapeOf(input).back() != 0
                      ? b.create<nn::MatmulOp>(nn::tensorType(sums, element), input, weights,
                                               convert(b, op.getBias(), element))
                      : multiply(b, input, weights, op.getBias(), element);
  return nn::reshape(b, product, shapeOf(op.getType()));
}

Value lower(Builder &b, mx::DotOp op) {
  if (!shapeOf(op.getLhs()).empty() && !shapeOf(op.getRhs()).empty())
    return dot(b, op);
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    return e.readBroadcast(op.getLhs(), at) * e.readBroadcast(op.getRhs(), at);
  });
}

Value lower(Builder &b, mx::BatchDotOp op) {
  if (shapeOf(op.getLhs()).size() == 1 || shapeOf(op.getRhs()).size() == 1)
    return dot(b, op);
  Shape result = shapeOf(op.getType());
  auto prepare = [&](Value operand, bool transposed, bool mayBeShared) {
    size_t rank = shapeOf(operand).size();
    if (transposed)
      operand = moveAxis(b, operand, rank - 1, rank - 2);
    Shape own = shapeOf(operand);
    Shape batched = join(Indices(result).drop_back(2), Indices(own).take_back(2));
    if (own == batched || (mayBeShared && rank == 2))
      return operand;
    return nn::gather(b, operand, batched, [&](Indices at) { return broadcastIndices(own, at); });
  };
  Value lhs = prepare(op.getLhs(), op.getTransposeA(), /*mayBeShared=*/false);
  Value rhs = prepare(op.getRhs(), op.getTransposeB(), /*mayBeShared=*/true);
  return multiply(b, lhs, rhs, nullptr, getElementTypeOrSelf(op.getType()));
}

Value lower(Builder &b, mx::ContractOp op) { return Contractor(b, op).run(); }

Value lower(Builder &b, mx::CrossOp op) {
  bool isPlanar = shapeOf(op.getLhs()).back() == 2 && shapeOf(op.getRhs()).back() == 2;
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    size_t axis = mx::wrapAxis(op.getAxis(), at.size());
    Shape others = isPlanar ? Shape(at) : eraseAt(at, axis);
    auto term = [&](int64_t left, int64_t right) {
      if (shapeOf(op.getLhs()).back() == left || shapeOf(op.getRhs()).back() == right)
        return e.constant(0, getElementTypeOrSelf(op.getType()));
      Scalar x = e.readBroadcast(op.getLhs(), join(others, Expr(left)));
      return x * e.readBroadcast(op.getRhs(), join(others, Expr(right)));
    };
    auto component = [&](size_t k) {
      auto next = int64_t((k + 1) % 3);
      Scalar forwards = term(next, (next + 1) % 3);
      return forwards - term((next + 1) % 3, next);
    };
    return isPlanar ? component(2) : e.choose(at[axis], 3, component);
  });
}

Value lower(Builder &b, mx::PolyvalOp op) {
  constexpr int64_t mostUnrolled = 64;
  Expr count = shapeOf(op.getCoefficients())[0];
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar x = e.read(op.getInput(), at);
    if (int64_t fixed = count.asConstant().value_or(0); fixed > 0 && fixed <= mostUnrolled) {
      Scalar value = e.read(op.getCoefficients(), Expr(0));
      for (int64_t k = 1; k < fixed; ++k)
        value = value * x + e.read(op.getCoefficients(), Expr(k));
      return value;
    }
    // A reduction cannot carry Horner's value from step to step.
    return e.reduce(Combiner::Add, 0, count, [&](const Expr &k) {
      Scalar raised = e.reduce(Combiner::Mul, 0, count - 1 - k,
                               [&](const Expr &) { return e.read(op.getInput(), at); });
      return raised * e.read(op.getCoefficients(), k);
    });
  });
}

} // namespace remx::legalize
