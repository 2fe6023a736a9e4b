// Shape rules for the operators that rearrange or repeat the elements of one tensor.
#include "compiler/shapes/Rules.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace remx::shapes {
namespace {

/// Guards that two shapes hold equally many elements. If `inferred` is given, that extent of `to`
/// is first set to make them so.
void matchElements(Inference &in, Shape from, Shape &to, std::optional<size_t> inferred,
                   const std::string &message) {
  if (!inferred && llvm::is_contained(from, 0) && llvm::is_contained(to, 0))
    return;
  // Extents on both sides cancel, which keeps symbols out of the divisor.
  Expr known = 1;
  for (auto [axis, extent] : llvm::enumerate(to)) {
    if (axis == inferred)
      continue;
    if (Expr *same = llvm::find(from, extent); same != from.end())
      from.erase(same);
    else
      known *= extent;
  }
  if (inferred)
    to[*inferred] = in.divide(nn::product(from), known, message);
  else
    in.equate(nn::product(from), known, message);
}

/// How many axes of the input a value of `shape` must have left to read.
size_t axesNeeded(int64_t code) {
  if (code == mx::Merge)
    return 2;
  return code == mx::Copy || code == mx::Split || code == mx::Drop ? 1 : 0;
}

/// A range of axes, from Python-style bounds.
std::optional<std::pair<size_t, size_t>> checkRange(Inference &in, Value tensor, int64_t begin,
                                                    std::optional<int64_t> end) {
  size_t rank = in.shape(tensor).size();
  std::pair range(mx::wrapAxis(begin, rank), end ? mx::wrapAxis(*end, rank) : rank);
  if (range.first <= range.second && range.second <= rank)
    return range;
  in.fail(fmt::format("its range of axes does not fit the shape {}", in.describe(tensor)));
  return std::nullopt;
}

void defineStretched(Inference &in, Value result, Value input, const Shape &target) {
  std::string message =
      fmt::format("cannot broadcast the shape {} to {}", in.describe(input), nn::str(target));
  size_t rank = in.shape(input).size();
  if (rank > target.size())
    return in.fail(message);
  in.stretch(input, ArrayRef(target).take_back(rank), message);
  in.define(result, target, in.element(input));
}

} // namespace

void infer(Inference &in, mx::RefineOp op) {
  in.define(op, nn::shapeOf(op.getResult()), getElementTypeOrSelf(op.getResult()));
}

void infer(Inference &in, mx::ReshapeOp op) {
  Shape from = in.shape(op.getInput());
  std::string message = fmt::format("cannot reshape an input of shape {} by ({})", nn::str(from),
                                    fmt::join(op.getShape(), ", "));
  if (op.getReverse())
    std::ranges::reverse(from);
  SmallVector<int64_t> codes = op.getCodes();
  Shape to;
  std::optional<size_t> inferred;
  ArrayRef<Expr> rest = from;
  for (size_t at = 0; at < codes.size(); ++at) {
    int64_t code = codes[at];
    if (rest.size() < axesNeeded(code))
      return in.fail(message);
    size_t consumed = std::max<size_t>(axesNeeded(code), 1);
    if (code == mx::Copy || code == mx::Merge) {
      to.push_back(nn::product(rest.take_front(consumed)));
    } else if (code == mx::CopyRest) {
      llvm::append_range(to, rest);
      consumed = rest.size();
    } else if (code == mx::Split) {
      Shape factors{codes[at + 1], codes[at + 2]};
      Expr *open = llvm::find(factors, mx::Infer);
      matchElements(in, {rest.front()}, factors,
                    open == factors.end() ? std::nullopt : std::optional(open - factors.begin()),
                    message);
      to.append(factors);
      at += 2;
    } else if (code == mx::Drop) {
      in.equate(rest.front(), 1, message);
    } else {
      inferred = code == mx::Infer ? to.size() : inferred;
      to.emplace_back(code == mx::Empty ? 0 : code);
    }
    rest = rest.drop_front(std::min(consumed, rest.size()));
  }
  matchElements(in, from, to, inferred, message);
  if (op.getReverse())
    std::ranges::reverse(to);
  in.define(op, to, in.element(op.getInput()));
}

