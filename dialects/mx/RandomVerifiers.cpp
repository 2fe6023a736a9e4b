// The checks on the attributes of the ops in Random.td.
#include "dialects/mx/Checks.h"

using namespace mlir;

namespace remx::mx {
namespace {

using enum Distribution;

template <typename Op>
Checks checkParameters(Op op, bool isSupported) {
  size_t count = op.getDistribution() < Binomial ? 1 : 2;
  StringRef name = stringifyEnum(op.getDistribution());
  return Checks(op)
      .that(isSupported, "does not take the distribution " + name)
      .that(op.getParameters().size() == count, name + " takes " + Twine(count) + " parameters");
}

} // namespace

LogicalResult RandomOp::verify() {
  ArrayRef<int64_t> size = getSize().value_or(ArrayRef<int64_t>());
  return checkParameters(*this, getDistribution() != Dirichlet)
      .tuple("shape", size, size.size(), getAxes() == DrawnAxes::All ? unknownExtent : 0);
}

LogicalResult RandomLikeOp::verify() {
  return checkParameters(*this, getDistribution() != Dirichlet);
}

LogicalResult CategoricalOp::verify() {
  return Checks(*this).tuple("shape", getSize(), getSize().size(), 0);
}

LogicalResult MultinomialOp::verify() {
  return Checks(*this).tuple("shape", getSize(), getSize().size(), 0);
}

LogicalResult UniqueZipfianOp::verify() {
  return Checks(*this)
      .tuple("shape", getShape(), 2, 1)
      .that(getShape().empty() || getShape().back() <= getLimit(),
            "cannot draw more distinct values than 'range_max'");
}

LogicalResult DensityOp::verify() {
  return checkParameters(*this,
                         llvm::is_contained({Dirichlet, Exponential, Gamma, NegativeBinomial,
                                             GeneralizedNegativeBinomial, Normal, Poisson, Uniform},
                                            getDistribution()));
}

} // namespace remx::mx
