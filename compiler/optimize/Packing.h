// Rearranges operands into the layouts that Tiles.h gives. Each is written as an `nn.compute`, so
// it is folded where the operand is constant and is an ordinary kernel where it is not.
#pragma once

#include "compiler/Tiles.h"
#include "compiler/Winograd.h"
#include "dialects/nn/Compute.h"

namespace remx {

/// New weights of f32 and of f64, before `user`.
mlir::Value constantVector(mlir::Operation *user, std::vector<float> values);
mlir::Value constantMatrix(mlir::Operation *user, const Matrix &matrix);

/// A dense tensor, computed just before `user`. It has the type that `element` gives.
mlir::Value pack(mlir::Operation *user, llvm::ArrayRef<nn::Expr> shape, nn::ElementFn element);
/// Has the compute that packs some f32 weights round them to `type`, and returns them.
mlir::Value storeAs(mlir::Value packed, mlir::Type type);

mlir::Value packDirect(nn::ConvOp conv, const DirectTile &tile, int64_t lanes);
mlir::Value packDirect(nn::MatmulOp matmul, const DirectTile &tile, int64_t lanes);
mlir::Value packWords(nn::ConvOp conv, int64_t width, int64_t factorsPerWord);
mlir::Value packWords(nn::MatmulOp matmul, int64_t width, int64_t factorsPerWord);
mlir::Value packWinograd(nn::ConvOp conv, const WinogradTile &tile, int64_t lanes);
mlir::Value packPlanar(nn::ConvOp conv);
mlir::Value packDepthwise(nn::ConvOp conv);
/// The recurrent weights, with a panel's width divided evenly between the gates.
mlir::Value packRecurrent(nn::RnnOp rnn, const RegisterTile &tile, int64_t lanes);

} // namespace remx
