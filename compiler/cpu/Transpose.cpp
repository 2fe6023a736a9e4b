#include "compiler/cpu/Transpose.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace remx::cpu {
namespace {

constexpr int64_t quad = 4;

/// Interleaves row `k` with the one half the rows further on, in runs of `run` lanes, separately
/// within each `span` lanes. Doing so until each row has met all the others transposes the runs.
Values interleave(Emitter &emitter, Values rows, int64_t run, int64_t span) {
  int64_t lanes = cast<VectorType>(rows[0].getType()).getNumElements();
  auto zip = [&](Value a, Value b, int64_t first) {
    auto picks = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
      int64_t number = lane % span / run;
      return number % 2 * lanes + lane / span * span + first + number / 2 * run + lane % run;
    });
    return emitter.make<vector::ShuffleOp>(a, b, picks);
  };
  size_t half = rows.size() / 2;
  for (size_t round = 1; round < rows.size(); round *= 2) {
    Values zipped;
    for (size_t k = 0; k < half; ++k)
      for (int64_t first : {int64_t(0), span / 2})
        zipped.push_back(zip(rows[k], rows[k + half], first));
    rows = zipped;
  }
  return rows;
}

} // namespace

// Shuffles within 128 bits are the cheapest, so 4x4 blocks are transposed first, and then moved.
Values transposeVectors(Emitter &emitter, Values rows) {
  int64_t lanes = cast<VectorType>(rows[0].getType()).getNumElements();
  int64_t width = transposedWidth(std::ssize(rows));
  rows.resize(width, rows.back());
  std::array<Values, quad> byColumn;
  for (int64_t first = 0; first < width; first += quad)
    for (auto [column, blocks] : llvm::zip(
             byColumn, interleave(emitter, Values(ArrayRef(rows).slice(first, quad)), 1, quad)))
      column.push_back(blocks);
  for (Values &column : byColumn)
    column = interleave(emitter, column, quad, lanes);
  return llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
    int64_t position = lane / quad * width;
    Value holder = byColumn[lane % quad][position / lanes];
    int64_t start = position % lanes;
    return emitter.make<vector::ShuffleOp>(holder, holder,
                                           llvm::to_vector(llvm::seq(start, start + width)));
  });
}

} // namespace remx::cpu
