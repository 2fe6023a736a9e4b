// Evaluates indices, loads and stores for several consecutive values of one variable at once.
#pragma once

#include "compiler/codegen/Emitter.h"

namespace remx::codegen {

/// A tensor in memory.
struct Array {
  mlir::Value base;
  mlir::Type element;
  Shape strides;
  /// Whether `base` suits the widest access. Lanes must then start at a multiple of their count.
  bool isAligned = false;

  Expr offsetOf(llvm::ArrayRef<Expr> indices) const { return nn::dot(indices, strides); }
};

/// Lane k stands for `variable + k`. Whatever does not depend on the variable stays a scalar.
class Lanes {
public:
  /// One lane, and no variable.
  explicit Lanes(Emitter &emitter) : emitter(&emitter) {}
  Lanes(Emitter &emitter, const Expr &variable, int64_t count)
      : emitter(&emitter), variable(idOf(variable)), count(count) {}

  /// These lanes, with those from number `remaining` on switched off.
  Lanes upTo(const Expr &remaining) const;
  /// These lanes, with those before number `first` switched off.
  Lanes from(const Expr &first) const;
  /// These lanes, with those switched off where `condition` is false.
  Lanes where(mlir::Value condition) const;
  /// Null if every lane is on.
  mlir::Value mask() const { return active; }
  std::optional<unsigned> index() const { return variable; }
  bool varies(const Expr &expr) const { return variable && expr.usesIndex(*variable); }

  mlir::Type typeOf(mlir::Type element) const;
  /// `value` in every lane, unless it is a vector already.
  mlir::Value spread(mlir::Value value) const;

  /// `operands` are the values of v0, v1, ...
  mlir::Value eval(const Expr &expr, mlir::ValueRange operands = {}) const;
  /// Lanes that are off touch no memory, and load zero.
  mlir::Value load(const Array &array, const Expr &offset, mlir::ValueRange operands = {}) const;
  void store(mlir::Value value, const Array &array, const Expr &offset) const;

private:
  mlir::Value iota(mlir::Type element) const;
  /// Compares the number of each lane with `bound`.
  Lanes whereNumber(mlir::arith::CmpIPredicate predicate, const Expr &bound) const;
  mlir::Value addresses(const Array &array, const Expr &offset, mlir::ValueRange operands) const;
  mlir::Value loadStored(const Array &array, const Expr &offset, mlir::ValueRange operands) const;
  mlir::Value loadStrided(const Array &array, const Expr &offset, const Expr &stride) const;
  /// Of the access to all lanes of consecutive elements.
  unsigned alignmentAt(const Array &array, const Expr &offset) const;
  mlir::Value maskOrAll() const;
  bool avoidsMask(const Array &array, const Expr &offset, bool isSlow = false) const;
  /// Stores the lanes below `limit`, which are fewer than all, in pieces that halve in size.
  void storeInPieces(mlir::Value value, const Array &array, const Expr &offset) const;
  /// The first `first` of these lanes, all switched on.
  Lanes only(int64_t first) const { return {*emitter, Expr::index(variable.value_or(0)), first}; }
  /// These lanes, with a mask that is never avoided.
  Lanes masked() const;
  /// Puts the lanes `step` apart, with zeros between.
  mlir::Value spaceOut(mlir::Value vector, int64_t step) const;

  Emitter *emitter;
  std::optional<unsigned> variable;
  int64_t count = 1;
  mlir::Value active;
  /// How many lanes are on, if that is all that the mask says.
  std::optional<Expr> limit;
};

/// Runs `body` on the vectors numbered [first, last) of an axis of `extent`, with `variable` at the
/// start of each. A last vector that is not full gets its own copy of the body, with a mask.
Values forEachVector(Emitter &emitter, const Expr &variable, const Expr &extent, int64_t width,
                     const Expr &first, const Expr &last, const Values &carried,
                     llvm::function_ref<Values(const Lanes &, const Values &)> body);
/// The same over a whole axis, with a new variable and nothing carried.
void forEachVector(Emitter &emitter, const Expr &extent, int64_t width,
                   llvm::function_ref<void(const Expr &, const Lanes &)> body);

} // namespace remx::codegen
