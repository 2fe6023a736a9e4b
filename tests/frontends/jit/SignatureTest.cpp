#include "frontends/jit/Signature.h"

#include "remx/runtime.hpp"

#include <gmock/gmock.h>

namespace remx::jit {
namespace {

using testing::ElementsAre;
using testing::Pair;

/// Inputs that have shapes and no data.
class Inputs {
public:
  Inputs(std::initializer_list<std::vector<int64_t>> list) : shapes(list) {
    for (const std::vector<int64_t> &shape : shapes)
      inputs.push_back(makeInput(REMX_FLOAT32, shape, nullptr));
  }

  operator std::span<const remx_input>() const { // NOLINT(google-explicit-constructor)
    return inputs;
  }

private:
  std::vector<std::vector<int64_t>> shapes;
  std::vector<remx_input> inputs;
};

std::vector<std::string> shapesOf(const Signature &signature) {
  std::vector<std::string> texts;
  for (const nn::Shape &shape : signature.shapes())
    texts.push_back(nn::str(shape));
  return texts;
}

TEST(Signature, AnExactOneAdmitsOnlyItsShapes) {
  Signature exact = Signature::of(Inputs{{2, 3}});
  EXPECT_TRUE(exact.admits(Inputs{{2, 3}}));
  EXPECT_FALSE(exact.admits(Inputs{{3, 2}}));
  EXPECT_FALSE(exact.admits(Inputs{{2, 3, 1}}));
}

TEST(Signature, ASymbolStandsForOneValue) {
  nn::Expr n = nn::Expr::symbol("n");
  Signature batched({{n, 4}, {n, 2}}, {});
  EXPECT_TRUE(batched.admits(Inputs{{7, 4}, {7, 2}}));
  EXPECT_FALSE(batched.admits(Inputs{{7, 4}, {1, 2}}));
}

TEST(Signature, WideningFreesOnlyWhatChanged) {
  Signature wide = Signature::of(Inputs{{1, 3, 20, 30}}).widenedFor(Inputs{{1, 3, 24, 30}});
  EXPECT_THAT(shapesOf(wide), ElementsAre("(1, 3, d0, 30)"));
  EXPECT_THAT(wide.hints(), ElementsAre(Pair("d0", 24)));
  // What was freed stays free, even if it now has its first value again.
  EXPECT_THAT(shapesOf(wide.widenedFor(Inputs{{1, 3, 20, 8}})), ElementsAre("(1, 3, d0, d1)"));
}

TEST(Signature, SquareImagesDoNotTieHeightToWidth) {
  Signature wide = Signature::of(Inputs{{3, 20, 20}}).widenedFor(Inputs{{3, 32, 32}});
  EXPECT_TRUE(wide.admits(Inputs{{3, 5, 9}}));
}

TEST(Signature, InputsShareABatchUntilTheyDiffer) {
  Signature wide = Signature::of(Inputs{{1, 8}, {1, 2}}).widenedFor(Inputs{{5, 8}, {5, 2}});
  EXPECT_THAT(shapesOf(wide), ElementsAre("(d0, 8)", "(d0, 2)"));
  EXPECT_THAT(shapesOf(wide.widenedFor(Inputs{{4, 8}, {3, 2}})), ElementsAre("(d0, 8)", "(d1, 2)"));
}

} // namespace
} // namespace remx::jit
