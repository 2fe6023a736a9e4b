#include "frontends/arrays/Convert.h"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <numeric>

using namespace remx::arrays;
using testing::ElementsAre;

namespace {

template <typename To, typename From>
std::vector<To> converted(DType from, const std::vector<From> &values, DType to) {
  std::vector<To> result(values.size());
  convert({from, values.data(), {{std::ssize(values)}}}, to, result.data());
  return result;
}

std::vector<float> gather(const uint8_t *data, std::vector<int64_t> shape,
                          std::vector<int64_t> strides) {
  Array array = convert(StridedView{DType::U8, data, shape, strides}, DType::F32);
  return {array.values<float>().begin(), array.values<float>().end()};
}

TEST(Convert, EveryPairOfTypesKeepsSmallIntegers) {
  std::vector<int32_t> values(100);
  std::iota(values.begin(), values.end(), 0);
  Array source = convert(StridedView{DType::I32, values.data(), {{100}}}, DType::I32);
  for (size_t first = 0; first < remx::format::dtypes.size(); ++first)
    for (size_t second = 0; second < remx::format::dtypes.size(); ++second) {
      auto a = static_cast<DType>(first), b = static_cast<DType>(second);
      Array result = convert(convert(convert(source, a), b), DType::I32);
      for (int value : values)
        ASSERT_EQ(result.values<int32_t>()[value],
                  a == DType::Bool || b == DType::Bool ? value != 0 : value)
            << first << " to " << second;
    }
}

TEST(Convert, FloatsTruncateAndWrap) {
  std::vector<float> values{1.9F, -1.9F, 300, NAN, 1e30F};
  EXPECT_THAT(converted<uint8_t>(DType::F32, values, DType::U8), ElementsAre(1, 255, 44, 0, 0));
  EXPECT_THAT(converted<int32_t>(DType::F32, values, DType::I32),
              ElementsAre(1, -1, 300, INT32_MIN, INT32_MIN));
  EXPECT_THAT(converted<uint64_t>(DType::F64, std::vector{0x1.8p63}, DType::U64),
              ElementsAre(uint64_t{3} << 62));
}

TEST(Convert, AnythingButZeroIsTrue) {
  EXPECT_THAT(converted<uint8_t>(DType::F32, std::vector{0.5F, -0.0F, NAN}, DType::Bool),
              ElementsAre(1, 0, 1));
  EXPECT_THAT(converted<float>(DType::Bool, std::vector<uint8_t>{0, 255}, DType::F32),
              ElementsAre(0, 1));
}

TEST(Convert, EveryHalfWidensExactly) {
  std::vector<uint16_t> halves(1 << 16);
  std::iota(halves.begin(), halves.end(), 0);
  std::vector<float> floats = converted<float>(DType::F16, halves, DType::F32);
  for (uint16_t bits : halves)
    ASSERT_THAT(floats[bits], testing::NanSensitiveFloatNear(std::bit_cast<_Float16>(bits), 0));
}

TEST(Convert, RoundsToHalfAsTheCompilerDoesAroundEveryTie) {
  std::vector<double> values{1e300, -1e300, 1e-300, -0.0, INFINITY};
  for (uint16_t bits = 0; bits < 0x7c00; ++bits) {
    double low = std::bit_cast<_Float16>(bits);
    double high = std::min<double>(std::bit_cast<_Float16, uint16_t>(bits + 1), 65536);
    double tie = (low + high) / 2;
    values.insert(values.end(), {low, tie, -tie, tie * (1 + 1e-12), tie * (1 - 1e-12)});
  }
  std::vector<uint16_t> halves = converted<uint16_t>(DType::F64, values, DType::F16);
  for (size_t i = 0; i < values.size(); ++i)
    ASSERT_EQ(halves[i], std::bit_cast<uint16_t>(static_cast<_Float16>(values[i]))) << values[i];
}

TEST(Convert, RoundsToBFloat16) {
  EXPECT_THAT(
      converted<uint16_t>(DType::F32, std::vector{1.0F, 0x1.01p0F, 0x1.03p0F, NAN}, DType::BF16),
      ElementsAre(0x3f80, 0x3f80, 0x3f82, 0x7fc0));
}

TEST(Convert, FollowsAnyStrides) {
  const uint8_t data[] = {0, 1, 2, 3, 4, 5, 6, 7};
  EXPECT_THAT(gather(data, {3, 2}, {1, 3}), ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(gather(data + 3, {2, 2}, {-2, -1}), ElementsAre(3, 2, 1, 0));
  EXPECT_THAT(gather(data, {2, 1, 2}, {0, 99, 1}), ElementsAre(0, 1, 0, 1));
  EXPECT_THAT(gather(data, {2, 3}, {4, 1}), ElementsAre(0, 1, 2, 4, 5, 6));
  EXPECT_THAT(gather(data + 7, {}, {}), ElementsAre(7));
  EXPECT_THAT(gather(nullptr, {2, 0}, {4, 1}), ElementsAre());
}

TEST(Convert, OnlyAlignedRowMajorViewsAreDense) {
  alignas(4) char data[32] = {};
  EXPECT_TRUE(isDense({DType::F32, data, {{2, 1, 3}}, {{12, 0, 4}}}));
  EXPECT_TRUE(isDense({DType::F32, data, {{2, 3}}}));
  EXPECT_FALSE(isDense({DType::F32, data, {{2, 3}}, {{4, 8}}}));
  EXPECT_FALSE(isDense({DType::F32, data + 1, {{2, 3}}}));
}

} // namespace
