// What the attributes of mx ops imply, where shape rules and lowerings must agree on it.
#include "dialects/mx/Ops.h"

#include <cmath>
#include <map>

using namespace mlir;
using remx::nn::Expr;

namespace remx::mx {

Range DeconvolutionOp::getKept(size_t axis, const Expr &extent) {
  Expr full = (extent - 1) * getStride()[axis] + getSpan(axis);
  if (std::optional<ArrayRef<int64_t>> target = getTarget()) {
    Expr begin = nn::ceilDiv(full - (*target)[axis], 2);
    return {begin, begin + (*target)[axis]};
  }
  return {getPad()[axis], full - getPad()[axis] + getAdj()[axis]};
}

Type BinaryOp::getCommonType(Type lhs, Type rhs) {
  Type common = promote(lhs, rhs);
  if (getNumpy() && getKind() == BinaryKind::Div && !isa<FloatType>(common))
    return Float32Type::get(getContext());
  return common;
}

Type ScalarOp::getCommonType(Type input) {
  if (isa<FloatType>(input) || takesOnlyIntegers(getKind()))
    return input;
  if (getNumpy() && getKind() == BinaryKind::Div)
    return Float32Type::get(getContext());
  if (getFractional())
    return Float64Type::get(getContext());
  return input.isInteger(1) ? IntegerType::get(getContext(), 64) : input;
}

std::optional<int64_t> ScalarOp::getSmallExponent() {
  double exponent = getScalar();
  if (getKind() != BinaryKind::Power || getReversed() || exponent != std::trunc(exponent) ||
      std::abs(exponent) > 16)
    return std::nullopt;
  return int64_t(exponent);
}

SmallVector<int64_t> ReshapeOp::getCodes() {
  return getReverse() ? llvm::to_vector(llvm::reverse(getShape())) : llvm::to_vector(getShape());
}

SmallVector<int64_t> TransposeOp::getPermutation(size_t rank) {
  if (getAxes().empty())
    return llvm::to_vector(llvm::reverse(llvm::seq<int64_t>(int64_t(rank))));
  return llvm::map_to_vector(getAxes(),
                             [&](int64_t axis) { return int64_t(wrapAxis(axis, rank)); });
}

SmallVector<std::optional<size_t>> ArrangeOp::getOrigins(size_t rank) {
  auto origins = llvm::to_vector_of<std::optional<size_t>>(llvm::seq(rank));
  if (getKind() < Arrangement::Move) {
    size_t least = getKind() == Arrangement::Column ? 2 : size_t(getKind()) + 1;
    if (rank == 1 && least > 1 && getKind() != Arrangement::Column)
      origins.insert(origins.begin(), std::nullopt);
    origins.resize(std::max(least, rank));
    return origins;
  }
  std::map<size_t, size_t> arrivals;
  for (auto [source, destination] : llvm::zip(getSource(), getDestination())) {
    size_t from = wrapAxis(source, rank);
    size_t to = wrapAxis(destination, rank);
    arrivals[getKind() == Arrangement::MoveBefore && from < to ? to - 1 : to] = from;
    llvm::erase(origins, from);
  }
  for (auto [to, from] : arrivals)
    origins.insert(origins.begin() + to, from);
  return origins;
}

nn::Shape PatchesOp::getWindows(ArrayRef<Expr> extents) {
  nn::Shape windows;
  for (auto [extent, taps, stride, dilate, pad] :
       llvm::zip(extents, getKernel(), getStride(), getDilate(), getPad()))
    windows.push_back(nn::floorDiv(extent + 2 * pad - (taps - 1) * dilate - 1, stride) + 1);
  return windows;
}

ReducedAxes::ReducedAxes(ArrayRef<Expr> shape, std::optional<ArrayRef<int64_t>> axes, bool keepdims,
                         bool exclude)
    : shape(shape), isReduced(shape.size(), !axes || exclude), keepdims(keepdims) {
  for (int64_t axis : axes.value_or(ArrayRef<int64_t>()))
    isReduced[wrapAxis(axis, shape.size())] = !exclude;
}

nn::Shape ReducedAxes::box() const {
  nn::Shape extents;
  for (auto [extent, reduced] : llvm::zip(shape, isReduced))
    if (reduced)
      extents.push_back(extent);
  return extents;
}

nn::Shape ReducedAxes::rest() const {
  nn::Shape extents;
  for (auto [extent, reduced] : llvm::zip(shape, isReduced))
    if (!reduced || keepdims)
      extents.push_back(reduced ? 1 : extent);
  return extents;
}

nn::Shape ReducedAxes::locate(ArrayRef<Expr> outer, ArrayRef<Expr> inner) const {
  nn::Shape position;
  const Expr *nextInner = inner.begin();
  const Expr *nextOuter = outer.begin();
  for (bool reduced : isReduced) {
    position.push_back(reduced ? *nextInner++ : *nextOuter);
    nextOuter += !reduced || keepdims ? 1 : 0;
  }
  return position;
}

SmallVector<int64_t> NormOp::getNormedAxes(size_t rank) {
  if (std::optional<ArrayRef<int64_t>> axes = getAxes())
    return llvm::to_vector(*axes);
  return llvm::to_vector(llvm::seq<int64_t>(rank > 1 ? -2 : -1, 0));
}

int64_t RnnOp::getRows() {
  if (getMode() == RnnMode::Lstm)
    return 4 * getHidden();
  return getMode() == RnnMode::Gru ? 3 * getHidden() : getHidden();
}

Expr RnnOp::getWeightsOffset(int64_t layer, const Expr &features) {
  if (layer == 0)
    return 0;
  Expr columns = features + getEmitted() + (layer - 1) * (getDirections() + 1) * getEmitted();
  return (columns * getRows() + layer * getProjection().value_or(0) * getHidden()) *
         getDirections();
}

Range sliceBounds(std::optional<int64_t> begin, std::optional<int64_t> end, int64_t step,
                  bool strict, const Expr &extent) {
  // Only a bound that overshoots outwards is clamped. One that does so inwards empties the slice.
  auto lower = [&](std::optional<int64_t> bound, const Expr &limit) -> Expr {
    if (!bound || *bound >= 0)
      return bound ? *bound : limit;
    return strict ? extent + *bound : nn::max(extent + *bound, limit);
  };
  auto upper = [&](std::optional<int64_t> bound, const Expr &limit) -> Expr {
    if (!bound || *bound < 0)
      return bound ? extent + *bound : limit;
    return strict ? *bound : nn::min(*bound, limit);
  };
  if (step > 0)
    return {lower(begin, 0), upper(end, extent)};
  return {upper(begin, extent - 1), lower(end, -1)};
}

Range SliceOp::getBounds(const Expr &extent) {
  return sliceBounds(getBegin(), getEnd(), getStep(), getStrict(), extent);
}

Range SplitOp::getPiece(int64_t piece, const Expr &extent) {
  auto count = int64_t(getPieces().size());
  auto start = [&](int64_t at) -> Expr {
    if (std::optional<ArrayRef<int64_t>> starts = getStarts())
      return at == count ? extent : (*starts)[at];
    Expr even = nn::floorDiv(extent, count) * at;
    return getUneven() ? even + nn::min(at, nn::mod(extent, count)) : even;
  };
  return {start(piece), start(piece + 1)};
}

} // namespace remx::mx
