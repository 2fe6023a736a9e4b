// The lowering of each mx op, by the file that defines it. Each returns what replaces the results,
// and relies on the types and guards that shape inference left.
#pragma once

#include "compiler/legalize/Element.h"
#include "dialects/mx/Ops.h"

namespace remx::legalize {

/// Null for a result that nothing reads.
using Values = llvm::SmallVector<mlir::Value>;

// Anchors.cpp
mlir::Value lower(Builder &b, mx::MultiBoxPriorOp op);
mlir::Value lower(Builder &b, mx::MultiBoxDetectionOp op);
Values lower(Builder &b, mx::MultiBoxTargetOp op);
Values lower(Builder &b, mx::ProposalOp op);

// Attention.cpp
mlir::Value lower(Builder &b, mx::WindowScoreOp op);
mlir::Value lower(Builder &b, mx::WindowContextOp op);
mlir::Value lower(Builder &b, mx::WindowMaskOp op);

// Control.cpp
Values lower(Builder &b, mx::ForeachOp op);
Values lower(Builder &b, mx::WhileOp op);
Values lower(Builder &b, mx::CondOp op);
Values lower(Builder &b, mx::YieldOp op);
Values lower(Builder &b, mx::CustomOp op);

// Ctc.cpp
mlir::Value lower(Builder &b, mx::CtcLossOp op);

// Convolution.cpp
mlir::Value lower(Builder &b, mx::ConvolutionOp op);
mlir::Value lower(Builder &b, mx::DeconvolutionOp op);

// Creation.cpp
mlir::Value lower(Builder &b, mx::WeightOp op);
mlir::Value lower(Builder &b, mx::FillOp op);
mlir::Value lower(Builder &b, mx::FillLikeOp op);
mlir::Value lower(Builder &b, mx::ArangeOp op);
mlir::Value lower(Builder &b, mx::ArangeLikeOp op);
mlir::Value lower(Builder &b, mx::ShapeArrayOp op);
mlir::Value lower(Builder &b, mx::MeasureOp op);

// Diagonal.cpp
mlir::Value lower(Builder &b, mx::DiagonalOp op);

// Detection.cpp
mlir::Value lower(Builder &b, mx::BoxNmsOp op);
mlir::Value lower(Builder &b, mx::BoxIouOp op);
mlir::Value lower(Builder &b, mx::BoxDecodeOp op);
Values lower(Builder &b, mx::BoxEncodeOp op);
Values lower(Builder &b, mx::MatchingOp op);

// Elementwise.cpp
mlir::Value lower(Builder &b, mx::UnaryOp op);
mlir::Value lower(Builder &b, mx::BinaryOp op);
mlir::Value lower(Builder &b, mx::ScalarOp op);
mlir::Value lower(Builder &b, mx::PReluOp op);
mlir::Value lower(Builder &b, mx::CastOp op);
Values lower(Builder &b, mx::MulticastOp op);
mlir::Value lower(Builder &b, mx::WhereOp op);

// Fourier.cpp
mlir::Value lower(Builder &b, mx::FourierOp op);
mlir::Value lower(Builder &b, mx::CountSketchOp op);

// Image.cpp
mlir::Value lower(Builder &b, mx::UpsampleOp op);
mlir::Value lower(Builder &b, mx::BilinearResizeOp op);
mlir::Value lower(Builder &b, mx::ImageResizeOp op);
mlir::Value lower(Builder &b, mx::ImageToTensorOp op);
mlir::Value lower(Builder &b, mx::ImageNormalizeOp op);

// ImageAugmentation.cpp
mlir::Value lower(Builder &b, mx::ImageBorderOp op);
mlir::Value lower(Builder &b, mx::ImageAdjustOp op);
mlir::Value lower(Builder &b, mx::RandomWindowOp op);

// Indexing.cpp
mlir::Value lower(Builder &b, mx::TakeOp op);
mlir::Value lower(Builder &b, mx::EmbeddingOp op);
mlir::Value lower(Builder &b, mx::PickOp op);
mlir::Value lower(Builder &b, mx::GatherNdOp op);
mlir::Value lower(Builder &b, mx::OneHotOp op);
mlir::Value lower(Builder &b, mx::BooleanMaskOp op);
mlir::Value lower(Builder &b, mx::MaskAssignOp op);
mlir::Value lower(Builder &b, mx::CoordinatesOp op);
mlir::Value lower(Builder &b, mx::CheckOp op);

// Layout.cpp
mlir::Value lower(Builder &b, mx::RefineOp op);
mlir::Value lower(Builder &b, mx::ReshapeOp op);
mlir::Value lower(Builder &b, mx::ReshapeLikeOp op);
mlir::Value lower(Builder &b, mx::ExpandDimsOp op);
mlir::Value lower(Builder &b, mx::SqueezeOp op);
mlir::Value lower(Builder &b, mx::TransposeOp op);
mlir::Value lower(Builder &b, mx::SwapAxesOp op);
mlir::Value lower(Builder &b, mx::ArrangeOp op);
mlir::Value lower(Builder &b, mx::RollOp op);
mlir::Value lower(Builder &b, mx::ReverseOp op);
mlir::Value lower(Builder &b, mx::DepthToSpaceOp op);
mlir::Value lower(Builder &b, mx::SpaceToDepthOp op);
mlir::Value lower(Builder &b, mx::BroadcastOp op);
mlir::Value lower(Builder &b, mx::BroadcastLikeOp op);
mlir::Value lower(Builder &b, mx::TileOp op);
mlir::Value lower(Builder &b, mx::RepeatOp op);
mlir::Value lower(Builder &b, mx::PatchesOp op);

// LinearAlgebra.cpp
mlir::Value lower(Builder &b, mx::MatrixPartOp op);
Values lower(Builder &b, mx::DecomposeOp op);
mlir::Value lower(Builder &b, mx::SolveOp op);
mlir::Value lower(Builder &b, mx::TensorSolveOp op);
Values lower(Builder &b, mx::LeastSquaresOp op);
mlir::Value lower(Builder &b, mx::MatrixRankOp op);

// Normalization.cpp
mlir::Value lower(Builder &b, mx::BatchNormOp op);
mlir::Value lower(Builder &b, mx::LayerNormOp op);
mlir::Value lower(Builder &b, mx::GroupNormOp op);
mlir::Value lower(Builder &b, mx::L2NormalizeOp op);
mlir::Value lower(Builder &b, mx::LrnOp op);
mlir::Value lower(Builder &b, mx::SoftmaxOp op);

// Ordering.cpp
Values lower(Builder &b, mx::TopOp op);
mlir::Value lower(Builder &b, mx::MarkOp op);

// Pooling.cpp
mlir::Value lower(Builder &b, mx::PoolingOp op);
mlir::Value lower(Builder &b, mx::GlobalPoolingOp op);
mlir::Value lower(Builder &b, mx::AdaptivePoolingOp op);

// Product.cpp
/// (B..., M, K) times (B..., K, N) or (K, N), plus an optional bias, as a tensor of `element`.
mlir::Value multiply(Builder &b, mlir::Value lhs, mlir::Value rhs, mlir::Value bias,
                     mlir::Type element);
mlir::Value lower(Builder &b, mx::FullyConnectedOp op);
mlir::Value lower(Builder &b, mx::DotOp op);
mlir::Value lower(Builder &b, mx::BatchDotOp op);
mlir::Value lower(Builder &b, mx::ContractOp op);
mlir::Value lower(Builder &b, mx::CrossOp op);
mlir::Value lower(Builder &b, mx::PolyvalOp op);

// Quantization.cpp
mlir::Value lower(Builder &b, mx::SaturateOp op);
mlir::Value lower(Builder &b, mx::ByTypeOp op);

// Random.cpp
mlir::Value lower(Builder &b, mx::RandomOp op);
mlir::Value lower(Builder &b, mx::RandomLikeOp op);
Values lower(Builder &b, mx::CategoricalOp op);
mlir::Value lower(Builder &b, mx::MultinomialOp op);
mlir::Value lower(Builder &b, mx::ShuffleOp op);
Values lower(Builder &b, mx::UniqueZipfianOp op);
mlir::Value lower(Builder &b, mx::DensityOp op);

// Reduction.cpp
mlir::Value lower(Builder &b, mx::ReduceOp op);
Values lower(Builder &b, mx::AverageOp op);
mlir::Value lower(Builder &b, mx::NormOp op);

// Recurrent.cpp
Values lower(Builder &b, mx::RnnOp op);

// Regions.cpp
mlir::Value lower(Builder &b, mx::RoiPoolOp op);
Values lower(Builder &b, mx::MaskTargetOp op);

// Sampling.cpp
mlir::Value lower(Builder &b, mx::GridOp op);
mlir::Value lower(Builder &b, mx::GridSampleOp op);
mlir::Value lower(Builder &b, mx::DeformOp op);
mlir::Value lower(Builder &b, mx::CorrelationOp op);

// Scatter.cpp
mlir::Value lower(Builder &b, mx::ScatterOp op);
mlir::Value lower(Builder &b, mx::RavelOp op);
mlir::Value lower(Builder &b, mx::SliceAssignOp op);
/// A `tensor` that is `base`, or zeros, with `updates` in or added to the slices at `positions`,
/// which count through the first `depth` axes. A position out of range is skipped.
mlir::Value scatter(Builder &b, mlir::Type tensor, mlir::Value positions, mlir::Value updates,
                    mlir::Value base, size_t depth, bool adds = false);

// Sequence.cpp
mlir::Value lower(Builder &b, mx::SequenceMaskOp op);
mlir::Value lower(Builder &b, mx::SequenceLastOp op);
mlir::Value lower(Builder &b, mx::SequenceReverseOp op);

// Slicing.cpp
mlir::Value lower(Builder &b, mx::SliceOp op);
mlir::Value lower(Builder &b, mx::SliceLikeOp op);
mlir::Value lower(Builder &b, mx::CropOp op);
Values lower(Builder &b, mx::SplitOp op);
mlir::Value lower(Builder &b, mx::ConcatOp op);
mlir::Value lower(Builder &b, mx::InsertOp op);
mlir::Value lower(Builder &b, mx::PadOp op);

// Sparse.cpp
mlir::Value lower(Builder &b, mx::CsrOp op);
mlir::Value lower(Builder &b, mx::StoredOp op);
mlir::Value lower(Builder &b, mx::RetainOp op);

// Statistics.cpp
mlir::Value lower(Builder &b, mx::CumsumOp op);
mlir::Value lower(Builder &b, mx::TallyOp op);
mlir::Value lower(Builder &b, mx::SearchOp op);
mlir::Value lower(Builder &b, mx::PercentileOp op);
Values lower(Builder &b, mx::UniqueOp op);
Values lower(Builder &b, mx::HawkesOp op);
mlir::Value lower(Builder &b, mx::CastLikeOp op);

} // namespace remx::legalize
