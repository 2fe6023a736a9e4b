// Prints what the runtime itself costs, from modules that compute next to nothing.
#include "tests/runtime/TestModule.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>

using namespace remx;
using namespace remx::test;

/// The median time of one of the `count` operations that `batch` does.
static double nanoseconds(int count, const auto &batch) {
  std::vector<double> samples(501);
  for (double &sample : samples) {
    auto start = std::chrono::steady_clock::now();
    batch();
    sample =
        std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2] / count;
}

int main() {
  constexpr int count = 1000;
  Module copy = load(makeCopyModule());
  float values[10] = {};
  int64_t shape[] = {std::size(values)};
  remx_input input = makeInput(REMX_FLOAT32, shape, values);
  auto calls = [&] {
    for (int i = 0; i < count; ++i) {
      remx_tensor *output = nullptr;
      throwIfFailed(remx_module_run(copy.get(), &input, 1, &output, 1, nullptr));
      remx_tensor_free(output);
    }
  };
  fmt::print("run and free the output: {:.0f} ns\n", nanoseconds(count, calls));

  int threads = remx_default_threads();
  Module launches = loadProgram(makeManifest(), [&](const HostCall &call) {
    call.reserve(0);
    for (int i = 0; i < count; ++i) {
      // The parts wait for each other, or the caller would finish first and take them all.
      std::atomic<int> arrived = 0;
      call.launch(threads, expensive, [&](auto...) {
        for (++arrived; arrived < threads;) {
        }
      });
    }
    return 0;
  });
  fmt::print("launch, meet and join on {} threads: {:.0f} ns\n", threads,
             nanoseconds(count, [&] { launches.run({}); }));
}
