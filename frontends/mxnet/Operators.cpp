#include "frontends/mxnet/Operators.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

namespace remx::mxnet {
namespace {

const llvm::StringMap<Operator> &operatorsByName() {
  static const llvm::StringMap<Operator> table = [] {
    llvm::StringMap<Operator> byName;
    for (auto family :
         {convolutionOperators, creationOperators, elementwiseOperators, imageOperators,
          indexingOperators, layoutOperators, normalizationOperators, poolingOperators,
          productOperators, reductionOperators, sequenceOperators, slicingOperators})
      for (const Operator &op : family())
        for (llvm::StringRef name : llvm::split(op.names, ' '))
          byName.try_emplace(name, op);
    return byName;
  }();
  return table;
}

} // namespace

const Operator *findOperator(llvm::StringRef name) {
  name.consume_front("_sparse_");
  auto found = operatorsByName().find(name);
  return found == operatorsByName().end() ? nullptr : &found->second;
}

std::vector<llvm::StringRef> operatorNames() {
  std::vector<llvm::StringRef> names;
  llvm::append_range(names, operatorsByName().keys());
  llvm::sort(names);
  return names;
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
