// What a shape rule can ask and assert.
#pragma once

#include "compiler/shapes/Facts.h"
#include "compiler/shapes/Unknowns.h"
#include "dialects/mx/Ops.h"
#include "dialects/nn/Hints.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace remx::shapes {

using nn::Expr;
using nn::Shape;

/// Extents that ops leave open, kept from one sweep over the function to the next.
struct OpenShapes {
  Unknowns unknowns;
  /// Absent while even the rank is open.
  llvm::MapVector<mlir::Value, std::optional<Shape>> shapes;
};

/// One sweep over a function. It changes nothing until asked to.
///
/// Only an op's first failure is reported and its results are then discarded, so a rule need return
/// early only where it could not go on safely. A message completes "node 'x' (Op): ".
class Inference {
public:
  static constexpr size_t anyRank = SIZE_MAX;

  Inference(mlir::func::FuncOp function, OpenShapes &open);

  /// Runs `rule` for `op`, unless an operand has no shape because of an earlier failure.
  void apply(mlir::Operation *op, llvm::function_ref<void()> rule);
  /// Infers a region of the current op, whose arguments must be defined, with `checkYield` as the
  /// rule of its terminator. The op may then use the shapes of the values `leaving` it. False after
  /// a failure.
  bool enter(mlir::Region &region, mlir::ValueRange leaving, llvm::function_ref<void()> checkYield);
  bool hasFailed() const { return failures > 0; }
  /// Writes the types that are known. After a failure, they show how far the graph makes sense.
  void assignTypes();
  /// Writes the types, guards, refinements and hints into the function.
  void commit();

  Shape shape(mlir::Value tensor);
  mlir::Type element(mlir::Value tensor) const { return tensors.at(tensor).element; }
  bool isRanked(mlir::Value tensor) const { return tensors.at(tensor).shape.has_value(); }
  /// The shape as text, for messages.
  std::string describe(mlir::Value tensor) { return nn::str(shape(tensor)); }

  /// Also guards that the tensor is not empty, unless that depends on the data, or the function has
  /// NumPy shapes and the extent is the constant 0.
  void define(mlir::Value result, Shape shape, mlir::Type element);
  void defineLike(mlir::Value result, mlir::Value tensor) {
    define(result, shape(tensor), element(tensor));
  }
  /// Leaves to the consumers each `mx::unknownExtent`, or without `declared` the whole shape.
  void defineOpen(mlir::Value result, std::optional<llvm::ArrayRef<int64_t>> declared,
                  mlir::Type element);
  /// A new symbol for a count that depends on the data and is typically `typical`.
  Expr dataDependentExtent(const Expr &typical);
  /// `count` as an extent, where a negative one means that there is nothing.
  Expr countAsExtent(const Expr &count) const;

  void fail(const std::string &message);
  /// Guards that `condition` is at least zero.
  void require(const Expr &condition, const std::string &message) { guard({condition}, message); }
  /// Guards that two extents are equal, and returns the simpler.
  Expr equate(const Expr &a, const Expr &b, const std::string &message);
  /// Guards that `divisor` divides `extent`, and returns the quotient.
  Expr divide(const Expr &extent, const Expr &divisor, const std::string &message);
  /// Guards that an operand has shape `expected`, and gives it those very extents for the lowering.
  void expect(mlir::Value operand, const Shape &expected, const std::string &message);
  /// The same for the operand that MXNet calls `role`, when the op's first input decides its shape.
  void expectRole(mlir::Value operand, const Shape &expected, llvm::StringRef role);

  bool checkRank(mlir::Value tensor, size_t least, size_t most);
  bool checkRank(mlir::Value tensor, size_t rank) { return checkRank(tensor, rank, rank); }
  /// `axis` counted from the first, if a tensor of `rank` has it.
  std::optional<size_t> checkAxis(int64_t axis, size_t rank);
  bool checkAxes(llvm::ArrayRef<int64_t> axes, size_t rank);
  void checkSize(const Shape &shape);
  void checkFloat(mlir::Value tensor);
  /// Checks the types of a convolution's or a dense layer's operands, and gives that of its result.
  mlir::Type checkFactors(mlir::Value input, mlir::Value weight, bool isInteger);
  /// The shape of `tensor`, if it is (N, C, H, W) of floats. Guards that the images have pixels.
  std::optional<Shape> checkImages(mlir::Value tensor);
  /// The one element type that `operands` must have.
  mlir::Type commonElement(mlir::ValueRange operands);
  /// The one shape that `operands` must have.
  Shape commonShape(mlir::ValueRange operands);

  /// Whether to compile for `extent` being 1. For a symbolic one that goes by the hints, so the
  /// caller must guard its choice.
  bool isTypicallyOne(const Expr &extent) const;
  /// Of two extents that broadcast together, the one to which the other stretches.
  Expr wider(const Expr &a, const Expr &b) const;
  /// The shape to which `operands` broadcast, apart from their last `kept` axes. Afterwards, the
  /// extents that stretch are exactly those that are the constant 1.
  Shape broadcast(mlir::ValueRange operands, size_t kept = 0);
  /// The same for one operand, whose leading axes must stretch to `target`.
  void stretch(mlir::Value operand, llvm::ArrayRef<Expr> target, const std::string &message);

private:
  struct Tensor {
    /// Absent for a weight whose rank is still open.
    std::optional<Shape> shape;
    mlir::Type element;
  };
  struct Guard {
    mlir::Operation *before;
    mlir::Location location;
    Shape conditions;
    std::string message;
  };

  void guard(llvm::ArrayRef<Expr> conditions, const std::string &message);
  bool dependsOnData(const Expr &extent) const;

  mlir::func::FuncOp function;
  OpenShapes &open;
  Facts facts;
  nn::Hints typicalValue;
  /// Those of the function, and those for the symbols that this sweep adds.
  mlir::NamedAttrList hints;
  llvm::SmallVector<std::string> dataDependentSymbols;
  llvm::DenseMap<mlir::Value, Tensor> tensors;
  std::vector<Guard> guards;
  llvm::MapVector<mlir::OpOperand *, Shape> refinements;

  mlir::Operation *current;
  mlir::Location location;
  bool currentHasFailed = false;
  unsigned failures = 0;
};

} // namespace remx::shapes
