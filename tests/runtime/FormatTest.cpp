#include "runtime/format/Identify.h"
#include "runtime/format/Layout.h"
#include "runtime/format/ManifestCodec.h"
#include "runtime/format/Reader.h"
#include "runtime/format/Writer.h"
#include "tests/runtime/FailsWith.h"
#include "tests/runtime/ScratchFolder.h"
#include "tests/runtime/TestModule.h"

#include <csignal>
#include <cstring>

#include <fcntl.h>
#include <sys/stat.h>

using namespace remx;
using namespace remx::format;
using namespace remx::test;

namespace {

Blob blobOf(std::string text) {
  auto owner = std::make_shared<std::string>(std::move(text));
  return {std::as_bytes(std::span(*owner)), owner};
}

std::vector<std::byte> sampleFile() {
  Contents contents = makeCopyModule();
  contents.weights = {{0, blobOf("abc")}, {128, blobOf("de")}};
  Blob file = writeModule(std::move(contents));
  return {file.bytes.begin(), file.bytes.end()};
}

TEST(Format, RoundTripsEverySection) {
  std::vector<std::byte> file = sampleFile();
  ModuleView view = readModule(file);
  Contents original = makeCopyModule();
  EXPECT_EQ(encodeManifest(view.manifest), encodeManifest(original.manifest));
  EXPECT_TRUE(std::ranges::equal(view.code, original.code));
  EXPECT_EQ(asText(view.weights), "abc" + std::string(125, '\0') + "de");
  EXPECT_EQ((view.weights.data() - file.data()) % remx::abi::alignment, 0);
  EXPECT_EQ(file.data() + file.size() - std::to_address(view.weights.end()), 256);
}

TEST(Format, NoticesAChangeToAnyByte) {
  std::vector<std::byte> file = sampleFile();
  for (std::byte &byte : file) {
    byte ^= std::byte{1};
    EXPECT_THROW(readModule(file), Error) << "offset " << &byte - file.data();
    byte ^= std::byte{1};
  }
}

TEST(Format, NoticesEveryTruncation) {
  std::vector<std::byte> file = sampleFile();
  for (size_t size = moduleMagic.size(); size < file.size(); ++size)
    EXPECT_THAT([&] { readModule({file.data(), size}); },
                failsWith(REMX_ERROR_FORMAT, "truncated"));
}

TEST(Format, RefusesAnotherVersion) {
  std::vector<std::byte> file = sampleFile();
  file[offsetof(Header, version)] = std::byte{3};
  EXPECT_THAT([&] { readModule(file); }, failsWith(REMX_ERROR_UNSUPPORTED, "format version 3"));
}

TEST(Format, ChecksAManifestWhoseChecksumIsRight) {
  std::vector<std::byte> file = sampleFile();
  file[sizeof(Header) + 7] = std::byte{0x7f}; // The top byte of the first string's length.
  uint64_t checksum = computeChecksum(file);
  std::memcpy(&file[offsetof(Header, checksum)], &checksum, sizeof checksum);
  EXPECT_THAT([&] { readModule(file); }, failsWith(REMX_ERROR_FORMAT, "manifest is malformed"));
}

TEST(Format, RefusesOverlappingWeights) {
  Contents contents = makeCopyModule();
  contents.weights = {{0, blobOf(std::string(65, 'x'))}, {64, blobOf("y")}};
  EXPECT_THAT([&] { writeModule(std::move(contents)); },
              failsWith(REMX_ERROR_INTERNAL, "overlaps"));
}

TEST(Format, WriterNeverHoldsTheWeightsTwice) {
  constexpr int64_t size = 8 << 20, count = 16;
  static const std::vector<std::byte> source(size, std::byte{1});
  std::vector<int64_t> residentAtRelease;
  auto record = [&](const void *) { residentAtRelease.push_back(residentBytes()); };
  Contents contents = makeCopyModule();
  for (int64_t i = 0; i < count; ++i)
    contents.weights.push_back({i * size, {source, {source.data(), record}}});

  int64_t before = residentBytes();
  writeModule(std::move(contents));
  ASSERT_EQ(residentAtRelease.size(), count);
  for (int64_t i = 0; i < count; ++i)
    EXPECT_LT(residentAtRelease[i] - before, (i + 2) * size);
}

TEST(AtomicFile, KeepsTheOldFileUntilCommitted) {
  ScratchFolder folder;
  auto path = folder.write("model", "old");
  {
    AtomicFile file(path);
    file.write(blobOf("unfinished").bytes);
    EXPECT_EQ(asText(mapFile(path).bytes), "old");
  }
  EXPECT_EQ(folder.fileCount(), 1);
  writeFileAtomically(path, blobOf("new").bytes);
  EXPECT_EQ(asText(mapFile(path).bytes), "new");
}

TEST(AtomicFile, LeavesNothingWhenKilled) {
  ScratchFolder folder;
  auto path = folder.write("model", "old");
  auto dieWriting = [&] {
    AtomicFile file(path);
    file.write(blobOf("unfinished").bytes);
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(dieWriting(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(folder.fileCount(), 1);
}

TEST(AtomicFile, WritesThroughALink) {
  ScratchFolder folder;
  std::filesystem::create_symlink(folder.write("real", "old"), folder / "link");
  writeFileAtomically(folder / "link", blobOf("new").bytes);
  EXPECT_EQ(asText(mapFile(folder / "real").bytes), "new");
}

TEST(AtomicFile, DoesNotReplaceAPipe) {
  ScratchFolder folder;
  auto path = folder / "pipe";
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  int reader = open(path.c_str(), O_RDONLY | O_NONBLOCK);
  writeFileAtomically(path, blobOf("x").bytes);
  char received = 0;
  EXPECT_EQ(read(reader, &received, 1), 1);
  EXPECT_EQ(received, 'x');
  close(reader);
}

TEST(File, ErrorsNameThePath) {
  ScratchFolder folder;
  EXPECT_THAT([&] { mapFile(folder / "absent"); },
              failsWith(REMX_ERROR_IO, "absent: No such file"));
  EXPECT_THAT([&] { mapFile(folder.path()); }, failsWith(REMX_ERROR_IO, "Is a directory"));
  EXPECT_THAT([&] { writeFileAtomically(folder / "absent/file", {}); },
              failsWith(REMX_ERROR_IO, "absent/file: No such file"));
}

} // namespace
