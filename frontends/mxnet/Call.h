// One node of the graph, as the function that imports its operator sees it.
#pragma once

#include "dialects/mx/Ops.h"
#include "frontends/mxnet/AttributeText.h"
#include "frontends/mxnet/Operators.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "llvm/ADT/StringSet.h"

namespace remx::mxnet {

/// No accessor fails: it notes the problem and returns a harmless value, so that import functions
/// are straight-line code and a user hears of every problem at once. An attribute is required
/// unless a default is given, `None` counts as absent, and one that nothing reads is a problem.
class Call {
public:
  template <typename T>
  using Choices = std::initializer_list<std::pair<const char *, T>>;

  /// `standIn` takes the place of an input that the node lacks.
  Call(mlir::ImplicitLocOpBuilder &builder, const Graph &graph, const Node &node,
       mlir::ValueRange inputs, mlir::Value standIn)
      : builder(builder), graph(graph), node(node), standIn(standIn), values(inputs) {}

  mlir::Value input(size_t position = 0);
  /// Null unless `present`.
  mlir::Value inputIf(bool present, size_t position) { return present ? input(position) : nullptr; }
  /// All of them, for an operator that takes one or more.
  mlir::ValueRange inputs();

  bool has(llvm::StringRef key) { return text(key).has_value(); }
  bool flag(llvm::StringRef key, bool otherwise = false);
  int64_t integer(llvm::StringRef key, std::optional<int64_t> otherwise = {});
  double real(llvm::StringRef key, std::optional<double> otherwise = {});
  /// A field that MXNet keeps in 32 bits.
  double single(llvm::StringRef key, std::optional<double> otherwise = {});
  Ints tuple(llvm::StringRef key, const std::optional<Ints> &otherwise = {});
  /// A tuple for which absent or empty means `count` times `value`.
  Ints tupleOr(llvm::StringRef key, size_t count, int64_t value);
  llvm::SmallVector<double, 4> reals(llvm::StringRef key, double otherwise);
  /// A tuple that may hold `None`.
  llvm::SmallVector<std::optional<int64_t>, 4> bounds(llvm::StringRef key);
  mlir::Type dtype(mlir::Type otherwise, llvm::StringRef key = "dtype");
  /// Null if absent.
  mlir::IntegerAttr optionalInteger(llvm::StringRef key);
  mlir::DenseI64ArrayAttr optionalTuple(llvm::StringRef key);

  template <typename T>
  T choice(llvm::StringRef key, Choices<T> choices, const char *otherwise = nullptr) {
    auto names = llvm::to_vector_of<std::string>(llvm::make_first_range(choices));
    return choices.begin()[choose(key, names, otherwise)].second;
  }

  /// Accepts attributes that cannot change the result.
  void ignore(llvm::ArrayRef<llvm::StringRef> keys) { read.insert_range(keys); }
  /// For the operators whose attributes MXNet never looks at.
  void ignoreAll() { read.insert_range(llvm::make_first_range(node.attributes)); }
  /// Refuses the attribute's value unless remx `canHonour` it.
  void demand(llvm::StringRef key, bool canHonour);
  void refuse(std::string problem) { problems.push_back(std::move(problem)); }

  /// An op with one result.
  template <typename Op, typename... Args>
  mlir::Value make(Args &&...args) {
    return builder.create<Op>(unknown(), std::forward<Args>(args)...);
  }
  mlir::Type unknown() const { return mx::UnknownType::get(builder.getContext()); }
  llvm::SmallVector<mlir::Type> unknowns(size_t count) const {
    return llvm::SmallVector<mlir::Type>(count, unknown());
  }

  // For the operators that are imported as a few simpler ones.
  mlir::Value binary(mx::BinaryKind kind, mlir::Value lhs, mlir::Value rhs);
  /// A float64 tensor of no axes, and one of one axis.
  mlir::Value number(double value);
  mlir::Value numbers(llvm::ArrayRef<double> values);
  /// The sum of one or more tensors of one shape.
  mlir::Value sum(mlir::ValueRange terms);
  mlir::Value scale(mlir::Value tensor, double factor);
  mlir::Value reshape(mlir::Value tensor, const Ints &codes);
  mlir::Value transpose(mlir::Value tensor, const Ints &axes);
  /// Positions `begin` up to `end` of an axis, which must lie inside it.
  mlir::Value slice(mlir::Value tensor, int64_t axis, int64_t begin, std::optional<int64_t> end);
  /// Converts `tensor` if the attribute `dtype` is present.
  mlir::Value castIfAsked(mlir::Value tensor);
  /// Applies `body`, which expects channels on axis 1, under the attribute `layout`. It is told how
  /// to move the channels of a further tensor.
  mlir::Value
  inLayout(llvm::function_ref<mlir::Value(llvm::function_ref<mlir::Value(mlir::Value)>)> body);

  /// Imports the node by `import` as if its inputs were `inputs`.
  Outputs importWith(mlir::ValueRange inputs, const ImportFn &import);

  /// Everything that was wrong with the node, once it has been imported.
  std::vector<std::string> finish();

  mlir::ImplicitLocOpBuilder &builder;
  const Graph &graph;
  const Node &node;
  mlir::Value standIn;

private:
  std::optional<llvm::StringRef> text(llvm::StringRef key);
  template <typename T, typename Parse>
  T get(llvm::StringRef key, const std::optional<T> &otherwise, const char *kind, Parse parse);
  size_t choose(llvm::StringRef key, llvm::ArrayRef<std::string> names, const char *otherwise);

  mlir::ValueRange values;
  size_t inputsTaken = 0;
  llvm::StringSet<> read;
  std::vector<std::string> problems;
};

} // namespace remx::mxnet
