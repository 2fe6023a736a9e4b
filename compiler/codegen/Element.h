// Generates the body of an `nn.compute`, for one element or for a vector of them.
#pragma once

#include "compiler/codegen/TensorEmitter.h"

#include "llvm/ADT/SparseBitVector.h"

namespace remx::codegen {

using Combine = llvm::function_ref<mlir::Value(mlir::Value, mlir::Value)>;

/// Threads that share out the steps of some reductions. All of them must reach each of those.
struct Team {
  Expr member;
  int64_t size = 1;
  /// With the lanes that a member takes at a time.
  llvm::DenseMap<mlir::Operation *, int64_t> reductions;
  /// Gives each member the combination of all their values.
  std::function<mlir::Value(mlir::Value, Combine)> gather;
};

/// A body in terms of a kernel's variables, with each read's indices reduced to one offset.
class Formula {
public:
  using Variables = llvm::SparseBitVector<>;

  /// The element of `compute` at `indices`. Reads of `inRegisters` touch no memory.
  Formula(TensorEmitter &kernel, nn::ComputeOp compute, llvm::ArrayRef<Expr> indices,
          mlir::Value inRegisters = {});

  /// Rewrites every expression.
  void map(llvm::function_ref<Expr(const Expr &)> rewrite);
  const Shape &exprsOf(mlir::Operation *op) const { return exprs.at(op); }
  const Expr &variableOf(nn::ReduceOp reduce) const { return reduceVariables.at(reduce); }
  /// The variables from outside `op` on which its value depends.
  const Variables &variablesOf(mlir::Operation *op) const { return variables.at(op); }

  nn::ComputeOp compute;
  Team team;

private:
  void findVariables();

  llvm::DenseMap<mlir::Operation *, Shape> exprs;
  llvm::DenseMap<mlir::Operation *, Expr> reduceVariables;
  llvm::DenseMap<mlir::Operation *, Variables> variables;
};

/// The values of a formula that are computed so far. It is copied on entering a loop or a branch.
class Element {
public:
  Element(TensorEmitter &kernel, const Formula &formula) : kernel(&kernel), formula(&formula) {}

  /// Supplies the value of every read of `tensor`.
  void provide(mlir::Value tensor, mlir::Value value);
  /// Computes whatever depends only on variables that are bound by now.
  void hoist(const Lanes &lanes);
  /// Computes the rest, and returns the element.
  mlir::Value finish(const Lanes &lanes);

private:
  mlir::Value emitBlock(mlir::Block &block, const Lanes &lanes);
  mlir::Value emit(mlir::Operation *op, const Lanes &lanes);
  mlir::Value emitArithmetic(mlir::Operation *op, const Lanes &lanes);
  mlir::Value emitWhen(nn::WhenOp when, const Lanes &lanes);
  mlir::Value emitReduceInLanes(nn::ReduceOp reduce, const Lanes &lanes);
  mlir::Value emitReduceAcrossLanes(nn::ReduceOp reduce, int64_t width);
  mlir::Value emitReduceInTeam(nn::ReduceOp reduce);
  bool varies(mlir::Operation *op, const Lanes &lanes) const;

  TensorEmitter *kernel;
  const Formula *formula;
  llvm::DenseMap<mlir::Value, mlir::Value> values;
};

/// Whether `reduce` starts at zero, has no other inside it, and reads at fixed strides.
bool fitsLanes(const Formula &formula, nn::ReduceOp reduce);
/// How many lanes to reduce across, if `reduce` is the same in all the lanes around it; or 1.
int64_t widthAcrossLanes(const TensorEmitter &kernel, const Formula &formula, nn::ReduceOp reduce);

} // namespace remx::codegen
