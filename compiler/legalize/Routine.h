// Calls the freestanding C++ of compiler/routines, for what no formula of one element can say.
#pragma once

#include "compiler/legalize/Element.h"

#include <variant>

namespace remx::legalize {

struct Routine {
  /// A floating-point value is a real; an integer, bool or `Expr` is an integer.
  struct Number : std::variant<Expr, double> {
    // NOLINTBEGIN(google-explicit-constructor): a list of numbers reads as a call's arguments.
    Number(const Expr &value) : variant(value) {}
    Number(std::integral auto value) : variant(Expr(int64_t(value))) {}
    Number(std::floating_point auto value) : variant(double(value)) {}
    // NOLINTEND(google-explicit-constructor)
  };

  std::string name;
  llvm::SmallVector<mlir::Value> operands;
  /// Workspace is one more result, which nothing reads.
  llvm::SmallVector<mlir::Type> results;
  std::vector<Number> numbers;
  /// Independent pieces of work, for threads to share.
  Expr items = 1;
  /// An estimate for all of them, on one core.
  Expr cycles = 0;
};

mlir::ResultRange call(Builder &b, const Routine &routine);

/// "sort_f32", for a routine that is exported once for each element type.
std::string nameFor(llvm::StringRef stem, mlir::Type tensorOrElement);

/// The elements of a routine's result, in the shape and element type of `tensor`.
mlir::Value restore(Builder &b, mlir::Value result, mlir::Type tensor);

/// Fails the run with `message` if `isFault` holds at any position of `shape`.
void rejectWhere(Builder &b, Indices shape, llvm::StringRef message, Formula isFault);

/// Defines `extent`, a symbol from `Inference::dataDependentExtent`, as the one i64 in `count`.
void measure(Builder &b, const Expr &extent, mlir::Value count);

/// The positions of the true elements of a vector, as i64. Their number defines `count`, and the
/// rest of the result, which is as long as the vector, is undefined.
mlir::Value nonzero(Builder &b, mlir::Value mask, const Expr &count);

} // namespace remx::legalize
