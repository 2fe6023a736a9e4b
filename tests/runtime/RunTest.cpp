#include "tests/runtime/FailsWith.h"
#include "tests/runtime/TestModule.h"

#include <cstring>
#include <thread>

#include <sys/resource.h>

using namespace remx;
using namespace remx::test;
using format::DType;
using testing::ElementsAre;

namespace {

/// One vector of `size` floats, of which a module may read only the shape.
std::vector<Tensor> runOnSize(const Module &module, int64_t size) {
  static const float data = 0;
  return module.run({{makeInput(REMX_FLOAT32, {&size, 1}, &data)}});
}

format::Manifest vectorToVector() { return makeCopyModule().manifest; }

/// Fills an arena, a temporary and an output that are each as large as its input.
int64_t fillEverything(const HostCall &call) {
  int64_t size = call.inputs[0]->shape[0], bytes = size * 4;
  std::memset(call.reserve(bytes), 1, bytes);
  std::memset(call.table->allocate(call.run, bytes), 1, bytes);
  std::fill_n(call.output(0, {size}), size, 1);
  return 0;
}

TEST(Run, OutputsAreFreshAndOutliveTheModule) {
  std::vector<Tensor> first, second;
  {
    Module module = load(makeCopyModule());
    float values[] = {1, 2};
    int64_t shape[] = {2};
    first = module.run({{makeInput(REMX_FLOAT32, shape, values)}});
    values[0] = 5;
    second = module.run({{makeInput(REMX_FLOAT32, shape, values)}});
  }
  EXPECT_THAT(first[0].values<float>(), ElementsAre(1, 2));
  EXPECT_THAT(second[0].values<float>(), ElementsAre(5, 2));
  EXPECT_THAT(first[0].shape(), ElementsAre(2));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(first[0].bytes().data()) % 64, 0);
}

TEST(Run, TakesEmptyInputs) {
  int64_t shape[] = {0};
  auto outputs = load(makeCopyModule()).run({{makeInput(REMX_FLOAT32, shape, nullptr)}});
  EXPECT_THAT(outputs[0].shape(), ElementsAre(0));
  EXPECT_NE(outputs[0].bytes().data(), nullptr);
}

TEST(Run, ChecksInputs) {
  Module module = load(makeCopyModule());
  alignas(8) char data[16] = {};
  auto run = [&](remx_dtype type, const std::vector<int64_t> &shape, int offset = 0) {
    return [=, &module, &data] { module.run({{makeInput(type, shape, data + offset)}}); };
  };
  EXPECT_THAT([&] { module.run({}); }, failsWith(REMX_ERROR_INPUT, "1 input (x), but was given 0"));
  EXPECT_THAT(run(REMX_UINT8, {1}),
              failsWith(REMX_ERROR_INPUT, "input 'x' is uint8, but the module takes float32"));
  EXPECT_THAT(run(REMX_FLOAT32, {1, 2}),
              failsWith(REMX_ERROR_INPUT, "(1,2) of rank 2, but the module takes (n) of rank 1"));
  EXPECT_THAT(run(REMX_FLOAT32, {-1}), failsWith(REMX_ERROR_INPUT, "impossible shape (-1)"));
  EXPECT_THAT(run(REMX_FLOAT32, {INT64_MAX}), failsWith(REMX_ERROR_INPUT, "impossible shape"));
  EXPECT_THAT(run(REMX_FLOAT32, {1}, 1), failsWith(REMX_ERROR_ARGUMENT, "not aligned"));
}

TEST(Run, FailedGuardGivesEveryShapeAndNoOutputs) {
  Module module =
      loadProgram(makeManifest({{"a", DType::U8, {"n", "3"}}, {"b", DType::U8, {"n"}}}, {{"y"}}),
                  [](const HostCall &call) {
                    call.output(0, {});
                    call.table->reject(call.run, 0);
                    return 1;
                  });
  int64_t a[] = {1, 3}, b[] = {1};
  remx_input inputs[] = {makeInput(REMX_UINT8, a, "abc"), makeInput(REMX_UINT8, b, "d")};
  remx_tensor *output = nullptr;
  EXPECT_EQ(remx_module_run(module.get(), inputs, 2, &output, 1, nullptr), REMX_ERROR_SHAPE);
  EXPECT_STREQ(remx_last_error(),
               "the module cannot take a=(1,3), b=(1): node 'pool1' needs n >= 2");
  EXPECT_EQ(output, nullptr);
}

