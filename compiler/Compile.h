// Takes an imported graph through the pipeline. Errors are MLIR diagnostics on the module's
// context.
#pragma once

#include "compiler/Calibration.h"
#include "runtime/format/Contents.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectRegistry.h"

#include <functional>
#include <string>

namespace remx {

struct CompileOptions {
  /// "host", "cuda", "x86-64-v3", "x86-64-v4", "aarch64" or one of LLVM's CPU names.
  std::string target = "host";
  /// "auto" lets the cost model choose, "onednn" and "nvidia" call those wherever they apply, and
  /// "none" calls none.
  std::string libraries = "auto";
  /// "f32"; "strict" to rule out the algorithms that change the arithmetic; "f16" or "bf16"; for a
  /// CPU "int8", and for cuda "tf32".
  std::string precision = "f32";
  /// For "int8".
  Calibration calibration;
  /// Techniques to use or avoid whatever they cost, as `Forcing::set` takes them.
  std::string force;
  /// Told the name of each stage as it starts.
  std::function<void(llvm::StringRef)> progress;
};

/// What is wrong with that option, or else nothing.
std::string problemWithLibraries(const CompileOptions &options);
std::string problemWithPrecision(const CompileOptions &options);

/// Registers every dialect that the pipeline reads or writes.
void registerDialects(mlir::DialectRegistry &registry);

/// Runs shape inference alone, leaving `module` in the mx dialect with every type ranked.
mlir::LogicalResult inferShapes(mlir::ModuleOp module);

/// Compiles `module`, which is consumed: it is left in a low-level form.
mlir::FailureOr<format::Contents> compile(mlir::ModuleOp module, const CompileOptions &options);

/// The stages that `emit` takes, in pipeline order.
llvm::ArrayRef<llvm::StringLiteral> emitStages();

/// Compiles `module` as far as `stage` and returns its IR or assembly there.
mlir::FailureOr<std::string> emit(mlir::ModuleOp module, const CompileOptions &options,
                                  llvm::StringRef stage);

/// The CPU name and features that `target` stands for on this machine, as a cache key.
std::string describeTarget(llvm::StringRef target);

} // namespace remx
