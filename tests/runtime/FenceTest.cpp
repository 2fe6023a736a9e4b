#include "tests/runtime/TestModule.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>

namespace remx::test {
namespace {

enum Memory : uint8_t { Input, Output, Allocation, Arena, Scratch };
constexpr int64_t floats = 5, bytes = floats * sizeof(float);

/// Runs a program that reads one float of a buffer.
float readFenced(const char *side, Memory memory, int64_t index) {
  setenv("REMX_GUARD_PAGES", side, 1);
  float value = 0;
  format::TensorInfo vector{"x", format::DType::F32, {"n"}};
  Module module = loadProgram(makeManifest({vector}, {vector}), [&](const HostCall &call) {
    std::array<const void *, 5> buffers{call.input(0), call.output(0, {floats}),
                                        call.table->allocate(call.run, bytes),
                                        call.reserve(bytes, bytes)};
    call.launch(1, 0, [&](int64_t, int64_t, void *scratch) {
      buffers[Scratch] = scratch;
      value = static_cast<const volatile float *>(buffers[memory])[index];
    });
    return 0;
  });
  std::array<float, floats> input{1, 2, 3, 4, 5};
  std::array shape{floats};
  module.run(std::array{makeInput(REMX_FLOAT32, shape, input.data())}, {.threads = 1});
  unsetenv("REMX_GUARD_PAGES");
  return value;
}

TEST(Fence, CopiesInputsAndFillsTheRestWithNan) {
  for (const char *side : {"start", "end"})
    for (int64_t index : {int64_t{0}, floats - 1}) {
      EXPECT_EQ(readFenced(side, Input, index), float(index + 1));
      for (Memory memory : {Output, Allocation, Arena, Scratch})
        EXPECT_TRUE(std::isnan(readFenced(side, memory, index)));
    }
}

TEST(FenceDeathTest, StopsAReadOneElementOutside) {
  for (Memory memory : {Input, Output, Allocation, Arena, Scratch}) {
    EXPECT_EXIT(readFenced("start", memory, -1), testing::KilledBySignal(SIGSEGV), "");
    EXPECT_EXIT(readFenced("end", memory, floats), testing::KilledBySignal(SIGSEGV), "");
  }
}

} // namespace
} // namespace remx::test
