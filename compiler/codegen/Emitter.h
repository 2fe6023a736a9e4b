// A thin layer over OpBuilder, so that kernel generators read like the loop nests they emit. Index
// arithmetic is written with nn::Expr, whose indices are this emitter's variables.
#pragma once

#include "dialects/nn/Ops.h"
#include "dialects/nn/Ranges.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

#include <cmath>
#include <functional>
#include <map>

namespace remx::codegen {

using nn::Expr;
using nn::Shape;
using Values = llvm::SmallVector<mlir::Value>;

inline unsigned idOf(const Expr &variable) { return variable.asAtom()->id; }

class Emitter {
public:
  /// Emits at the end of `entry`. `loadSymbol` is asked once for each symbol, in that block.
  Emitter(mlir::Location location, mlir::Block *entry,
          std::function<mlir::Value(llvm::StringRef)> loadSymbol);

  template <typename Op, typename... Args>
  mlir::Value make(Args &&...args) {
    return builder.create<Op>(std::forward<Args>(args)...)->getResult(0);
  }

  /// A variable without a value yet. Variables are i64 and never negative.
  Expr declare() { return Expr::index(variableCount++); }
  bool isBound(unsigned id) const { return bindings.contains(id); }
  /// Runs `body` with `variable` set to `value`.
  void with(const Expr &variable, const Expr &value, llvm::function_ref<void()> body);
  /// A new variable that holds `value` until the enclosing loop or branch ends.
  Expr let(mlir::Value value);
  Expr let(const Expr &value);
  /// Records that `variable` is below `extent`, if that is a number.
  void limit(const Expr &variable, const Expr &extent);

  /// The i64 value of `expr`. Each part is computed once, outside every loop that it does not use.
  mlir::Value eval(const Expr &expr);
  /// The operation of a FloorDiv, Min or Max atom, on integers or vectors of them.
  mlir::Value apply(const nn::Atom &atom, mlir::Value lhs, mlir::Value rhs);
  /// An i1 that says whether every expression is at least zero; null if the ranges prove it.
  mlir::Value test(llvm::ArrayRef<Expr> conditions);
  /// The address `offset` elements past `base`.
  mlir::Value advance(mlir::Value base, mlir::Type element, const Expr &offset);
  /// A number of `type`, in every lane if that is a vector.
  mlir::Value constant(double value, mlir::Type type);

  /// Runs `body` for begin <= `variable` < end, passing `carried` from each round to the next.
  Values loop(const Expr &variable, const Expr &begin, const Expr &end, int64_t step,
              const Values &carried, llvm::function_ref<Values(const Values &)> body);
  /// The same with a new variable, or with a plain number where there is exactly one round.
  Values loop(const Expr &begin, const Expr &end, const Values &carried,
              llvm::function_ref<Values(const Expr &, const Values &)> body);
  void loop(const Expr &begin, const Expr &end, llvm::function_ref<void(const Expr &)> body,
            int64_t step = 1);

  /// A null `condition` counts as true.
  Values choose(mlir::Value condition, mlir::TypeRange types, llvm::function_ref<Values()> then,
                llvm::function_ref<Values()> otherwise);
  void when(mlir::Value condition, llvm::function_ref<void()> then,
            llvm::function_ref<void()> otherwise = nullptr);

  /// Runs `body`, which fills blocks that later code may bypass, and forgets what it evaluated.
  void bypassable(llvm::function_ref<void()> body);

  mlir::ImplicitLocOpBuilder builder;
  /// What is known of the variables in scope.
  nn::Ranges ranges;
  /// Whether a branch or a few narrower stores beat one with a mask.
  bool hasSlowMaskedStores = false;
  /// Whether 64-bit arithmetic takes several instructions, so that small numbers should use 32.
  bool narrowsIndices = false;

private:
  struct Scope {
    /// The loop or branch that this scope is the body of, if any.
    mlir::Operation *op = nullptr;
    std::map<Expr, mlir::Value> known;
    llvm::SmallVector<unsigned> variables;
  };
  struct Binding {
    mlir::Value value;
    size_t depth = 0;
    double magnitude = HUGE_VAL;
  };

  void bind(const Expr &variable, const Binding &binding);
  /// A number that the absolute value never exceeds.
  double magnitudeOf(const Expr &expr) const;
  /// Runs `body` in a new scope, at the end of `block` if one is given.
  void enter(mlir::Block *block, llvm::function_ref<void()> body);
  size_t depthOf(const Expr &expr) const;
  mlir::Value compute(const Expr &expr, size_t depth);
  /// `result`, as `operation` of `a` and `b`.
  mlir::Value combine(const Expr &result, const Expr &a, const Expr &b,
                      llvm::function_ref<mlir::Value(mlir::Value, mlir::Value)> operation);

  std::function<mlir::Value(llvm::StringRef)> loadSymbol;
  std::vector<Scope> scopes;
  llvm::DenseMap<unsigned, Binding> bindings;
  unsigned variableCount = 0;
};

} // namespace remx::codegen
