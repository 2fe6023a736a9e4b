// The compiler's C API, on a graph that is one softmax.
#include "remx/compiler.hpp"

#include <gmock/gmock.h>

#include <thread>

namespace remx {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;

/// The softmax of these is (1/4, 3/4).
const std::array<float, 2> logits{0, std::log(3.0F)};
constexpr std::array<int64_t, 2> rowShape{1, 2};
const remx_input row = makeInput(REMX_FLOAT32, rowShape, logits.data());

void expectQuarters(const std::vector<Tensor> &outputs) {
  ASSERT_EQ(outputs.size(), 1U);
  EXPECT_THAT(outputs[0].values<float>(),
              ElementsAre(FloatNear(0.25, 1e-6), FloatNear(0.75, 1e-6)));
}

TEST(CompilerApi, CompiledBytesLoadInTheRuntime) {
  auto bytes = std::make_shared<Buffer>(compileModel(SOFTMAX_MODEL, {.shapes = {"data=n,2"}}));
  expectQuarters(Module::load(bytes->bytes(), bytes).run({&row, 1}));
}

TEST(CompilerApi, AnOutsizeGraphInMemoryIsRefused) {
  std::vector<std::byte> graph((512 << 20) + 1);
  EXPECT_THAT([&] { Model::load("graph", {.symbolBytes = graph}); },
              testing::ThrowsMessage<Error>(HasSubstr("over 512 MiB")));
}

TEST(CompilerApi, AModelCompilesOnItsFirstRun) {
  Model model = Model::load(SOFTMAX_MODEL);
  EXPECT_THAT(model.inputNames(), ElementsAre("data"));
  EXPECT_THAT(model.outputNames(), ElementsAre("probabilities_output"));
  EXPECT_EQ(model.inputs()[0].rank, -1);
  EXPECT_THROW(model.firstModule(), Error);
  expectQuarters(model.run({&row, 1}));
  expectQuarters(model.run({&row, 1}));
  EXPECT_EQ(model.info().compilations, 1);
  EXPECT_NE(model.firstModule(), nullptr);
}

TEST(CompilerApi, ShapesCompileAtLoadAndReportProgress) {
  std::vector<std::string> stages;
  auto record = [](void *list, const char *stage) {
    static_cast<decltype(stages) *>(list)->emplace_back(stage ? stage : "end");
  };
  Model model =
      Model::load(SOFTMAX_MODEL, {.shapes = {"1x2"}, .progress = record, .context = &stages});
  EXPECT_EQ(model.info().compilations, 1);
  ASSERT_GT(stages.size(), 1U);
  EXPECT_EQ(stages.back(), "end");
}

TEST(CompilerApi, ASerializedModelLoadsFromMemory) {
  Model copy = Model::load(Model::load(SOFTMAX_MODEL).serialize().bytes());
  expectQuarters(copy.run({&row, 1}));
}

TEST(CompilerApi, ThreadsThatRaceToTheFirstRunCompileOnce) {
  Model model = Model::load(SOFTMAX_MODEL);
  {
    std::vector<std::jthread> threads(8);
    for (std::jthread &thread : threads)
      thread = std::jthread([&] { expectQuarters(model.run({&row, 1})); });
  }
  EXPECT_EQ(model.info().compilations, 1);
}

TEST(CompilerApi, BadCallsGiveAStatusAndAMessage) {
  remx_model *handle = nullptr;
  remx_model_options unsized{};
  EXPECT_EQ(remx_model_load(nullptr, nullptr, &handle), REMX_ERROR_ARGUMENT);
  EXPECT_EQ(remx_model_load(SOFTMAX_MODEL, nullptr, nullptr), REMX_ERROR_ARGUMENT);
  EXPECT_EQ(remx_model_load(SOFTMAX_MODEL, &unsized, &handle), REMX_ERROR_ARGUMENT);
  EXPECT_EQ(remx_model_load_memory("text", 4, nullptr, &handle), REMX_ERROR_FORMAT);
  EXPECT_EQ(remx_model_load("no-such-model", nullptr, &handle), REMX_ERROR_IO);
  EXPECT_THAT(remx_last_error(), HasSubstr("no-such-model"));
  EXPECT_EQ(handle, nullptr);

  remx_buffer *text = nullptr;
  EXPECT_EQ(remx_emit(SOFTMAX_MODEL, nullptr, "no-such-stage", &text), REMX_ERROR_ARGUMENT);
  EXPECT_THAT(remx_last_error(), HasSubstr(stageNames().back()));
}

TEST(CompilerApi, BadInputsLeaveTheModelUsable) {
  Model model = Model::load(SOFTMAX_MODEL);
  remx_tensor_info info{sizeof info};
  EXPECT_EQ(remx_model_input(model.get(), 1, &info), REMX_ERROR_ARGUMENT);

  remx_tensor *output = nullptr;
  EXPECT_EQ(remx_model_run(model.get(), nullptr, 0, &output, 1, nullptr), REMX_ERROR_INPUT);
  constexpr std::array<int64_t, 2> negative{-1, 2};
  for (remx_input bad : {makeInput(REMX_FLOAT32, negative, logits.data()),
                         makeInput(REMX_FLOAT64, rowShape, nullptr),
                         makeInput(static_cast<remx_dtype>(15), rowShape, logits.data())})
    EXPECT_EQ(remx_model_run(model.get(), &bad, 1, &output, 1, nullptr), REMX_ERROR_ARGUMENT);
  EXPECT_EQ(output, nullptr);
  expectQuarters(model.run({&row, 1}));
}

} // namespace
} // namespace remx
