// Generated code trusts these simplifications to stay inside its buffers, so they are checked
// against plain integer arithmetic on random expressions.
#include "dialects/nn/Expr.h"

#include "dialects/nn/Ranges.h"

#include "llvm/Support/MathExtras.h"

#include <gtest/gtest.h>

#include <functional>
#include <random>

namespace remx::nn {
namespace {

struct Point {
  int64_t i0, i1, w;
};

int64_t valueAt(const Expr &expr, const Point &point) {
  Expr value = expr.replace([&](const Atom &atom) -> Expr {
    if (atom.kind == Atom::Symbol)
      return point.w;
    return atom.id == 0 ? point.i0 : point.i1;
  });
  EXPECT_TRUE(value.isConstant());
  return value.constantTerm();
}

/// An expression, and the same arithmetic done on integers.
struct Sample {
  Expr expr;
  std::function<int64_t(const Point &)> exact;
};

Sample randomSample(std::mt19937 &random, int depth) {
  auto number = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
  if (depth == 0) {
    int64_t constant = number(-6, 12);
    std::array<Sample, 4> leaves{{{Expr::index(0), &Point::i0},
                                  {Expr::index(1), &Point::i1},
                                  {Expr::symbol("w"), &Point::w},
                                  {constant, [=](const Point &) { return constant; }}}};
    return leaves[number(0, 3)];
  }
  Sample a = randomSample(random, depth - 1);
  Sample b = randomSample(random, number(0, depth - 1));
  int64_t k = number(1, 8);
  auto floor = [](int64_t x, int64_t y) { return llvm::divideFloorSigned(x, y); };
  switch (number(0, 7)) {
  case 0:
    return {a.expr - b.expr, [=](const Point &p) { return a.exact(p) - b.exact(p); }};
  case 1:
    return {a.expr * b.expr, [=](const Point &p) { return a.exact(p) * b.exact(p); }};
  case 2:
    return {floorDiv(a.expr, k), [=](const Point &p) { return floor(a.exact(p), k); }};
  case 3:
    return {floorDiv(a.expr, Expr::symbol("w") + k),
            [=](const Point &p) { return floor(a.exact(p), p.w + k); }};
  case 4:
    return {mod(a.expr, k), [=](const Point &p) { return llvm::mod(a.exact(p), k); }};
  case 5:
    return {min(a.expr, b.expr), [=](const Point &p) { return std::min(a.exact(p), b.exact(p)); }};
  case 6:
    return {max(a.expr, b.expr), [=](const Point &p) { return std::max(a.exact(p), b.exact(p)); }};
  default:
    return {a.expr * k + b.expr, [=](const Point &p) { return a.exact(p) * k + b.exact(p); }};
  }
}

TEST(Expr, SimplificationsAndProofsAgreeWithIntegers) {
  std::mt19937 random(1);
  Ranges ranges;
  ranges.set(0, 4);
  ranges.set(1, Expr::symbol("w") - 2);
  int proofs = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    Sample sample = randomSample(random, 1 + trial % 4);
    Expr simplified = ranges.simplify(sample.expr);
    bool proven = ranges.provesNonNegative(sample.expr);
    proofs += proven;
    for (int64_t w : {3, 4, 9})
      for (int64_t position = 0; position < 4 * (w - 2); ++position) {
        Point point{position % 4, position / 4, w};
        int64_t exact = sample.exact(point);
        ASSERT_EQ(valueAt(sample.expr, point), exact) << sample.expr.str();
        ASSERT_EQ(valueAt(simplified, point), exact) << sample.expr.str();
        ASSERT_TRUE(!proven || exact >= 0) << sample.expr.str();
      }
  }
  EXPECT_GT(proofs, 1000);
}

TEST(Expr, DenseStridesUndoDelinearisation) {
  Expr h = Expr::symbol("h");
  Shape shape{Expr::symbol("n"), 3, h - 2, floorDiv(h, 2)};
  EXPECT_EQ(dot(delinearize(Expr::index(0), shape), rowMajorStrides(shape)), Expr::index(0));
}

TEST(Expr, StridedLayersKeepOneDivision) {
  Expr extent = Expr::symbol("h");
  for (int layer = 0; layer < 3; ++layer)
    extent = floorDiv(extent - 1, 2) + 1;
  EXPECT_EQ(extent.str(), "floordiv(h + 7, 8)");
}

TEST(Expr, StrideIsKnownOnlyWhereLinear) {
  Expr i = Expr::index(0);
  Expr w = Expr::symbol("w");
  EXPECT_EQ((i * w + i + 5).strideOf(0), w + 1);
  EXPECT_EQ(w.strideOf(0), Expr(0));
  EXPECT_EQ(floorDiv(i, 2).strideOf(0), std::nullopt);
  EXPECT_EQ((i * i).strideOf(0), std::nullopt);
}

TEST(Ranges, RemovesTheDivisionsOfAFlatten) {
  Expr w = Expr::symbol("w") - 2;
  Ranges ranges;
  ranges.set(0, 5);
  ranges.set(1, w);
  Expr position = Expr::index(0) * w + Expr::index(1);
  EXPECT_EQ(ranges.simplify(floorDiv(position, w)), Expr::index(0));
  EXPECT_EQ(ranges.simplify(mod(position, w)), Expr::index(1));
}

} // namespace
} // namespace remx::nn
