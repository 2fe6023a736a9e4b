#include "tests/arrays/FileBytes.h"
#include "tests/runtime/FailsWith.h"

using namespace remx;
using namespace remx::arrays;
using namespace remx::test;
using testing::ElementsAre;

namespace fs = std::filesystem;

namespace {

const std::string v1 = pack<uint32_t>({0xF993FAC8}), v2 = pack<uint32_t>({0xF993FAC9}),
                  v3 = pack<uint32_t>({0xF993FACA});
const std::string dense = pack({0}), rowSparse = pack({1}), csr = pack({2});
const std::string onGpu = pack({2, 0});

std::string shape(std::initializer_list<int64_t> extents) {
  return pack({static_cast<int32_t>(extents.size())}) + pack(extents);
}
std::string flag(DType type) { return pack({type}); }
std::string floats(std::initializer_list<float> values) {
  return onGpu + flag(DType::F32) + pack(values);
}

std::string list(const std::vector<std::string> &records,
                 const std::vector<std::string> &names = {}) {
  std::string bytes = pack<uint64_t>({0x112, 0, records.size()});
  for (const std::string &record : records)
    bytes += record;
  bytes += pack<uint64_t>({names.size()});
  for (const std::string &name : names)
    bytes += pack<uint64_t>({name.size()}) + name;
  return bytes;
}

std::string rowSparseRecord(int64_t row) {
  return v2 + rowSparse + shape({1, 2}) + shape({3, 2}) + onGpu + flag(DType::F32) +
         flag(DType::I64) + shape({1}) + pack<float>({5, 6}) + pack({row});
}

std::string csrRecord(int32_t column) {
  return v2 + csr + shape({2}) + shape({2, 3}) + onGpu + flag(DType::F32) + flag(DType::I64) +
         shape({3}) + flag(DType::I32) + shape({2}) + pack<float>({5, 6}) +
         pack<int64_t>({0, 0, 2}) + pack({0, column});
}

TEST(Params, ReadsEveryGenerationInOneFile) {
  std::string data = floats({1, 2});
  auto arrays = parse(list({pack<uint32_t>({2, 1, 2}) + data, v1 + shape({1, 2}) + data,
                            v2 + dense + shape({1, 2}) + data, v3 + dense + shape({1, 2}) + data},
                           {"arg:legacy", "aux:one", "two", "three"}));
  ASSERT_EQ(arrays.size(), 4);
  EXPECT_EQ(arrays[0].name, "arg:legacy");
  EXPECT_EQ(arrays[3].name, "three");
  for (const auto &[name, array] : arrays) {
    EXPECT_THAT(array.shape, ElementsAre(1, 2)) << name;
    EXPECT_THAT(array.values<float>(), ElementsAre(1, 2)) << name;
  }
}

TEST(Params, TellsNoneFromScalarsAndEmptyArrays) {
  auto arrays =
      parse(list({pack({0}), v1 + shape({}), v2 + dense + shape({}), v3 + dense + pack({-1}),
                  v3 + dense + shape({2, -1}), v3 + dense + shape({}) + floats({7}),
                  v2 + dense + shape({0, 3}) + floats({})},
                 {"a", "b", "c", "d", "e", "scalar", "empty"}));
  ASSERT_EQ(arrays.size(), 2);
  EXPECT_EQ(arrays[0].name, "scalar");
  EXPECT_THAT(arrays[0].array.values<float>(), ElementsAre(7));
  EXPECT_THAT(arrays[1].array.shape, ElementsAre(0, 3));
}

TEST(Params, DensifiesSparseArrays) {
  std::string allZero = v2 + rowSparse + shape({0, 2}) + shape({1, 2}) + onGpu + flag(DType::F32) +
                        flag(DType::I64) + shape({0});
  auto arrays = parse(list({rowSparseRecord(1), csrRecord(2), allZero}));
  EXPECT_THAT(arrays.at(0).array.values<float>(), ElementsAre(0, 0, 5, 6, 0, 0));
  EXPECT_THAT(arrays.at(1).array.values<float>(), ElementsAre(0, 0, 0, 5, 0, 6));
  EXPECT_THAT(arrays.at(2).array.values<float>(), ElementsAre(0, 0));
  EXPECT_EQ(arrays[0].name, "");
}

TEST(Params, CopiesOnlyMisalignedData) {
  std::string aligned = v2 + dense + shape({1}) + floats({3});
  std::string oneByte = v2 + dense + shape({1}) + onGpu + flag(DType::U8) + "x";
  format::Blob file = asBlob(list({aligned, oneByte, aligned}));
  auto arrays = readParams(file, "net.params");
  EXPECT_EQ(arrays.at(0).array.data.owner, file.owner);
  EXPECT_NE(arrays.at(2).array.data.owner, file.owner);
  EXPECT_THAT(arrays[2].array.values<float>(), ElementsAre(3));
}

TEST(Params, NoticesEveryTruncation) {
  std::string bytes = list({v2 + dense + shape({2}) + floats({1, 2}), csrRecord(1)}, {"a", "b"});
  for (size_t size = 8; size < bytes.size(); ++size)
    ASSERT_THAT([&] { parse(bytes.substr(0, size)); }, failsWith(REMX_ERROR_FORMAT, "truncated"));
}

TEST(Params, ChecksSizesTypesAndIndices) {
  auto read = [](const std::string &record) { return [record] { parse(list({record})); }; };
  EXPECT_THAT(read(v2 + dense + shape({1LL << 40, 1LL << 40}) + floats({})),
              failsWith(REMX_ERROR_FORMAT, "net.params: array 1 of 1: no array can have"));
  EXPECT_THAT(read(pack({1 << 30})), failsWith(REMX_ERROR_FORMAT, "its rank is"));
  EXPECT_THAT(read(v2 + pack({7})), failsWith(REMX_ERROR_FORMAT, "not a storage type"));
  EXPECT_THAT(read(v1 + shape({1}) + onGpu + pack({13})),
              failsWith(REMX_ERROR_FORMAT, "not an element type"));
  EXPECT_THAT(read(rowSparseRecord(3)), failsWith(REMX_ERROR_FORMAT, "row index is out of range"));
  EXPECT_THAT(read(csrRecord(-1)), failsWith(REMX_ERROR_FORMAT, "column index is out of range"));
}

TEST(Params, SaysWhatAWrongFileSeemsToBe) {
  std::pair<std::string, std::string> cases[] = {
      {"", "empty"},
      {"\n\n<!DOCTYPE html><html>", "an HTML page"},
      {"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "a Git LFS pointer"},
      {"\xef\xbb\xbf{\"nodes\": []}", "an MXNet symbol file"},
      {"[1]", "JSON"},
      {"\x1f\x8b\x08", "a gzip archive"},
      {std::string(100, '\0'), "filled with zeros"},
      {"404: Not Found", "text"}};
  for (const auto &[bytes, kind] : cases)
    EXPECT_THAT([&] { parse(bytes); },
                failsWith(REMX_ERROR_FORMAT, "net.params: not an MXNet parameter, npz or npy file: "
                                             "it seems to be " +
                                                 kind));
}

class RealParams : public testing::Test {
protected:
  void SetUp() override {
    if (const char *chosen = std::getenv("REMX_TEST_MODELS"))
      models = chosen;
    if (!fs::is_directory(models))
      GTEST_SKIP() << models << " does not exist; set REMX_TEST_MODELS to a folder of models";
  }

  fs::path models = REMX_DEFAULT_TEST_MODELS;
};

TEST_F(RealParams, EveryFileHasNamedArrays) {
  int files = 0;
  for (const fs::path &path : fs::recursive_directory_iterator(models)) {
    if (!path.filename().native().starts_with("params.") && path.extension() != ".params")
      continue;
    ++files;
    std::vector<NamedArray> arrays = readParams(path);
    EXPECT_FALSE(arrays.empty()) << path;
    for (const auto &[name, array] : arrays)
      EXPECT_TRUE(!name.empty() && array.elementCount() > 0) << path << ": " << name;
  }
  EXPECT_GT(files, 0);
}

} // namespace
