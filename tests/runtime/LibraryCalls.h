// What the tests of the oneDNN plug-in share.
#pragma once

#include "runtime/include/remx/library_calls.h"
#include "tests/runtime/TestModule.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

namespace remx::test {

using Floats = std::vector<float>;

inline Floats randomFloats(int64_t count, float scale = 1) {
  thread_local std::mt19937 generator(1);
  std::uniform_real_distribution<float> uniform(-scale, scale);
  Floats values(count);
  for (float &value : values)
    value = uniform(generator);
  return values;
}

inline void expectClose(const Floats &actual, const Floats &expected) {
  EXPECT_THAT(actual, testing::Pointwise(testing::FloatNear(5e-5F), expected));
}

/// A module of one step, which calls `routine` on the frame that it is given as its input.
class LibraryStep {
public:
  explicit LibraryStep(library::Routine routine)
      : module(loadProgram(manifest(), [routine](const HostCall &call) {
          return call.table->callLibrary(call.run, 0, static_cast<int64_t>(routine),
                                         call.input<int64_t>(0));
        })) {}

  void operator()(const auto &frame, int threads = 2) const {
    module.run({{makeInput(REMX_INT64, {}, &frame)}}, {.threads = threads});
  }

private:
  static format::Manifest manifest() {
    format::Manifest manifest = makeManifest({{"frame", format::DType::I64}});
    manifest.libraries = {"onednn"};
    return manifest;
  }

  Module module;
};

/// Post-ops with random operands, for an output whose last axis is the channel.
class PostOps {
public:
  PostOps(std::vector<library::PostOp> ops, int64_t size, int64_t channels)
      : ops(std::move(ops)), addend(randomFloats(size)), slopes(randomFloats(channels)) {}

  void addTo(auto &frame) const {
    for (size_t i = 0; i < ops.size(); ++i) {
      frame.postOps[i] = ops[i];
      frame.postOperands[i] = (ops[i].kind == library::PostOpKind::Add ? addend : slopes).data();
    }
  }

  float apply(double x, int64_t index) const {
    using enum library::PostOpKind;
    for (auto [kind, alpha, beta] : ops) {
      // clang-format off
      switch (kind) {
      case None:      break;
      case LeakyRelu: x = x > 0 ? x : alpha * x; break;
      case Clip:      x = std::clamp(x, alpha, beta); break;
      case Sigmoid:   x = 1 / (1 + std::exp(-x)); break;
      case Tanh:      x = std::tanh(x); break;
      case PRelu:     x = x > 0 ? x : slopes[index % slopes.size()] * x; break;
      case Add:       x += addend[index]; break;
      case Linear:    x = alpha * x + beta; break;
      }
      // clang-format on
    }
    return static_cast<float>(x);
  }

private:
  std::vector<library::PostOp> ops;
  Floats addend, slopes;
};

/// Between them, every kind of post-op, and operands in first and later places.
inline std::vector<std::vector<library::PostOp>> postOpChains() {
  using enum library::PostOpKind;
  return {{},
          {{Add}, {LeakyRelu, 0}},
          {{PRelu}},
          {{Linear, 2, 0.5}, {PRelu}, {Add}, {Clip, -0.5, 1}},
          {{LeakyRelu, 0.1}, {Tanh}, {Sigmoid}}};
}

} // namespace remx::test
