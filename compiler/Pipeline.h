// The order of the passes.
#pragma once

#include "compiler/Compile.h"

#include "mlir/Pass/PassManager.h"

namespace remx {

struct Stage {
  /// The name of the IR that it leaves, as `--emit` takes it.
  llvm::StringLiteral name;
  /// What it is doing, for a progress line.
  llvm::StringLiteral activity;
  /// Adds its passes to a pass manager for a module.
  void (*addPasses)(mlir::OpPassManager &, const CompileOptions &);
};

/// The whole pipeline, from the importer's output to the LLVM dialect.
llvm::ArrayRef<Stage> stages();

/// The stages that remain once algorithms are chosen and constants are folded.
llvm::ArrayRef<Stage> stagesAfterFolding();

} // namespace remx
