// The shapes and forms of the inputs that one module is compiled for.
#pragma once

#include "dialects/nn/Expr.h"
#include "frontends/jit/Options.h"

#include <span>

namespace remx::jit {

class Signature {
public:
  /// Each extent must be a number or a symbol. `sparse` lists the inputs in CSR form, in order.
  Signature(std::vector<nn::Shape> shapes, Hints hints, std::vector<size_t> sparse = {});

  /// Exactly the shapes of `inputs`.
  static Signature of(std::span<const remx_input> inputs);

  const std::vector<nn::Shape> &shapes() const { return inputShapes; }
  const Hints &hints() const { return typicalValues; }
  const std::vector<size_t> &sparseInputs() const { return sparse; }

  /// Whether the ranks agree, and the same inputs are sparse.
  bool hasFormsOf(std::span<const remx_input> inputs) const;

  /// Whether the numbers agree and each symbol stands for one value. The module's guards may still
  /// turn the inputs down.
  bool admits(std::span<const remx_input> inputs) const;

  /// A signature that admits all that this one does and `inputs` too, which must have its forms.
  Signature widenedFor(std::span<const remx_input> inputs) const;

private:
  std::vector<nn::Shape> inputShapes;
  Hints typicalValues;
  std::vector<size_t> sparse;
  /// The shapes in a form that is quick to match on every call: an extent, or for symbol number k,
  /// the negative number ~k.
  std::vector<llvm::SmallVector<int64_t, 4>> patterns;
  size_t symbolCount = 0;
};

} // namespace remx::jit
