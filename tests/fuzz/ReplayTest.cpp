// Replays the seeds of each fuzzer, and the inputs that once found a fault.
#include "runtime/format/File.h"
#include "tests/fuzz/Readers.h"

#include <gtest/gtest.h>

namespace remx::fuzz {
namespace {

TEST(Fuzzing, NoInputOfTheCorpusFaults) {
  for (const auto &[name, reader] : readers()) {
    int accepted = 0;
    for (const auto &file :
         std::filesystem::directory_iterator(std::filesystem::path(CORPUS) / name)) {
      format::Blob input = format::mapFile(file.path());
      errno = ENOMEM; // As an earlier input may have left it.
      accepted += int(reader(input.bytes));
    }
    EXPECT_GT(accepted, 0) << "no seed gets the fuzzer past the first checks of " << name;
  }
}

} // namespace
} // namespace remx::fuzz
