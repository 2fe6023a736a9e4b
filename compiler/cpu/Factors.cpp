#include "compiler/cpu/Factors.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

#include <fmt/format.h>

using namespace mlir;

namespace remx::cpu {

Factors::Factors(Kernel &kernel, Type weight, int64_t perWord)
    : weight(weight), perWord(perWord),
      sumType(VectorType::get(kernel.target.lanes,
                              weight.isInteger() ? kernel.builder.getI32Type() : kernel.f32)),
      kernel(&kernel) {}

Factors Factors::of(Kernel &kernel, Value packedWeights, int64_t width) {
  return {kernel, nn::scalarTypeOf(packedWeights.getType()),
          nn::shapeOf(packedWeights).back().constantTerm() / width};
}

Type Factors::rowElement() const {
  if (weight.isInteger())
    return kernel->builder.getIntegerType(32 / perWord);
  return perWord == 1 ? kernel->f32 : weight;
}

Value Factors::loadWeights(Value weights, const Expr &word) const {
  auto stored = VectorType::get(sumType.getNumElements() * perWord, weight);
  Value loaded = kernel->make<LLVM::LoadOp>(stored, advance(weights, word), sizeof(float));
  if (weight == rowElement())
    return loaded;
  return weight.isInteger() ? kernel->make<arith::ExtSIOp>(stored.clone(rowElement()), loaded)
                            : kernel->make<arith::ExtFOp>(stored.clone(rowElement()), loaded);
}

Value Factors::multiplyAdd(Value row, Value weights, Value sums) const {
  if (perWord == 1)
    return kernel->make<vector::FMAOp>(row, weights, sums);
  row = kernel->make<vector::BitCastOp>(weights.getType(), row);
  Value native = multiplyAddNatively(row, weights, sums);
  return native ? native : multiplyAddInTurns(row, /*isUniform=*/true, weights, sums);
}

Value Factors::multiplyAddEach(Value a, Value b, Value sums) const {
  Value native = multiplyAddNatively(a, b, sums);
  return native ? native : multiplyAddInTurns(a, /*isUniform=*/false, b, sums);
}

Value Factors::multiplyAddNatively(Value row, Value weights, Value sums) const {
  const Target &target = kernel->target;
  auto call = [&](const std::string &name, ValueRange operands) {
    return kernel->make<LLVM::CallIntrinsicOp>(sumType, kernel->builder.getStringAttr(name),
                                               operands);
  };
  int64_t bits = target.lanes * 32;
  bool isX86 = target.architecture == "x86_64";
  const std::string &extension = weight.isInteger() ? target.byteDots : target.bf16Dots;
  if (extension.empty() || (!isX86 && perWord == 2)) {
    if (!isX86 || !rowElement().isInteger(16))
      return {};
    const char *name = bits == 512   ? "llvm.x86.avx512.pmaddw.d.512"
                       : bits == 256 ? "llvm.x86.avx2.pmadd.wd"
                                     : "llvm.x86.sse2.pmadd.wd";
    return kernel->make<arith::AddIOp>(sums, call(name, {row, weights}));
  }

  Target::useExtension(kernel->function->getParentOfType<ModuleOp>(), extension);
  if (!isX86)
    return call("llvm.aarch64.neon.sdot", {sums, weights, row});
  if (!weight.isInteger())
    return call("llvm.x86.avx512bf16.dpbf16ps.512", {sums, row, weights});
  auto asWords = [&](Value factors) { return kernel->make<vector::BitCastOp>(sumType, factors); };
  return call(fmt::format("llvm.x86.avx512.{}.{}", perWord == 4 ? "vpdpbusd" : "vpdpwssd", bits),
              {sums, asWords(row), asWords(weights)});
}

Value Factors::multiplyAddInTurns(Value row, bool isUniform, Value weights, Value sums) const {
  bool hasUnsignedRow = perWord == 4 && kernel->target.dotsUnsignedBytes();
  for (int64_t turn = 0; turn < perWord; ++turn) {
    auto widen = [&](Value words, int64_t spacing, bool isUnsigned) {
      auto picks = llvm::map_to_vector(llvm::seq(sumType.getNumElements()),
                                       [&](int64_t lane) { return lane * spacing + turn; });
      Value narrow = kernel->make<vector::ShuffleOp>(words, words, picks);
      if (!weight.isInteger())
        return kernel->make<arith::ExtFOp>(sumType, narrow);
      return isUnsigned ? kernel->make<arith::ExtUIOp>(sumType, narrow)
                        : kernel->make<arith::ExtSIOp>(sumType, narrow);
    };
    Value a = widen(row, isUniform ? 0 : perWord, hasUnsignedRow);
    Value b = widen(weights, perWord, false);
    sums = weight.isInteger() ? kernel->make<arith::AddIOp>(sums, kernel->make<arith::MulIOp>(a, b))
                              : kernel->make<vector::FMAOp>(a, b, sums);
  }
  return sums;
}

Value widenBytes(Kernel &kernel, Value bytes, Value tensor, Type element) {
  Type type = cast<VectorType>(bytes.getType()).clone(element);
  return getElementTypeOrSelf(tensor).isUnsignedInteger()
             ? kernel.make<arith::ExtUIOp>(type, bytes)
             : kernel.make<arith::ExtSIOp>(type, bytes);
}

} // namespace remx::cpu
