#include "frontends/arrays/Convert.h"
#include "frontends/arrays/Npy.h"
#include "frontends/arrays/Npz.h"
#include "runtime/format/Identify.h"
#include "tests/arrays/FileBytes.h"
#include "tests/runtime/FailsWith.h"
#include "tests/runtime/ScratchFolder.h"

#include <archive.h>
#include <archive_entry.h>

using namespace remx;
using namespace remx::arrays;
using namespace remx::test;
using testing::ElementsAre;

namespace {

std::string rawNpy(const std::string &header, const std::string &data) {
  return "\x93NUMPY" + pack<uint8_t>({1, 0}) + pack({static_cast<uint16_t>(header.size())}) +
         header + data;
}

std::string npy(const char *descr, const char *shape, const std::string &data,
                bool fortran = false) {
  return rawNpy(fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", descr,
                            fortran ? "True" : "False", shape),
                data);
}

std::string zip(const std::vector<std::pair<std::string, std::string>> &members,
                const char *options = "compression=store") {
  std::string bytes(1 << 20, '\0');
  size_t used = 0;
  archive *writer = archive_write_new();
  archive_write_set_format_zip(writer);
  EXPECT_EQ(archive_write_set_options(writer, options), ARCHIVE_OK);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &used);
  for (const auto &[name, data] : members) {
    archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(data));
    archive_write_header(writer, entry);
    archive_write_data(writer, data.data(), data.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes.substr(0, used);
}

TEST(Npy, TransposesFortranOrder) {
  Array array = parse(npy("<i2", "(2L, 3L)", pack<int16_t>({1, 4, 2, 5, 3, 6}), true))[0].array;
  EXPECT_THAT(array.shape, ElementsAre(2, 3));
  EXPECT_THAT(array.values<int16_t>(), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Npy, ReadsVersion2AndMxnetsBFloat16) {
  std::string header = R"({"shape":(),"descr":"<b2","fortran_order":False})";
  Array array = parse("\x93NUMPY" + pack<uint8_t>({2, 0}) + pack({uint32_t(header.size())}) +
                      header + pack<uint16_t>({0x4040}))[0]
                    .array;
  EXPECT_THAT(array.shape, ElementsAre());
  EXPECT_THAT(convert(array, DType::F32).values<float>(), ElementsAre(3));
}

TEST(Npy, RefusesWhatItWouldMisread) {
  auto read = [](const std::string &bytes) { return [bytes] { parse(bytes); }; };
  EXPECT_THAT(read(npy(">f4", "(1,)", "1234")), failsWith(REMX_ERROR_UNSUPPORTED, "big-endian"));
  EXPECT_THAT(read(npy("|O", "(1,)", "")), failsWith(REMX_ERROR_UNSUPPORTED, "type is '|O'"));
  EXPECT_THAT(read(npy("<f4", "(2,)", "1234")), failsWith(REMX_ERROR_FORMAT, "truncated"));
  EXPECT_THAT(read(npy("<f4", "(4294967296, 4294967296)", "")),
              failsWith(REMX_ERROR_FORMAT, "no array can have"));
  EXPECT_THAT(read(rawNpy("{'shape': (1,", "")), failsWith(REMX_ERROR_FORMAT, "malformed"));
}

TEST(Npy, WritesTheHeaderThatNumpyDoes) {
  std::string dict = "{'descr': '<f4', 'fortran_order': False, 'shape': (3,), }";
  EXPECT_EQ(npyHeader({DType::F32, {3}}), rawNpy(fmt::format("{:<117}\n", dict), ""));
}

TEST(Npz, RoundTripsEveryTypeAndAwkwardNames) {
  ScratchFolder folder;
  Array source = parse(npy("|u1", "(1, 3)", pack<uint8_t>({0, 1, 1})))[0].array;
  std::vector<NamedArray> written{{"größe/a:b", allocateArray(DType::F32, {0, 2}).array}};
  for (const auto &[name, size] : format::dtypes)
    written.push_back({name, convert(source, *format::dtypeFromName(name))});
  writeNpz(folder / "a.npz", written);

  std::vector<NamedArray> read = readParams(folder / "a.npz");
  ASSERT_EQ(read.size(), written.size());
  for (size_t i = 0; i < read.size(); ++i) {
    EXPECT_EQ(read[i].name, written[i].name);
    EXPECT_EQ(read[i].array.type, written[i].array.type);
    EXPECT_EQ(read[i].array.shape, written[i].array.shape);
    EXPECT_TRUE(std::ranges::equal(read[i].array.data.bytes, written[i].array.data.bytes));
  }
  writeNpz(folder / "empty.npz", {});
  EXPECT_TRUE(readParams(folder / "empty.npz").empty());
}

TEST(Npz, ReadsStoredDeflatedAndZip64) {
  std::string data(600'000, 'x'); // Several of libarchive's blocks.
  for (std::string options :
       {"compression=store", "compression=deflate", "compression=store,zip64"}) {
    format::Blob file = asBlob(
        zip({{"notes.txt", "hi"}, {"arg:w.npy", npy("|u1", "(600000,)", data)}}, options.c_str()));
    std::vector<NamedArray> arrays = readNpz(file);
    ASSERT_EQ(arrays.size(), 1) << options;
    EXPECT_EQ(arrays[0].name, "arg:w");
    EXPECT_TRUE(format::asText(arrays[0].array.data.bytes) == data);
    EXPECT_EQ(arrays[0].array.data.owner == file.owner, options != "compression=deflate");
  }
}

TEST(Npz, DensifiesSparseFolders) {
  std::string shape = npy("<i8", "(2,)", pack<int64_t>({2, 2}));
  std::string values = npy("<f4", "(2,)", pack<float>({5, 6}));
  auto arrays = parse(zip({{"c/data.npy", values},
                           {"c/indices.npy", npy("<i4", "(2,)", pack<int32_t>({1, 0}))},
                           {"c/indptr.npy", npy("<i8", "(3,)", pack<int64_t>({0, 1, 2}))},
                           {"c/shape.npy", shape},
                           {"c/format.npy", rawNpy("{{malformed", "csr")},
                           {"r/format.npy", rawNpy("{{malformed", "row_sparse")},
                           {"r/data.npy", values},
                           {"r/indices.npy", npy("<i8", "(1,)", pack<int64_t>({1}))},
                           {"r/shape.npy", shape}}));
  ASSERT_EQ(arrays.size(), 2);
  EXPECT_EQ(arrays[0].name, "c");
  EXPECT_THAT(arrays[0].array.values<float>(), ElementsAre(0, 5, 6, 0));
  EXPECT_THAT(arrays[1].array.values<float>(), ElementsAre(0, 0, 5, 6));
}

TEST(Npz, NoticesDamage) {
  std::string member = npy("|u1", "(4,)", "DATA");
  std::string bytes = zip({{"a.npy", member}, {"b.npy", member}});
  for (size_t size = 4; size < bytes.find("PK\x05\x06"); ++size)
    ASSERT_THAT([&] { parse(bytes.substr(0, size)); }, failsWith(REMX_ERROR_FORMAT, "truncated"));
  bytes[bytes.find("DATA")] = 'X';
  EXPECT_THAT([&] { parse(bytes); }, failsWith(REMX_ERROR_FORMAT, "CRC"));
  std::string checkpoint = zip({{"data.pkl", "pickle"}});
  EXPECT_THAT([&] { parse(checkpoint); }, failsWith(REMX_ERROR_FORMAT, "no arrays"));
}

} // namespace
