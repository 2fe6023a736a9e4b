// What the passes tell each other about a module whose kernels run on a GPU. Its `Target` is then
// the processor of the host program.
#pragma once

#include "dialects/exec/Ops.h"

#include "mlir/IR/BuiltinOps.h"

namespace remx {

constexpr llvm::StringLiteral cudaTargetName = "cuda";
/// Marks the module.
constexpr llvm::StringLiteral cudaAttrName = "remx.cuda";
/// The text of all its kernels, once that is printed.
constexpr llvm::StringLiteral cudaSourceAttrName = "remx.cuda_source";

/// Whether `op` is, or is in, such a module.
bool targetsCuda(mlir::Operation *op);

/// How to launch the GPU function that has the name of an `exec.kernel`, on which this is kept.
struct DeviceLaunch {
  static std::optional<DeviceLaunch> of(exec::KernelOp kernel);
  void attachTo(exec::KernelOp kernel) const;

  std::string algorithm;
  nn::Expr blocks;
  int64_t threads = 0, sharedBytes = 0;
  /// The parameters that follow the addresses.
  std::vector<std::string> symbols;
};

} // namespace remx
