// User-defined operators from C++, on a graph that takes the square root of one's result.
#include "remx/custom.hpp"
#include "remx/compiler.hpp"
#include "tests/runtime/FailsWith.h"

#include <numeric>

namespace remx {
namespace {

using test::failsWith;
using testing::ElementsAre;

constexpr std::array<float, 3> odds{1, 3, 5};
constexpr std::array<int64_t, 1> length{3};
const remx_input input = makeInput(REMX_FLOAT32, length, odds.data());

void sameShape(const remx_custom_call &call) { setShape(call.outputs[0], shapeOf(call.inputs[0])); }

void runningSum(const remx_custom_call &call) {
  std::span<const float> terms = valuesOf<const float>(call.inputs[0]);
  std::partial_sum(terms.begin(), terms.end(), valuesOf<float>(call.outputs[0]).begin());
}

Module savedModule() {
  registerCustom("running_sum", sameShape, runningSum);
  auto bytes = std::make_shared<Buffer>(compileModel(CUSTOM_MODEL, {.shapes = {"data=n"}}));
  return Module::load(bytes->bytes(), bytes);
}

TEST(Custom, ASavedModuleCallsTheOperator) {
  EXPECT_THAT(savedModule().run({&input, 1})[0].values<float>(), ElementsAre(1, 2, 3));
}

TEST(Custom, AnExceptionReachesTheCaller) {
  Module module = savedModule();
  registerCustom("running_sum", sameShape,
                 [](const remx_custom_call &) { throw std::range_error("too odd"); });
  EXPECT_THAT([&] { module.run({&input, 1}); },
              failsWith(REMX_ERROR_CALLBACK, "the callback of 'running_sum' failed: too odd"));
}

TEST(Custom, AnOperatorOfOtherShapesIsNotCalled) {
  Module module = savedModule();
  registerCustom(
      "running_sum",
      [](const remx_custom_call &call) { setShape(call.outputs[0], std::array<int64_t, 1>{9}); },
      [](const remx_custom_call &) { ADD_FAILURE(); });
  EXPECT_THAT([&] { module.run({&input, 1}); },
              failsWith(REMX_ERROR_SHAPE, "is float32 (9), but was compiled as float32 (3)"));
}

TEST(Custom, ARegistrationNeedsBothFunctions) {
  remx_custom_operator definition{.struct_size = sizeof definition, .op_type = "hollow"};
  EXPECT_EQ(remx_custom_register(&definition), REMX_ERROR_ARGUMENT);
  EXPECT_EQ(remx_custom_find("hollow"), nullptr);
}

} // namespace
} // namespace remx