TEST(Run, TakesHundredsOfLongerDescriptors) {
  constexpr int count = 500;
  std::vector<format::TensorInfo> scalars(count, {"s", DType::I32});
  Module module = loadProgram(makeManifest(scalars, scalars), [](const HostCall &call) {
    for (int i = 0; i < count; ++i)
      *call.output<int>(i, {}) = -*call.input<int>(i);
    return 0;
  });
  struct Longer {
    remx_input known;
    int value;
  };
  std::vector<Longer> inputs(count);
  for (int i = 0; i < count; ++i)
    inputs[i] = {{sizeof(Longer), REMX_INT32, 0, nullptr, &inputs[i].value}, i};
  std::vector<remx_tensor *> outputs(count);
  throwIfFailed(
      remx_module_run(module.get(), &inputs[0].known, count, outputs.data(), count, nullptr));
  for (int i = 0; i < count; ++i)
    EXPECT_EQ(Tensor(outputs[i]).values<int>()[0], -i);
}

TEST(Run, RecoversFromRunningOutOfMemory) {
  Module module = loadProgram(vectorToVector(), [](const HostCall &call) {
    return !call.reserve(call.inputs[0]->shape[0]) || !call.output(0, {0});
  });
  for (int64_t size : {int64_t{1} << 47, int64_t{1} << 60})
    EXPECT_THAT([&] { runOnSize(module, size); }, failsWith(REMX_ERROR_MEMORY, "out of memory"));
  EXPECT_EQ(runOnSize(module, 8).size(), 1);
}

TEST(Run, ReportsAProgramThatMakesNoOutput) {
  Module module = loadProgram(vectorToVector(), [](const HostCall &) { return 0; });
  EXPECT_THAT([&] { runOnSize(module, 1); }, failsWith(REMX_ERROR_INTERNAL, "without making"));
}

TEST(Run, LeavesSlackBetweenArenaAndScratch) {
  Module module = loadProgram(makeManifest(), [](const HostCall &call) {
    std::byte *arena = call.reserve(4096, 100);
    call.launch(1, 0, [&](int64_t, int64_t, void *scratch) {
      EXPECT_GE(static_cast<std::byte *>(scratch) - arena, 4096 + 256);
      EXPECT_EQ(reinterpret_cast<uintptr_t>(scratch) % 64, 0);
    });
    return 0;
  });
  module.run({});
}

TEST(Run, AddsEachStepsTime) {
  format::Manifest manifest = makeManifest();
  manifest.steps.resize(2);
  Module module = loadProgram(manifest, [](const HostCall &call) {
    auto nap = [](auto...) { std::this_thread::sleep_for(std::chrono::milliseconds(2)); };
    call.reserve(0);
    call.launch(1, 0, nap, 1);
    return 0;
  });
  double seconds[] = {0, 1};
  module.run({}, {.stepSeconds = seconds});
  EXPECT_THAT(seconds, ElementsAre(0, testing::Ge(1.002)));
}

TEST(Memory, WarmRunsFaultInNoPages) {
  Module module = loadProgram(vectorToVector(), fillEverything);
  auto faults = [] {
    rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt;
  };
  runOnSize(module, 300'000);
  runOnSize(module, 300'000);
  auto before = faults();
  for (int i = 0; i < 100; ++i)
    runOnSize(module, 300'000);
  EXPECT_LT(faults() - before, 100); // One fresh output would take 293.
}

TEST(Memory, StaysFlatWithANewThreadAndShapeForEachRequest) {
  Module module = loadProgram(vectorToVector(), fillEverything);
  auto serve = [&](int64_t first, int64_t last) {
    for (int64_t i = first; i < last; ++i)
      std::thread([&] { runOnSize(module, i * 7919 % 500'000); }).join();
  };
  serve(0, 200);
  int64_t before = residentBytes();
  serve(200, 1200);
  EXPECT_LT(residentBytes() - before, 8 << 20);
}

} // namespace
