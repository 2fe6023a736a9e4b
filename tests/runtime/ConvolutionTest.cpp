#include "tests/runtime/FailsWith.h"
#include "tests/runtime/LibraryCalls.h"

#include <thread>

using namespace remx;
using namespace remx::test;
using library::ConvolutionFrame;

namespace {

/// A layer's constants. `frame` gives everything but the addresses and the output's size.
class Layer {
public:
  explicit Layer(const ConvolutionFrame &frame, bool hasBias = true,
                 std::vector<library::PostOp> ops = {})
      : shape(frame), ops(std::move(ops)), bias(randomFloats(hasBias ? frame.outChannels : 0)),
        weights(randomFloats(frame.outChannels * frame.inChannels / frame.groups * frame.window[0] *
                                 frame.window[1],
                             0.2F)) {}

  /// Compares the plug-in with a naive loop.
  void check(int64_t batch, int64_t height, int64_t width, int threads = 2) const {
    ConvolutionFrame f = shape;
    f.batch = batch, f.inSize[0] = height, f.inSize[1] = width;
    for (int axis : {0, 1}) {
      int64_t span = (f.window[axis] - 1) * f.dilations[axis] + 1;
      f.outSize[axis] =
          (f.inSize[axis] + f.padBefore[axis] + f.padAfter[axis] - span) / f.strides[axis] + 1;
    }
    Floats input = randomFloats(batch * height * width * f.inChannels);
    Floats actual(batch * f.outSize[0] * f.outSize[1] * f.outChannels, NAN), expected = actual;
    f.input = input.data(), f.weights = weights.data(), f.output = actual.data();
    f.bias = bias.empty() ? nullptr : bias.data();
    PostOps postOps(ops, std::ssize(actual), f.outChannels);
    postOps.addTo(f);

    step(f, threads);
    for (int64_t i = 0; i < std::ssize(expected); ++i)
      expected[i] = postOps.apply(convolveAt(f, i), i);
    expectClose(actual, expected);
  }

private:
  static double convolveAt(const ConvolutionFrame &f, int64_t index) {
    int64_t out = index % f.outChannels, pixel = index / f.outChannels;
    int64_t column = pixel % f.outSize[1], row = pixel / f.outSize[1] % f.outSize[0];
    int64_t image = pixel / f.outSize[1] / f.outSize[0];
    int64_t depth = f.inChannels / f.groups, first = out / (f.outChannels / f.groups) * depth;
    const float *weight = f.weights + out * depth * f.window[0] * f.window[1];
    double sum = f.bias ? f.bias[out] : 0;
    for (int64_t in = first; in < first + depth; ++in)
      for (int64_t i = 0; i < f.window[0]; ++i)
        for (int64_t j = 0; j < f.window[1]; ++j, ++weight) {
          int64_t y = row * f.strides[0] + i * f.dilations[0] - f.padBefore[0];
          int64_t x = column * f.strides[1] + j * f.dilations[1] - f.padBefore[1];
          if (y >= 0 && y < f.inSize[0] && x >= 0 && x < f.inSize[1])
            sum += *weight *
                   f.input[((image * f.inSize[0] + y) * f.inSize[1] + x) * f.inChannels + in];
        }
    return sum;
  }

  ConvolutionFrame shape;
  std::vector<library::PostOp> ops;
  Floats bias, weights;
  LibraryStep step{library::Routine::Convolution};
};

ConvolutionFrame square(int64_t in, int64_t out, int64_t window, int64_t groups = 1) {
  int64_t pad = window / 2;
  return {.inChannels = in,
          .outChannels = out,
          .groups = groups,
          .window = {window, window},
          .strides = {1, 1},
          .dilations = {1, 1},
          .padBefore = {pad, pad},
          .padAfter = {pad, pad}};
}

TEST(Convolution, EveryKindWithEveryPostOp) {
  for (const ConvolutionFrame &frame : {square(3, 10, 3), square(32, 48, 3), square(40, 24, 1),
                                        square(32, 32, 3, 32), square(12, 18, 3, 3)})
    for (const auto &ops : postOpChains()) {
      SCOPED_TRACE(testing::Message() << frame.inChannels << " channels, " << frame.groups
                                      << " groups, " << ops.size() << " post-ops");
      Layer(frame, true, ops).check(2, 9, 7);
    }
}

TEST(Convolution, AxesDifferInEverything) {
  Layer({.inChannels = 5,
         .outChannels = 17,
         .groups = 1,
         .window = {3, 2},
         .strides = {2, 1},
         .dilations = {1, 3},
         .padBefore = {0, 2},
         .padAfter = {1, 1}},
        false)
      .check(1, 11, 13);
}

TEST(Convolution, EmptyBatchDoesNothing) { Layer(square(4, 4, 3)).check(0, 5, 5); }

TEST(Convolution, ThreadsShareAStepOverMoreShapesThanAreCached) {
  Layer layer(square(16, 16, 3), true, postOpChains()[1]);
  std::vector<std::jthread> threads;
  for (int count : {1, 2, 2, 3})
    threads.emplace_back([&layer, count] {
      for (int i = 0; i < 40; ++i)
        layer.check(1, 3 + i % 20, 6, count);
    });
}

TEST(Convolution, AFailureNamesTheLayers) {
  ConvolutionFrame frame = square(4, 4, 3);
  frame.batch = frame.inSize[0] = frame.inSize[1] = 1;
  frame.outSize[0] = frame.outSize[1] = 9;
  EXPECT_THAT([&] { LibraryStep{library::Routine::Convolution}(frame); },
              failsWith(REMX_ERROR_INTERNAL, "conv1,relu1: oneDNN failed"));
}

} // namespace
