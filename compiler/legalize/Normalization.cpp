// Lowers normalisations and softmax.
#include "compiler/Device.h"
#include "compiler/legalize/Lowerings.h"

using namespace mlir;

namespace remx::legalize {
namespace {

using Reader = function_ref<Scalar(Indices)>;

/// The mean of `value` over a box.
Scalar mean(Element &e, Indices extents, Reader value) {
  Scalar sum = e.reduce(Combiner::Add, extents, value);
  return sum / e.number(nn::product(extents), sum.type());
}

/// 1 / sqrt(variance + eps) over a box. Centring first keeps it accurate when the mean is large.
Scalar inverseDeviation(Element &e, Indices extents, Reader value, Scalar centre, double eps) {
  Scalar variance = mean(e, extents, [&](Indices at) {
    Scalar centred = value(at) - centre;
    return centred * centred;
  });
  return 1 / sqrt(variance + eps);
}

template <typename Op>
Scalar applyAffine(Element &e, Op op, Scalar x, const Expr &entry) {
  Scalar scaled = x * e.read(op.getGamma(), entry).to(x.type());
  return scaled + e.read(op.getBeta(), entry).to(x.type());
}

/// `at` with `part` in place of as many indices from `axis` on.
Shape splice(Indices at, size_t axis, Indices part) {
  return join(join(at.take_front(axis), part), at.drop_front(axis + part.size()));
}

} // namespace

Value lower(Builder &b, mx::BatchNormOp op) {
  size_t axis = mx::wrapAxis(op.getAxis(), shapeOf(op.getInput()).size());
  Type working = workingType(op.getType());
  Shape channels = shapeOf(op.getBeta());
  Value scale = compute(b, channels, working, [&](Element &e, Indices at) {
    Scalar inverse = 1 / sqrt(e.read(op.getVariance(), at).to(working) + op.getEps());
    return op.getFixGamma() ? inverse : e.read(op.getGamma(), at).to(working) * inverse;
  });
  Value shift = compute(b, channels, working, [&](Element &e, Indices at) {
    Scalar beta = e.read(op.getBeta(), at).to(working);
    return beta - e.read(op.getMean(), at).to(working) * e.read(scale, at);
  });
  if (working.isF64())
    return compute(b, op.getType(), [&](Element &e, Indices at) {
      Scalar scaled = e.read(op.getInput(), at) * e.read(scale, at[axis]);
      return scaled + e.read(shift, at[axis]);
    });
  Value input = convert(b, op.getInput(), working);
  Value result = b.create<nn::ScaleShiftOp>(input.getType(), input, scale, shift, axis);
  return convert(b, result, getElementTypeOrSelf(op.getType()));
}

Value lower(Builder &b, mx::LayerNormOp op) {
  Shape shape = shapeOf(op.getInput());
  size_t axis = mx::wrapAxis(op.getAxis(), shape.size());
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    auto along = [&](Indices position) {
      return e.read(op.getInput(), splice(at, axis, position));
    };
    Scalar centre = mean(e, shape[axis], along);
    Scalar inverse = inverseDeviation(e, shape[axis], along, centre, op.getEps());
    return applyAffine(e, op, (along(at[axis]) - centre) * inverse, at[axis]);
  });
}

Value lower(Builder &b, mx::GroupNormOp op) {
  Shape shape = shapeOf(op.getInput());
  Expr groups = op.getGroups() ? Expr(*op.getGroups()) : shape[1];
  Expr depth = op.getGroups() ? nn::floorDiv(shape[1], groups) : 1;
  Shape box = join(depth, Indices(shape).drop_front(2));

  // The statistics are tensors of their own, because no loop order visits a group in one piece.
  auto statistic = [&](function_ref<Scalar(Element &, Indices, Reader)> formula) {
    return compute(b, {shape[0], groups}, workingType(op.getType()), [&](Element &e, Indices at) {
      return formula(e, at, [&](Indices inner) {
        return e.read(op.getInput(), join({at[0], at[1] * depth + inner[0]}, inner.drop_front()));
      });
    });
  };
  Value centres = statistic([&](Element &e, Indices, Reader value) { return mean(e, box, value); });
  Value inverses = statistic([&](Element &e, Indices at, Reader value) {
    return inverseDeviation(e, box, value, e.read(centres, at), op.getEps());
  });

  bool isPerGroup = shapeOf(op.getGamma())[0] == groups;
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Shape group{at[0], nn::floorDiv(at[1], depth)};
    Scalar centred = e.read(op.getInput(), at) - e.read(centres, group);
    return applyAffine(e, op, centred * e.read(inverses, group), isPerGroup ? group[1] : at[1]);
  });
}

