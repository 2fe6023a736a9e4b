// Gives a module that went through text its weights back.
#pragma once

#include "mlir/Pass/Pass.h"

namespace remx::mxnet {

/// A module attribute: the path of the parameter file that its `nn.constant` ops refer to.
constexpr llvm::StringLiteral paramsAttrName = "mx.params";

/// `mx-load-weights`: reads that file into `nn::weightsOf` the context. It does nothing to a module
/// without the attribute.
std::unique_ptr<mlir::Pass> createLoadWeightsPass();
void registerLoadWeightsPass();

} // namespace remx::mxnet
