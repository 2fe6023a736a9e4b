// A quantised tensor travels as three: its integers, and the two ends of its range. The conventions
// here are those of MXNet's MKLDNN path, the only one that runs most such operators on a CPU.
#pragma once

#include "frontends/mxnet/Tensor.h"

namespace remx::mxnet {

/// The steps between zero and the end of a range. The older operators leave out the half.
constexpr double signedSteps = 127.5, unsignedSteps = 255.5;
constexpr double wholeSignedSteps = 127, wholeUnsignedSteps = 255, int32Steps = 0x1p31;

/// A float32 tensor of one element.
Tensor single(Call &call, double value);
/// One of `values`, by whether `tensor` has int8, uint8 or another type.
Tensor byType(const Tensor &tensor, llvm::ArrayRef<double> values);
Tensor asFloat32(const Tensor &tensor);
mlir::Type byteType(Call &call, bool isUnsigned);
/// As `mx.saturate`.
Tensor saturate(const Tensor &real, mlir::Type element, mlir::ValueRange like = {});
/// The steps in a unit, where `steps` reach `bound`. It stays finite where that is zero.
Tensor scaleFor(const Tensor &steps, const Tensor &bound);

struct Range {
  /// The node's input at `position`, and the next.
  static Range input(Call &call, size_t position);
  /// From the node's attributes, if it was calibrated.
  static std::optional<Range> calibrated(Call &call);
  /// The least and the greatest element.
  static Range of(const Tensor &real);
  static Range within(const Tensor &bound) { return {bound * -1, bound}; }

  /// The larger magnitude.
  Tensor bound() const;

  Tensor min, max;
};

struct Quantized {
  /// The node's input at `position`, with the range at `rangePosition`.
  static Quantized input(Call &call, size_t position, size_t rangePosition);
  /// The node's first `count` inputs, whose ranges follow in their order.
  static llvm::SmallVector<Quantized, 3> inputs(Call &call, size_t count);
  /// `real` in bytes that span `range`.
  static Quantized from(Call &call, const Tensor &real, const Range &range, bool isUnsigned);

  /// These two are only for bytes.
  Tensor scale() const;
  Tensor real() const;

  Outputs outputs() const { return mlir::ValueRange{data, range.min, range.max}; }

  Tensor data;
  Range range;
};

/// The range that MXNet reports for the int32 products of two tensors of bytes.
Range productRange(const Quantized &a, const Quantized &b);

/// Whether the node dequantises its result, and so has only one.
bool givesFloats(const Node &node);
/// `output`, and unless the node gives floats `min_output` and `max_output`.
std::vector<std::string> rangedOutputs(const Node &node);

} // namespace remx::mxnet