Value lower(Builder &b, mx::L2NormalizeOp op) {
  Shape shape = shapeOf(op.getInput());
  size_t axis = op.getMode() == mx::L2Mode::Spatial ? 2 : 1;
  Indices box =
      Indices(shape).slice(axis, op.getMode() == mx::L2Mode::Channel ? 1 : shape.size() - axis);
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar squares = e.reduce(Combiner::Add, box, [&](Indices position) {
      Scalar x = e.read(op.getInput(), splice(at, axis, position));
      return x * x;
    });
    Scalar norm = sqrt(squares + op.getEps());
    return e.read(op.getInput(), at) / norm;
  });
}

Value lower(Builder &b, mx::LrnOp op) {
  Expr channels = shapeOf(op.getInput())[1];
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Expr origin = at[1] - op.getSize() / 2;
    Scalar squares = e.reduce(Combiner::Add, nn::max(-origin, 0),
                              nn::min(channels - origin, op.getSize()), [&](const Expr &offset) {
                                Scalar x = e.read(op.getInput(), replaceAt(at, 1, origin + offset));
                                return x * x;
                              });
    Scalar factor =
        power(op.getKnorm() + op.getAlpha() / double(op.getSize()) * squares, -op.getBeta());
    return e.read(op.getInput(), at) * factor;
  });
}

Value lower(Builder &b, mx::SoftmaxOp op) {
  Shape shape = shapeOf(op.getInput());
  size_t axis = mx::wrapAxis(op.getAxis(), shape.size());
  Indices box = Indices(shape).slice(axis, op.getOnward() ? shape.size() - axis : 1);
  double temperature = op.getTemperature();
  auto masked = [&](Element &e, Indices at, Scalar value, double otherwise) {
    if (!op.getLengths())
      return value;
    Scalar length = e.read(op.getLengths(), at.size() == 1 ? Shape{0} : eraseAt(at, axis));
    return select(e.index(at[axis]) < length.to(b.getI64Type()), value, otherwise);
  };
  auto overRow = [&](Element &e, Indices at, Combiner combiner,
                     function_ref<Scalar(Indices)> term) {
    return e.reduce(combiner, box,
                    [&](Indices position) { return term(splice(at, axis, position)); });
  };
  auto logit = [&](Element &e, Indices at) {
    Scalar x = e.read(op.getInput(), at);
    return temperature < 0 ? -x : x;
  };
  auto largestIn = [&](Element &e, Indices at) {
    // A NaN reaches the whole row through the sum, so the cheaper maximum serves.
    return overRow(e, at, Combiner::MaxNumber,
                   [&](Indices x) { return masked(e, x, logit(e, x), -HUGE_VAL); });
  };
  auto shifted = [&](Element &e, Indices at, Scalar largest) {
    Scalar x = logit(e, at) - largest;
    return std::abs(temperature) == 1 ? x : x / std::abs(temperature);
  };

  // On a GPU, computing the exponentials twice costs less than storing them.
  if (op.getLog() || targetsCuda(op))
    return compute(b, op.getType(), [&](Element &e, Indices at) {
      Scalar largest = largestIn(e, at);
      Scalar total = overRow(e, at, Combiner::Add, [&](Indices x) {
        return masked(e, x, exp(shifted(e, x, largest)), 0);
      });
      Scalar x = shifted(e, at, largest);
      return masked(e, at, op.getLog() ? x - log(total) : exp(x) * (1 / total), 0);
    });

  Type working =
      getElementTypeOrSelf(op.getInput()).isF64() ? Type(b.getF64Type()) : b.getF32Type();
  Value powers = compute(b, shape, working, [&](Element &e, Indices at) {
    return masked(e, at, exp(shifted(e, at, largestIn(e, at))), 0);
  });
  return compute(b, op.getType(), [&](Element &e, Indices at) {
    Scalar total = overRow(e, at, Combiner::Add, [&](Indices x) { return e.read(powers, x); });
    return masked(e, at, e.read(powers, at) * (1 / total), 0);
  });
}

} // namespace remx::legalize
