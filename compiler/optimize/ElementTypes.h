// Changes the types in which a product takes its operands.
#pragma once

#include "dialects/nn/Ops.h"

namespace remx {

/// `tensor` in another element type, computed just before `user`.
mlir::Value convertElements(mlir::Operation *user, mlir::Value tensor, mlir::Type element);

/// The f16 or bf16 that the f32 `tensor` was widened from, perhaps moved about since; or null.
mlir::Type narrowOrigin(mlir::Value tensor);

/// Makes a product of integers one of f32, which is exact while its sums stay below 2^24.
void multiplyInFloats(nn::ConvOp conv);
void multiplyInFloats(nn::MatmulOp matmul);

// These change the bias of a convolution or matmul of integers, to make up for what its kernel
// does.
/// It adds `offset` to the input.
void correctForOffset(mlir::Operation *product, int64_t offset);
/// It adds the products of weights that are two channels apart within each four.
void correctForPairing(mlir::Operation *product);

} // namespace remx
