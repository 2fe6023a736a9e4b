// Turns an MXNet graph and its weights into the mx dialect.
//
//   Graph whole = parseGraph(text, fileName);           // once
//   Graph graph = selectOutputs(whole, {"fc1"});        // once for each choice of outputs
//   checkSupported(graph);
//   std::vector<Input> inputs = findInputs(graph, &params, {});
//   importGraph(context, graph, options);               // once for each set of shapes
//
// An error's message is one or more lines, each a sentence for the user.
#pragma once

#include "dialects/nn/Expr.h"
#include "frontends/arrays/Array.h"
#include "frontends/mxnet/Graph.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <optional>
#include <set>

namespace remx::mxnet {

/// What `arrays::readParams` returns. A name may or may not start with "arg:" or "aux:".
using Params = std::vector<arrays::NamedArray>;

/// Names every operator of `graph` that remx lacks and every attribute that it cannot honour, and
/// the layers where the graph can be cut to avoid them. `faulty`, unless null, is told for each
/// node whether it is among them.
llvm::Error checkSupported(const Graph &graph, std::vector<bool> *faulty = nullptr);

/// A variable whose value the caller supplies.
struct Input {
  std::string name;
  /// The variable's `__dtype__`, or else float32.
  format::DType type = format::DType::F32;
  /// Its `__shape__`, or else what its first consumers imply, such as (n, 3, h, w) before a
  /// convolution. Unknown extents are symbols.
  std::optional<nn::Shape> shape;
  /// By its `__storage_type__`.
  bool isCsr = false;
};

/// The data inputs of `graph`, in MXNet's order: the variables named in `declared`, and those that
/// have no value in `params` and are not weights. Fails if `params` lacks a weight that is not
/// declared, or if a declared name is no variable. With null `params`, no weight is missed.
llvm::Expected<std::vector<Input>> findInputs(const Graph &graph, const Params *params,
                                              llvm::ArrayRef<std::string> declared);

struct ImportOptions {
  /// Null imports the graph without its weights: their shapes are inferred, and the module can be
  /// inspected but not compiled.
  const Params *params = nullptr;
  /// By input name. A variable named here is an input even if it is stored or looks like a weight.
  std::map<std::string, nn::Shape> shapes;
  /// By input name.
  std::map<std::string, format::DType> types;
  /// The names of the inputs that come in CSR form.
  std::set<std::string> sparse;
  /// A typical value for each symbol. One left out gets 1 on an input's first axis, else 224.
  std::map<std::string, int64_t> hints;
};

/// A module with one `func.func @main`, whose arguments are those of `findInputs` and then the
/// vectors of the sparse ones, and whose results are the heads. The weights go in
/// `nn::weightsOf(&context)` and share ownership with `params`. Reports all that `checkSupported`
/// and `findInputs` do.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>
importGraph(mlir::MLIRContext &context, const Graph &graph, const ImportOptions &options);

} // namespace remx::mxnet
