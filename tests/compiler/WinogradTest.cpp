#include "compiler/Winograd.h"

#include <gtest/gtest.h>

namespace remx {
namespace {

// The algorithm is bilinear, so it is right if each tap times each sample reaches just the output
// that a direct filter sends it to.
TEST(Winograd, EveryTransformIsAFilter) {
  for (int64_t taps = 1; taps <= 7; ++taps)
    for (int64_t stride = 1; stride <= std::min<int64_t>(taps, 3); ++stride)
      for (int64_t outputs = 1; (outputs - 1) * stride + taps <= WinogradTransform::maxPoints;
           ++outputs) {
        WinogradTransform transform(outputs, taps, stride);
        int64_t points = (outputs - 1) * stride + taps;
        for (int64_t output = 0; output < outputs; ++output)
          for (int64_t tap = 0; tap < taps; ++tap)
            for (int64_t sample = 0; sample < points; ++sample) {
              double weight = 0;
              for (int64_t point = 0; point < points; ++point)
                weight += transform.output[output][point] * transform.filter[point][tap] *
                          transform.input[point][sample];
              ASSERT_NEAR(weight, sample == output * stride + tap, 1e-12)
                  << "F(" << outputs << ", " << taps << ")";
            }
      }
}

} // namespace
} // namespace remx