void infer(Inference &in, mx::ReshapeLikeOp op) {
  auto replaced = checkRange(in, op.getInput(), op.getBegin(), op.getEnd());
  auto copied = checkRange(in, op.getLike(), op.getLikeBegin(), op.getLikeEnd());
  if (!replaced || !copied)
    return;
  Shape from = in.shape(op.getInput());
  Shape like = in.shape(op.getLike());
  Shape to(from.begin(), from.begin() + replaced->first);
  to.append(like.begin() + copied->first, like.begin() + copied->second);
  to.append(from.begin() + replaced->second, from.end());
  matchElements(
      in, from, to, std::nullopt,
      fmt::format("cannot reshape an input of shape {} to {}", nn::str(from), nn::str(to)));
  in.define(op, to, in.element(op.getInput()));
}

void infer(Inference &in, mx::ExpandDimsOp op) {
  Shape shape = in.shape(op.getInput());
  if (std::optional<size_t> axis = in.checkAxis(op.getAxis(), shape.size() + 1))
    shape.insert(shape.begin() + *axis, 1);
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::SqueezeOp op) {
  Shape input = in.shape(op.getInput());
  std::optional<ArrayRef<int64_t>> axes = op.getAxes();
  if (axes && !in.checkAxes(*axes, input.size()))
    return;
  Shape shape;
  for (auto [axis, extent] : llvm::enumerate(input)) {
    auto names = [&, axis = axis](int64_t listed) {
      return mx::wrapAxis(listed, input.size()) == axis;
    };
    if (axes ? llvm::any_of(*axes, names) : in.isTypicallyOne(extent)) {
      in.equate(
          extent, 1,
          fmt::format("drops axis {} of the shape {}, so it must be 1", axis, nn::str(input)));
      continue;
    }
    if (!axes)
      in.require(extent - 2, fmt::format("keeps axis {} of the shape {}, so it must not be 1", axis,
                                         nn::str(input)));
    shape.push_back(extent);
  }
  in.define(op, shape.empty() && !op.getNumpy() ? Shape{1} : shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::TransposeOp op) {
  Shape input = in.shape(op.getInput());
  if (!op.getAxes().empty() && !(in.checkRank(op.getInput(), op.getAxes().size()) &&
                                 in.checkAxes(op.getAxes(), input.size())))
    return;
  auto extentOf = [&](int64_t axis) { return input[axis]; };
  in.define(op, llvm::map_to_vector<4>(op.getPermutation(input.size()), extentOf),
            in.element(op.getInput()));
}

void infer(Inference &in, mx::SwapAxesOp op) {
  Shape shape = in.shape(op.getInput());
  std::optional<size_t> first = in.checkAxis(op.getFirst(), shape.size());
  std::optional<size_t> second = in.checkAxis(op.getSecond(), shape.size());
  if (first && second)
    std::swap(shape[*first], shape[*second]);
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::ArrangeOp op) {
  Shape input = in.shape(op.getInput());
  bool movesToEnd =
      op.getKind() == mx::Arrangement::MoveBefore && op.getDestination()[0] == std::ssize(input);
  if (!in.checkAxes(op.getSource(), input.size()) ||
      !(movesToEnd || in.checkAxes(op.getDestination(), input.size())))
    return;
  auto extentOf = [&](std::optional<size_t> axis) { return axis ? input[*axis] : 1; };
  in.define(op, llvm::map_to_vector<4>(op.getOrigins(input.size()), extentOf),
            in.element(op.getInput()));
}

void infer(Inference &in, mx::RollOp op) {
  in.checkAxis(op.getAxis(), in.shape(op.getInput()).size());
  in.defineLike(op, op.getInput());
}

void infer(Inference &in, mx::ReverseOp op) {
  in.checkAxes(op.getAxes(), in.shape(op.getInput()).size());
  in.defineLike(op, op.getInput());
}

void infer(Inference &in, mx::DepthToSpaceOp op) {
  if (!in.checkRank(op.getInput(), 4))
    return;
  Shape input = in.shape(op.getInput());
  int64_t block = op.getBlock();
  Expr channels = in.divide(input[1], block * block,
                            fmt::format("the channels of the shape {} must be a multiple of {}",
                                        nn::str(input), block * block));
  in.define(op, {input[0], channels, input[2] * block, input[3] * block},
            in.element(op.getInput()));
}

void infer(Inference &in, mx::SpaceToDepthOp op) {
  if (!in.checkRank(op.getInput(), 4))
    return;
  Shape input = in.shape(op.getInput());
  int64_t block = op.getBlock();
  std::string message = fmt::format("the height and width of the shape {} must be multiples of {}",
                                    nn::str(input), block);
  in.define(op,
            {input[0], input[1] * block * block, in.divide(input[2], block, message),
             in.divide(input[3], block, message)},
            in.element(op.getInput()));
}

void infer(Inference &in, mx::BroadcastOp op) {
  Shape target = in.shape(op.getInput());
  ArrayRef<int64_t> sizes = op.getSize();
  auto allAxes = llvm::to_vector(llvm::seq(std::ssize(sizes)));
  if (!op.getAxes()) {
    if (!in.checkRank(op.getInput(), 0, sizes.size()))
      return;
    target.insert(target.begin(), sizes.size() - target.size(), 1);
  }
  ArrayRef<int64_t> axes = op.getAxes().value_or(allAxes);
  if (!in.checkAxes(axes, target.size()))
    return;
  for (auto [axis, size] : llvm::zip(axes, sizes))
    if (size != 0)
      target[mx::wrapAxis(axis, target.size())] = size;
  defineStretched(in, op, op.getInput(), target);
}

void infer(Inference &in, mx::BroadcastLikeOp op) {
  Shape like = in.shape(op.getLike());
  Shape target = op.getAxes().empty() ? like : in.shape(op.getInput());
  for (auto [axis, likeAxis] : llvm::zip(op.getAxes(), op.getLikeAxes())) {
    std::optional<size_t> to = in.checkAxis(axis, target.size());
    std::optional<size_t> from = in.checkAxis(likeAxis, like.size());
    if (to && from)
      target[*to] = like[*from];
  }
  defineStretched(in, op, op.getInput(), target);
}

void infer(Inference &in, mx::TileOp op) {
  Shape shape = in.shape(op.getInput());
  if (op.getReps().size() > shape.size())
    shape.insert(shape.begin(), op.getReps().size() - shape.size(), 1);
  for (auto [extent, count] : llvm::zip(llvm::reverse(shape), llvm::reverse(op.getReps())))
    extent *= count;
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::RepeatOp op) {
  Shape shape = in.shape(op.getInput());
  if (std::optional<size_t> axis = in.checkAxis(op.getAxis(), shape.size()))
    shape[*axis] *= op.getRepeats();
  in.define(op, shape, in.element(op.getInput()));
}

void infer(Inference &in, mx::PatchesOp op) {
  std::optional<ArrayRef<int64_t>> image = op.getImage();
  if (!in.checkRank(op.getInput(), image ? 3 : 2 + op.getKernel().size()))
    return;
  Shape input = in.shape(op.getInput());
  Shape extents = image ? Shape(*image) : Shape(ArrayRef(input).drop_front(2));
  Shape windows = op.getWindows(extents);
  for (const Expr &count : windows)
    in.require(count - 1, fmt::format("the window does not fit an image of {}", nn::str(extents)));
  Shape unmerged(op.getKernel());
  unmerged.append(windows);
  in.checkSize(unmerged);
  Expr taps = nn::product(Shape(op.getKernel()));
  Type element = in.element(op.getInput());
  if (!image)
    return in.define(op, {input[0], input[1] * taps, nn::product(windows)}, element);
  std::string message =
      fmt::format("the shape {} does not hold {} windows of {} taps for each channel",
                  nn::str(input), nn::product(windows).str(), taps.str());
  Shape shape{input[0], in.divide(input[1], taps, message)};
  in.expect(op.getInput(), {shape[0], shape[1] * taps, nn::product(windows)}, message);
  shape.append(extents);
  in.define(op, shape, element);
}

} // namespace remx::shapes
