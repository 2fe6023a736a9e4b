// The checks on the attributes of mx ops. The importer shows these messages to users.
#include "dialects/mx/Checks.h"
#include "dialects/mx/Contraction.h"

using namespace mlir;

namespace remx::mx {
namespace {

template <typename Op>
Checks checkConvolution(Op op) {
  return Checks(op)
      .window(op.getKernel(), op.getStride(), op.getPad())
      .tuple("dilate", op.getDilate(), op.getKernel().size(), 1)
      .positive("num_filter", op.getFilters())
      .that(op.getGroups() > 0 && op.getFilters() % op.getGroups() == 0,
            "attribute 'num_group' must divide 'num_filter'");
}

size_t parameterCount(UnaryKind kind) {
  using enum UnaryKind;
  if (kind == NanToNum)
    return 3;
  if (kind == Clip || kind == HardSigmoid)
    return 2;
  return kind == Around || kind == Leaky || kind == Elu || kind == SmoothL1 ? 1 : 0;
}

} // namespace

LogicalResult ConvolutionOp::verify() { return checkConvolution(*this); }

LogicalResult DeconvolutionOp::verify() {
  Checks checks = checkConvolution(*this).tuple("adj", getAdj(), getKernel().size(), 0);
  if (std::optional<ArrayRef<int64_t>> target = getTarget())
    checks.tuple("target_shape", *target, getKernel().size(), 1);
  return checks;
}

LogicalResult ArangeOp::verify() { return Checks(*this).positive("repeat", getRepeat()); }
LogicalResult ArangeLikeOp::verify() { return Checks(*this).positive("repeat", getRepeat()); }

LogicalResult UnaryOp::verify() {
  size_t count = parameterCount(getKind());
  return Checks(*this).that(getParameters().size() == count,
                            stringifyEnum(getKind()) + " takes " + Twine(count) + " parameters");
}

LogicalResult MulticastOp::verify() {
  return Checks(*this).that(getInputs().size() == getOutputs().size(),
                            "needs as many outputs as inputs");
}

LogicalResult UpsampleOp::verify() { return Checks(*this).positive("scale", getScale()); }

LogicalResult BilinearResizeOp::verify() {
  size_t count = getMode() < ResizeMode::Like ? 2 : 0;
  auto isInRange = [](double value) { return value > 0 && value <= INT32_MAX; };
  return Checks(*this)
      .that(getParameters().size() == count && llvm::all_of(getParameters(), isInRange),
            "needs a positive height and width, or a positive scale for each, as its mode demands")
      .that(bool(getLike()) == (getMode() == ResizeMode::Like),
            "takes a second input in mode 'like', and only then");
}

LogicalResult ImageResizeOp::verify() {
  return Checks(*this).tuple("size", getSize(), getSize().size() == 1 ? 1 : 2, 1);
}

LogicalResult ImageBorderOp::verify() {
  return Checks(*this).that(getWidth().size() == 4 && *llvm::min_element(getWidth()) >= 0,
                            "needs a width of 0 or more on each of four sides");
}

LogicalResult RandomWindowOp::verify() {
  constexpr int64_t mostTrials = 1 << 16;
  SmallVector<double, 4> ranges = getRanges();
  auto isRange = [&](size_t at) {
    return ranges[at] <= ranges[at + 1] &&
           (getTrials() ? ranges[at] > 0 : ranges[at] >= 0 && ranges[at + 1] <= 1);
  };
  return Checks(*this)
      .tuple("size", getSize(), 2, 1)
      .that(getTrials().value_or(0) <= mostTrials,
            "attribute 'max_trial' must be at most " + Twine(mostTrials))
      .that(ranges.size() == 4 && isRange(0) && isRange(2),
            getTrials() ? "attributes 'area' and 'ratio' must be positive ranges"
                        : "attributes 'xrange' and 'yrange' must be ranges between 0 and 1");
}

LogicalResult ReshapeOp::verify() {
  SmallVector<int64_t> codes = getCodes();
  auto isFactor = [&](size_t at) {
    return at < codes.size() && (codes[at] > 0 || codes[at] == Infer);
  };
  int inferred = 0;
  bool splitsAreWhole = true;
  for (size_t at = 0; at < codes.size(); ++at) {
    inferred += codes[at] == Infer ? 1 : 0;
    if (codes[at] == Split) {
      splitsAreWhole &=
          isFactor(at + 1) && isFactor(at + 2) && std::max(codes[at + 1], codes[at + 2]) > 0;
      at += 2;
    }
  }
  return Checks(*this)
      .that(llvm::all_of(codes, [](int64_t code) { return code >= Empty; }),
            "attribute 'shape' holds an unknown code")
      .that(inferred <= 1, "attribute 'shape' may leave only one extent to be inferred")
      .that(splitsAreWhole,
            "in attribute 'shape', a split needs two factors, of which one may be -1");
}

LogicalResult ArrangeOp::verify() {
  return Checks(*this).that(getSource().size() == getDestination().size() &&
                                (getKind() != Arrangement::MoveBefore || getSource().size() == 1),
                            "attributes 'source' and 'destination' must name equally many axes");
}

LogicalResult PatchesOp::verify() {
  Checks checks = Checks(*this)
                      .window(getKernel(), getStride(), getPad())
                      .tuple("dilate", getDilate(), getKernel().size(), 1);
  if (std::optional<ArrayRef<int64_t>> image = getImage())
    checks.tuple("output_size", *image, getKernel().size(), 1);
  return checks;
}

LogicalResult DiagonalOp::verify() {
  return Checks(*this).that(bool(getValues()) == (getKind() >= DiagonalKind::Fill),
                            "takes values to fill a diagonal with, and only for that");
}

LogicalResult ContractOp::verify() {
  if (getKind() == ContractionKind::Einsum)
    return Checks(*this).that(getEquation() && isEquation(*getEquation(), getFactors().size()),
                              "attribute 'subscripts' must hold letters and at most one '...' for "
                              "each input, and may name some of them once after '->'");
  return Checks(*this)
      .that(getFactors().size() == 2, "needs two inputs")
      .that(getKind() == ContractionKind::Kron ||
                (getLhsAxes() && getRhsAxes() && getLhsAxes()->size() == getRhsAxes()->size()),
            "must sum over equally many axes of each input");
}

LogicalResult DepthToSpaceOp::verify() { return Checks(*this).positive("block_size", getBlock()); }
LogicalResult SpaceToDepthOp::verify() { return Checks(*this).positive("block_size", getBlock()); }

LogicalResult BroadcastOp::verify() {
  std::optional<ArrayRef<int64_t>> axes = getAxes();
  return Checks(*this).tuple(axes ? "size" : "shape", getSize(), axes.value_or(getSize()).size(),
                             0);
}

LogicalResult BroadcastLikeOp::verify() {
  return Checks(*this).that(getAxes().size() == getLikeAxes().size(),
                            "attributes 'lhs_axes' and 'rhs_axes' must be equally long");
}

LogicalResult GroupNormOp::verify() {
  return Checks(*this).positive("num_groups", getGroups().value_or(1));
}

LogicalResult LrnOp::verify() {
  return Checks(*this).that(getSize() % 2 == 1, "attribute 'nsize' must be positive and odd");
}

LogicalResult SoftmaxOp::verify() {
  return Checks(*this).that(!getLengths() || !getOnward(),
                            "takes lengths only along a single axis");
}

LogicalResult PoolingOp::verify() {
  return Checks(*this)
      .window(getKernel(), getStride(), getPad())
      .that(getConvention() != Convention::Same || getPad() == ArrayRef<int64_t>{0},
            "pooling_convention 'same' needs one spatial axis and no padding");
}

LogicalResult AdaptivePoolingOp::verify() {
  return Checks(*this).tuple("output_size", getSize(), 2, 1);
}

LogicalResult RnnOp::verify() {
  // These limits keep the length of the parameter vector far inside 64 bits.
  constexpr int64_t mostHidden = 1 << 20;
  constexpr int64_t mostLayers = 1 << 10;
  size_t states = getMode() == RnnMode::Lstm ? 2 : 1;
  return Checks(*this)
      .that(getHidden() > 0 && getHidden() <= mostHidden,
            "attribute 'state_size' must be from 1 to " + Twine(mostHidden))
      .that(getLayers() > 0 && getLayers() <= mostLayers,
            "attribute 'num_layers' must be from 1 to " + Twine(mostLayers))
      .that(!getProjection() || (getEmitted() > 0 && getEmitted() <= mostHidden),
            "attribute 'projection_size' must be from 1 to " + Twine(mostHidden))
      .that(getMode() == RnnMode::Lstm || !(getProjection() || getClipMin()),
            "only an LSTM can have a projection or clip its state")
      .that(!getClipMin() == !getClipMax() && getClipMin() <= getClipMax(),
            "attributes 'lstm_state_clip_min' and 'lstm_state_clip_max' must make a range")
      .that(getStates().size() == states && getFinalStates().size() == states,
            "needs two states for an LSTM, and one for other cells");
}

LogicalResult SequenceMaskOp::verify() { return Checks(*this).timeAxis(getAxis()); }
LogicalResult SequenceLastOp::verify() { return Checks(*this).timeAxis(getAxis()); }

LogicalResult SliceOp::verify() {
  return Checks(*this)
      .that(getStep() != 0, "attribute 'step' must not be 0")
      .that(!getStrict() || getStep() == 1, "a strict slice must have a step of 1");
}

LogicalResult CropOp::verify() {
  return Checks(*this)
      .tuple("h_w", getSize(), 2, getLike() ? 0 : 1)
      .tuple("offset", getOffset(), 2, 0);
}

LogicalResult SplitOp::verify() {
  Checks checks = Checks(*this).that(!getPieces().empty(), "needs at least one output");
  if (std::optional<ArrayRef<int64_t>> starts = getStarts())
    checks.tuple("indices", *starts, getPieces().size(), 0)
        .that(llvm::is_sorted(*starts), "attribute 'indices' must be in ascending order");
  return checks;
}

LogicalResult ConcatOp::verify() {
  return Checks(*this).that(!getParts().empty(), "needs at least one input");
}

LogicalResult PadOp::verify() {
  return Checks(*this).that(getWidth().size() % 2 == 0,
                            "attribute 'pad_width' must hold two values for each axis");
}

} // namespace remx::mx
