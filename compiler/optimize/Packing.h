// Rearranges operands into the layouts that Tiles.h gives. Each is written as an `nn.compute`, so
// it is folded where the operand is constant and is an ordinary kernel where it is not.
#pragma once

#include "compiler/Tiles.h"
#include "dialects/nn/Compute.h"

namespace remx {

/// A dense f32 tensor, computed just before `user`.
mlir::Value pack(mlir::Operation *user, llvm::ArrayRef<nn::Expr> shape, nn::ElementFn element);

mlir::Value packDirect(nn::ConvOp conv, const DirectTile &tile, int64_t lanes);
mlir::Value packDirect(nn::MatmulOp matmul, const DirectTile &tile, int64_t lanes);
mlir::Value packWinograd(nn::ConvOp conv, const WinogradTile &tile, int64_t lanes);
mlir::Value packPlanar(nn::ConvOp conv);
mlir::Value packDepthwise(nn::ConvOp conv);
/// The recurrent weights, with a panel's width divided evenly between the gates.
mlir::Value packRecurrent(nn::RnnOp rnn, const RegisterTile &tile, int64_t lanes);

/// Gives `conv` an input that holds its padding as real zeros.
void padInput(nn::ConvOp conv);

} // namespace remx
