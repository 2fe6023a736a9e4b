// The tables that map MXNet's operator names onto mx ops. Each family has one, in operators/.
#pragma once

#include "frontends/mxnet/Graph.h"

#include "mlir/IR/ValueRange.h"

#include <functional>

namespace remx::mxnet {

class Call;

/// What an input is to its operator.
enum class Slot : uint8_t {
  Data,
  /// Data whose shape the result keeps, so that a model's input shape can be guessed from further
  /// on.
  Through,
  /// A variable here must have a stored value.
  Weight,
  /// Only training reads it. Labels come last.
  Label,
};

/// The values of a node's outputs.
struct Outputs : llvm::SmallVector<mlir::Value, 1> {
  // NOLINTBEGIN(google-explicit-constructor): most import functions return one value.
  Outputs(mlir::Value value) : SmallVector{value} {}
  Outputs(mlir::ValueRange values) : SmallVector(values.begin(), values.end()) {}
  Outputs(mlir::ResultRange values) : Outputs(mlir::ValueRange(values)) {}
  // NOLINTEND(google-explicit-constructor)
};

using ImportFn = std::function<Outputs(Call &)>;

struct Operator {
  /// The name and its aliases, between spaces. Each may also carry the prefix `_sparse_`.
  const char *names;
  ImportFn import;
  /// Inputs beyond these are data.
  std::vector<Slot> slots;
  /// The names of the visible outputs, unless there is just `output`.
  std::vector<std::string> (*outputs)(const Node &) = nullptr;
  /// The names of the last inputs, if they are auxiliary states. Files from before MXNet 0.9 leave
  /// them out.
  std::vector<const char *> states;

  Slot slot(size_t input) const { return input < slots.size() ? slots[input] : Slot::Data; }
};

struct Family {
  /// Its heading in docs/operators.md. Tables may share one.
  const char *title;
  std::vector<Operator> (*operators)();
};

llvm::ArrayRef<Family> families();

/// Null if remx does not support it.
const Operator *findOperator(llvm::StringRef name);

/// `output0`, `output1`, ...
std::vector<std::string> numberedOutputs(size_t count);
/// The names that MXNet gives when an operator declares none: `output` for one, else numbered.
std::vector<std::string> unnamedOutputs(size_t count);

std::vector<Operator> attentionOperators();
std::vector<Operator> controlOperators();
std::vector<Operator> convolutionOperators();
std::vector<Operator> creationOperators();
std::vector<Operator> detectionOperators();
std::vector<Operator> diagonalOperators();
std::vector<Operator> elementwiseOperators();
std::vector<Operator> fourierOperators();
std::vector<Operator> fusedOperators();
std::vector<Operator> imageOperators();
std::vector<Operator> indexingOperators();
std::vector<Operator> layoutOperators();
std::vector<Operator> linearAlgebraOperators();
std::vector<Operator> normalizationOperators();
std::vector<Operator> orderingOperators();
std::vector<Operator> poolingOperators();
std::vector<Operator> productOperators();
std::vector<Operator> quantizedOperators();
std::vector<Operator> randomOperators();
std::vector<Operator> reductionOperators();
std::vector<Operator> regionOperators();
std::vector<Operator> samplingOperators();
std::vector<Operator> scatterOperators();
std::vector<Operator> sequenceOperators();
std::vector<Operator> slicingOperators();
std::vector<Operator> sparseOperators();
std::vector<Operator> statisticsOperators();

} // namespace remx::mxnet
