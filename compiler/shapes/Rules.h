// The shape rule of each mx op, by the file that defines it.
#pragma once

#include "compiler/shapes/Inference.h"

namespace remx::shapes {

/// Applies its rule to each op.
void inferBlock(Inference &in, mlir::Block &block);

// Attention.cpp
void infer(Inference &in, mx::WindowScoreOp op);
void infer(Inference &in, mx::WindowContextOp op);
void infer(Inference &in, mx::WindowMaskOp op);

// Control.cpp
void infer(Inference &in, mx::ForeachOp op);
void infer(Inference &in, mx::WhileOp op);
void infer(Inference &in, mx::CondOp op);
void infer(Inference &in, mx::YieldOp op);

// Custom.cpp
void infer(Inference &in, mx::CustomOp op);

// Convolution.cpp
void infer(Inference &in, mx::ConvolutionOp op);
void infer(Inference &in, mx::DeconvolutionOp op);

// Creation.cpp
void infer(Inference &in, mx::WeightOp op);
void infer(Inference &in, mx::FillOp op);
void infer(Inference &in, mx::FillLikeOp op);
void infer(Inference &in, mx::ArangeOp op);
void infer(Inference &in, mx::ArangeLikeOp op);
void infer(Inference &in, mx::ShapeArrayOp op);
void infer(Inference &in, mx::MeasureOp op);

// Diagonal.cpp
void infer(Inference &in, mx::DiagonalOp op);

// Detection.cpp
void infer(Inference &in, mx::BoxNmsOp op);
void infer(Inference &in, mx::BoxIouOp op);
void infer(Inference &in, mx::BoxDecodeOp op);
void infer(Inference &in, mx::BoxEncodeOp op);
void infer(Inference &in, mx::MatchingOp op);
void infer(Inference &in, mx::MultiBoxPriorOp op);
void infer(Inference &in, mx::MultiBoxDetectionOp op);
void infer(Inference &in, mx::MultiBoxTargetOp op);
void infer(Inference &in, mx::ProposalOp op);

// Elementwise.cpp
void infer(Inference &in, mx::UnaryOp op);
void infer(Inference &in, mx::BinaryOp op);
void infer(Inference &in, mx::ScalarOp op);
void infer(Inference &in, mx::PReluOp op);
void infer(Inference &in, mx::CastOp op);
void infer(Inference &in, mx::MulticastOp op);
void infer(Inference &in, mx::WhereOp op);

// Fourier.cpp
void infer(Inference &in, mx::FourierOp op);
void infer(Inference &in, mx::CountSketchOp op);

// Image.cpp
void infer(Inference &in, mx::UpsampleOp op);
void infer(Inference &in, mx::BilinearResizeOp op);
void infer(Inference &in, mx::ImageResizeOp op);
void infer(Inference &in, mx::ImageToTensorOp op);
void infer(Inference &in, mx::ImageNormalizeOp op);
void infer(Inference &in, mx::ImageBorderOp op);
void infer(Inference &in, mx::ImageAdjustOp op);
void infer(Inference &in, mx::RandomWindowOp op);

// Indexing.cpp
void infer(Inference &in, mx::TakeOp op);
void infer(Inference &in, mx::EmbeddingOp op);
void infer(Inference &in, mx::PickOp op);
void infer(Inference &in, mx::GatherNdOp op);
void infer(Inference &in, mx::OneHotOp op);
void infer(Inference &in, mx::BooleanMaskOp op);
void infer(Inference &in, mx::MaskAssignOp op);
void infer(Inference &in, mx::CoordinatesOp op);
void infer(Inference &in, mx::CheckOp op);

// Layout.cpp
void infer(Inference &in, mx::RefineOp op);
void infer(Inference &in, mx::ReshapeOp op);
void infer(Inference &in, mx::ReshapeLikeOp op);
void infer(Inference &in, mx::ExpandDimsOp op);
void infer(Inference &in, mx::SqueezeOp op);
void infer(Inference &in, mx::TransposeOp op);
void infer(Inference &in, mx::SwapAxesOp op);
void infer(Inference &in, mx::ArrangeOp op);
void infer(Inference &in, mx::RollOp op);
void infer(Inference &in, mx::ReverseOp op);
void infer(Inference &in, mx::DepthToSpaceOp op);
void infer(Inference &in, mx::SpaceToDepthOp op);
void infer(Inference &in, mx::BroadcastOp op);
void infer(Inference &in, mx::BroadcastLikeOp op);
void infer(Inference &in, mx::TileOp op);
void infer(Inference &in, mx::RepeatOp op);
void infer(Inference &in, mx::PatchesOp op);

// LinearAlgebra.cpp
void infer(Inference &in, mx::MatrixPartOp op);
void infer(Inference &in, mx::DecomposeOp op);
void infer(Inference &in, mx::SolveOp op);
void infer(Inference &in, mx::TensorSolveOp op);
void infer(Inference &in, mx::LeastSquaresOp op);
void infer(Inference &in, mx::MatrixRankOp op);

// Normalization.cpp
void infer(Inference &in, mx::BatchNormOp op);
void infer(Inference &in, mx::LayerNormOp op);
void infer(Inference &in, mx::GroupNormOp op);
void infer(Inference &in, mx::L2NormalizeOp op);
void infer(Inference &in, mx::LrnOp op);
void infer(Inference &in, mx::SoftmaxOp op);

// Ordering.cpp
void infer(Inference &in, mx::TopOp op);
void infer(Inference &in, mx::MarkOp op);

// Pooling.cpp
void infer(Inference &in, mx::PoolingOp op);
void infer(Inference &in, mx::GlobalPoolingOp op);
void infer(Inference &in, mx::AdaptivePoolingOp op);

// Product.cpp
void infer(Inference &in, mx::FullyConnectedOp op);
void infer(Inference &in, mx::DotOp op);
void infer(Inference &in, mx::BatchDotOp op);
void infer(Inference &in, mx::ContractOp op);
void infer(Inference &in, mx::CrossOp op);
void infer(Inference &in, mx::PolyvalOp op);

// Quantization.cpp
void infer(Inference &in, mx::SaturateOp op);
void infer(Inference &in, mx::ByTypeOp op);

// Random.cpp
void infer(Inference &in, mx::RandomOp op);
void infer(Inference &in, mx::RandomLikeOp op);
void infer(Inference &in, mx::CategoricalOp op);
void infer(Inference &in, mx::MultinomialOp op);
void infer(Inference &in, mx::ShuffleOp op);
void infer(Inference &in, mx::UniqueZipfianOp op);
void infer(Inference &in, mx::DensityOp op);

// Reduction.cpp
void infer(Inference &in, mx::ReduceOp op);
void infer(Inference &in, mx::AverageOp op);
void infer(Inference &in, mx::NormOp op);

// Regions.cpp
void infer(Inference &in, mx::RoiPoolOp op);
void infer(Inference &in, mx::MaskTargetOp op);

// Sampling.cpp
void infer(Inference &in, mx::GridOp op);
void infer(Inference &in, mx::GridSampleOp op);
void infer(Inference &in, mx::DeformOp op);
void infer(Inference &in, mx::CorrelationOp op);

// Scatter.cpp
void infer(Inference &in, mx::ScatterOp op);
void infer(Inference &in, mx::RavelOp op);
void infer(Inference &in, mx::SliceAssignOp op);

// Sequence.cpp
void infer(Inference &in, mx::RnnOp op);
void infer(Inference &in, mx::CtcLossOp op);
void infer(Inference &in, mx::SequenceMaskOp op);
void infer(Inference &in, mx::SequenceLastOp op);
void infer(Inference &in, mx::SequenceReverseOp op);

// Slicing.cpp
void infer(Inference &in, mx::SliceOp op);
void infer(Inference &in, mx::SliceLikeOp op);
void infer(Inference &in, mx::CropOp op);
void infer(Inference &in, mx::SplitOp op);
void infer(Inference &in, mx::ConcatOp op);
void infer(Inference &in, mx::InsertOp op);
void infer(Inference &in, mx::PadOp op);

// Sparse.cpp
void infer(Inference &in, mx::CsrOp op);
void infer(Inference &in, mx::StoredOp op);
void infer(Inference &in, mx::RetainOp op);

// Statistics.cpp
void infer(Inference &in, mx::CumsumOp op);
void infer(Inference &in, mx::TallyOp op);
void infer(Inference &in, mx::SearchOp op);
void infer(Inference &in, mx::PercentileOp op);
void infer(Inference &in, mx::UniqueOp op);
void infer(Inference &in, mx::HawkesOp op);
void infer(Inference &in, mx::CastLikeOp op);

} // namespace remx::shapes
