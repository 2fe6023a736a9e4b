#include "tests/runtime/LibraryCalls.h"

using namespace remx;
using namespace remx::test;
using library::MatmulFrame;

namespace {

struct Product {
  int64_t batch = 1, m = 1, n = 1, k = 1;
  bool lhsTransposed = false, rhsTransposed = false, constantRhs = false, hasBias = false;
  std::vector<library::PostOp> ops;
};

MatmulFrame frameOf(const Product &p) {
  return {.batch = p.batch,
          .m = p.m,
          .n = p.n,
          .k = p.k,
          .lhsStrides = {p.m * p.k, p.lhsTransposed ? 1 : p.k, p.lhsTransposed ? p.m : 1},
          .rhsStrides = {p.k * p.n, p.rhsTransposed ? 1 : p.n, p.rhsTransposed ? p.k : 1},
          .constantRhs = p.constantRhs};
}

/// Compares the plug-in with a naive loop, twice, with new values for all that is not constant.
void check(const Product &p) {
  LibraryStep step(library::Routine::Matmul);
  Floats rhs, bias = randomFloats(p.n);
  for (int call = 0; call < 2; ++call) {
    if (call == 0 || !p.constantRhs)
      rhs = randomFloats(p.batch * p.k * p.n, 0.3F);
    Floats lhs = randomFloats(p.batch * p.m * p.k), actual(p.batch * p.m * p.n, NAN), expected;
    MatmulFrame f = frameOf(p);
    f.lhs = lhs.data(), f.rhs = rhs.data(), f.output = actual.data();
    f.bias = p.hasBias ? bias.data() : nullptr;
    PostOps postOps(p.ops, std::ssize(actual), p.n);
    postOps.addTo(f);

    step(f);
    for (int64_t b = 0; b < p.batch; ++b)
      for (int64_t i = 0; i < p.m; ++i)
        for (int64_t j = 0; j < p.n; ++j) {
          double sum = p.hasBias ? bias[j] : 0;
          for (int64_t k = 0; k < p.k; ++k)
            sum += lhs[b * f.lhsStrides[0] + i * f.lhsStrides[1] + k * f.lhsStrides[2]] *
                   rhs[b * f.rhsStrides[0] + k * f.rhsStrides[1] + j * f.rhsStrides[2]];
          expected.push_back(postOps.apply(sum, std::ssize(expected)));
        }
    expectClose(actual, expected);
  }
}

TEST(Matmul, EveryTranspositionOfShapesWithUnitExtents) {
  for (Product p : {Product{1, 7, 19, 33}, Product{3, 20, 9, 16}, Product{2, 1, 5, 4},
                    Product{2, 5, 1, 4}, Product{2, 5, 4, 1}, Product{1, 1, 70, 40}})
    for (int bits = 0; bits < 8; ++bits) {
      p.lhsTransposed = bits & 1, p.rhsTransposed = bits & 2;
      p.constantRhs = (bits & 4) && p.batch == 1;
      SCOPED_TRACE(testing::Message() << p.m << "x" << p.n << "x" << p.k << ", variant " << bits);
      check(p);
    }
}

TEST(Matmul, BiasAndEveryPostOp) {
  for (const auto &ops : postOpChains())
    for (int64_t m : {1, 13}) {
      SCOPED_TRACE(testing::Message() << m << " rows, " << ops.size() << " post-ops");
      check({1, m, 70, 50, false, true, true, true, ops});
      check({3, m, 18, 10, false, false, false, true, ops});
    }
}

TEST(Matmul, ZeroExtents) {
  check({.m = 0, .n = 4, .k = 4});
  check({.m = 3, .n = 4, .k = 0, .hasBias = true, .ops = postOpChains()[1]});
}

TEST(Matmul, ShapesSharePackedWeights) {
  constexpr int64_t size = 2048;
  LibraryStep step(library::Routine::Matmul);
  Floats weights(size * size, 1), input(64 * size, 1), output(64 * size);
  auto run = [&](int64_t rows) {
    MatmulFrame f = frameOf({1, rows, size, size, false, true, true});
    f.lhs = input.data(), f.rhs = weights.data(), f.output = output.data();
    step(f);
    EXPECT_EQ(output[rows * size - 1], size);
  };
  run(48);
  int64_t before = residentBytes();
  for (int64_t rows = 49; rows <= 64; ++rows)
    run(rows);
  EXPECT_LT(residentBytes() - before, 2 * std::ssize(weights) * 4);
}

} // namespace
