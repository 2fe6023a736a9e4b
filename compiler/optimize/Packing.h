// Rearranges operands into the layouts that Tiles.h gives. Each is written as an `nn.compute`, so
// it is folded where the operand is constant and is an ordinary kernel where it is not.
#pragma once

#include "compiler/Tiles.h"
#include "compiler/Winograd.h"
#include "dialects/nn/Compute.h"

namespace remx {

/// A new weight of f64, before `user`.
mlir::Value constantMatrix(mlir::Operation *user, const Matrix &matrix);

/// A dense f32 tensor, computed just before `user`.
mlir::Value pack(mlir::Operation *user, llvm::ArrayRef<nn::Expr> shape, nn::ElementFn element);

mlir::Value packDirect(nn::ConvOp conv, const DirectTile &tile, int64_t lanes);
mlir::Value packDirect(nn::MatmulOp matmul, const DirectTile &tile, int64_t lanes);
mlir::Value packWinograd(nn::ConvOp conv, const WinogradTile &tile, int64_t lanes);
mlir::Value packPlanar(nn::ConvOp conv);
mlir::Value packDepthwise(nn::ConvOp conv);
/// The recurrent weights, with a panel's width divided evenly between the gates.
mlir::Value packRecurrent(nn::RnnOp rnn, const RegisterTile &tile, int64_t lanes);

} // namespace remx
