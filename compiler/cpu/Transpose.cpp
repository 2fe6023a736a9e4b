#include "compiler/cpu/Transpose.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace remx::cpu {

Values transposeVectors(Emitter &emitter, Values rows) {
  int64_t lanes = cast<VectorType>(rows[0].getType()).getNumElements();
  int64_t width = transposedWidth(std::ssize(rows));
  rows.resize(width, rows.back());
  auto zip = [&](Value a, Value b, int64_t first) {
    auto picks = llvm::map_to_vector(
        llvm::seq(lanes), [&](int64_t lane) { return first + lane / 2 + lane % 2 * lanes; });
    return emitter.make<vector::ShuffleOp>(a, b, picks);
  };
  for (int64_t round = 1; round < width; round *= 2) {
    Values zipped;
    for (int64_t k = 0; k < width / 2; ++k)
      for (int64_t first : {int64_t(0), lanes / 2})
        zipped.push_back(zip(rows[k], rows[k + width / 2], first));
    rows = zipped;
  }
  return llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
    Value holder = rows[lane * width / lanes];
    int64_t start = lane * width % lanes;
    return emitter.make<vector::ShuffleOp>(holder, holder,
                                           llvm::to_vector(llvm::seq(start, start + width)));
  });
}

} // namespace remx::cpu
