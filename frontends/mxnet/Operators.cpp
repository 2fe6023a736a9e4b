#include "frontends/mxnet/Operators.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

namespace remx::mxnet {
namespace {

const llvm::StringMap<Operator> &operatorsByName() {
  static const llvm::StringMap<Operator> table = [] {
    llvm::StringMap<Operator> byName;
    for (const Family &family : families())
      for (const Operator &op : family.operators())
        for (llvm::StringRef name : llvm::split(op.names, ' '))
          byName.try_emplace(name, op);
    return byName;
  }();
  return table;
}

} // namespace

llvm::ArrayRef<Family> families() {
  static constexpr Family table[] = {
      {"Control flow, subgraphs and user code", controlOperators},
      {"Control flow, subgraphs and user code", fusedOperators},
      {"Convolution", convolutionOperators},
      {"Creation", creationOperators},
      {"Detection", detectionOperators},
      {"Diagonals", diagonalOperators},
      {"Elementwise functions and activations", elementwiseOperators},
      {"Fourier transforms and sketches", fourierOperators},
      {"Images", imageOperators},
      {"Indexing", indexingOperators},
      {"Indexing", scatterOperators},
      {"Layout", layoutOperators},
      {"Linear algebra", linearAlgebraOperators},
      {"Normalisation and softmax", normalizationOperators},
      {"Ordering", orderingOperators},
      {"Pooling", poolingOperators},
      {"Products", productOperators},
      {"Quantised tensors", quantizedOperators},
      {"Random numbers", randomOperators},
      {"Reductions", reductionOperators},
      {"Regions of interest", regionOperators},
      {"Sampling and deformable convolution", samplingOperators},
      {"Sequences", sequenceOperators},
      {"Sequences", attentionOperators},
      {"Slicing and joining", slicingOperators},
      {"Sparse tensors", sparseOperators},
      {"Statistics", statisticsOperators},
  };
  return table;
}

const Operator *findOperator(llvm::StringRef name) {
  if (name != "_sparse_retain")
    name.consume_front("_sparse_");
  auto found = operatorsByName().find(name);
  return found == operatorsByName().end() ? nullptr : &found->second;
}

std::vector<std::string> numberedOutputs(size_t count) {
  std::vector<std::string> names;
  for (size_t output = 0; output < std::min<size_t>(count, mostOutputs); ++output)
    names.push_back("output" + std::to_string(output));
  return names;
}

std::vector<std::string> unnamedOutputs(size_t count) {
  return count == 1 ? std::vector<std::string>{"output"} : numberedOutputs(count);
}

} // namespace remx::mxnet
