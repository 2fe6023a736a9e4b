// How a product multiplies. Each lane of a row is a 32-bit word with one step of the depth or
// several, and adds their products with as many weights to one sum. Weights are widened to suit as
// they are loaded.
#pragma once

#include "compiler/cpu/Kernel.h"

namespace remx::cpu {

class Factors {
public:
  /// Four integers to a word are bytes, two are i16, and two floats are bf16.
  Factors(Kernel &kernel, mlir::Type weight, int64_t perWord);
  /// For weights that are packed in panels of `width`.
  static Factors of(Kernel &kernel, mlir::Value packedWeights, int64_t width);

  /// The type of what a row's words hold.
  mlir::Type rowElement() const;
  /// The size of the weights that meet `words` of a row, in floats.
  int64_t weightFloats(int64_t words) const {
    return words * perWord * weight.getIntOrFloatBitWidth() / 32;
  }
  mlir::Value advance(mlir::Value weights, const Expr &words) const {
    return kernel->advance(weights, weight, words * perWord);
  }

  /// A vector of words.
  mlir::Value loadWeights(mlir::Value weights, const Expr &word) const;
  /// `row` has one word in every lane, and the type of the sums.
  mlir::Value multiplyAdd(mlir::Value row, mlir::Value weights, mlir::Value sums) const;
  /// For two vectors of narrow factors, whose words may all differ.
  mlir::Value multiplyAddEach(mlir::Value a, mlir::Value b, mlir::Value sums) const;

  mlir::Type weight;
  int64_t perWord;
  /// Of f32 or i32.
  mlir::VectorType sumType;

private:
  /// Null where the target has no instruction for it.
  mlir::Value multiplyAddNatively(mlir::Value row, mlir::Value weights, mlir::Value sums) const;
  mlir::Value multiplyAddInTurns(mlir::Value row, bool isUniform, mlir::Value weights,
                                 mlir::Value sums) const;

  Kernel *kernel;
};

/// A vector of the elements of `tensor`, as wider integers.
mlir::Value widenBytes(Kernel &kernel, mlir::Value bytes, mlir::Value tensor, mlir::Type element);

} // namespace remx::cpu
