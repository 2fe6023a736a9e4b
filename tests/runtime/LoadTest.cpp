#include "runtime/format/Writer.h"
#include "tests/runtime/FailsWith.h"
#include "tests/runtime/ScratchFolder.h"
#include "tests/runtime/TestModule.h"

extern "C" remx_status runFromC(const char *path, float *last);

using namespace remx;
using namespace remx::test;
using testing::ElementsAre;
using testing::StrEq;

namespace {

void countRelease(void *count) { ++*static_cast<int *>(count); }

TEST(Load, SavedModuleRunsFromC) {
  ScratchFolder folder;
  load(makeCopyModule()).save(folder / "copy.remx");
  float last = 0;
  ASSERT_EQ(runFromC((folder / "copy.remx").c_str(), &last), REMX_OK) << remx_last_error();
  EXPECT_EQ(last, 3);
}

TEST(Load, SurvivesSavingOverItsOwnFile) {
  ScratchFolder folder;
  Module original = load(makeCopyModule());
  original.save(folder / "m.remx");
  Module mapped = Module::load(folder / "m.remx");
  mapped.save(folder / "m.remx");
  EXPECT_TRUE(std::ranges::equal(mapped.bytes(), original.bytes()));
}

TEST(Load, UsesAlignedMemoryInPlaceAndReleasesItOnFree) {
  format::Blob file = format::writeModule(makeCopyModule());
  int releases = 0;
  remx_module *handle = nullptr;
  throwIfFailed(remx_module_load_memory(file.bytes.data(), file.bytes.size(), countRelease,
                                        &releases, &handle));
  {
    Module module(handle);
    EXPECT_EQ(module.bytes().data(), file.bytes.data());
    EXPECT_EQ(releases, 0);
  }
  EXPECT_EQ(releases, 1);
}

TEST(Load, CopiesMisalignedMemory) {
  format::Blob file = format::writeModule(makeCopyModule());
  std::vector<std::byte> shifted(file.bytes.size() + 1);
  std::ranges::copy(file.bytes, &shifted[1]);
  int releases = 0;
  remx_module *handle = nullptr;
  throwIfFailed(
      remx_module_load_memory(&shifted[1], file.bytes.size(), countRelease, &releases, &handle));
  EXPECT_EQ(releases, 1);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(Module(handle).bytes().data()) % 64, 0);
}

TEST(Load, ReleasesMemoryOnFailure) {
  int releases = 0;
  remx_module *handle = nullptr;
  EXPECT_EQ(remx_module_load_memory("text", 4, countRelease, &releases, &handle),
            REMX_ERROR_FORMAT);
  EXPECT_EQ(remx_module_load_memory("text", 4, countRelease, &releases, nullptr),
            REMX_ERROR_ARGUMENT);
  EXPECT_EQ(releases, 2);
}

TEST(Load, SaysWhatAWrongFileIs) {
  ScratchFolder folder;
  EXPECT_THAT([&] { Module::load(folder.write("net.json", R"({"nodes": []})")); },
              failsWith(REMX_ERROR_FORMAT, "net.json: not a remx module: it seems to be an MXNet"));
}

TEST(Load, RefusesWhatItDoesNotKnow) {
  format::Contents feature = makeCopyModule(), library = makeCopyModule();
  feature.manifest.features.emplace_back("avx1024");
  library.manifest.libraries.emplace_back("blas");
  EXPECT_THAT([&] { load(feature); }, failsWith(REMX_ERROR_UNSUPPORTED, "needs avx1024"));
  EXPECT_THAT([&] { load(library); }, failsWith(REMX_ERROR_UNSUPPORTED, "library 'blas'"));
}

TEST(Load, EachModuleRunsItsOwnCode) {
  auto constant = [](float value) {
    return loadProgram(makeManifest({}, {{"y"}}), [value](const HostCall &call) {
      *call.output(0, {}) = value;
      return 0;
    });
  };
  Module first = constant(-1);
  for (float value : {1, 2, 3}) {
    EXPECT_EQ(constant(value).run({})[0].values<float>()[0], value);
    EXPECT_EQ(first.run({})[0].values<float>()[0], -1);
  }
}

TEST(Describe, GivesTheManifest) {
  Module module = load(makeCopyModule());
  const remx_module_info &info = module.info();
  EXPECT_STREQ(info.cpu, "x86-64-v2");
  EXPECT_THAT(std::span(info.features, info.feature_count),
              ElementsAre(StrEq("sse4.2"), StrEq("popcnt")));
  remx_tensor_info input = module.inputs().at(0);
  EXPECT_STREQ(input.name, "x");
  EXPECT_STREQ(remx_dtype_name(input.dtype), "float32");
  EXPECT_THAT(std::span(input.shape, input.rank), ElementsAre(StrEq("n")));
  EXPECT_STREQ(module.outputs().at(0).name, "y");
  EXPECT_STREQ(module.steps().at(0).layers, "conv1,relu1");
  EXPECT_EQ(module.steps().at(0).flops, 1000);
}

TEST(Describe, ChecksItsArguments) {
  Module module = load(makeCopyModule());
  remx_tensor_info info{sizeof info}, unsized{};
  EXPECT_EQ(remx_module_output(module.get(), 1, &info), REMX_ERROR_ARGUMENT);
  EXPECT_EQ(remx_module_output(module.get(), -1, &info), REMX_ERROR_ARGUMENT);
  EXPECT_STREQ(remx_last_error(), "there is no output -1: the module has 1");
  EXPECT_EQ(remx_module_output(module.get(), 0, &unsized), REMX_ERROR_ARGUMENT);
  EXPECT_EQ(remx_module_output(nullptr, 0, &info), REMX_ERROR_ARGUMENT);
}

} // namespace
