// A folder that lasts for one test.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

namespace remx::test {

class ScratchFolder {
public:
  ScratchFolder() {
    std::string pattern = testing::TempDir() + "remx-XXXXXX";
    if (!mkdtemp(pattern.data()))
      throw std::system_error(errno, std::generic_category(), pattern);
    root = pattern;
  }
  ScratchFolder(const ScratchFolder &) = delete;
  ScratchFolder &operator=(const ScratchFolder &) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(root); }

  const std::filesystem::path &path() const { return root; }
  std::filesystem::path operator/(const std::string &name) const { return root / name; }

  std::filesystem::path write(const std::string &name, std::string_view text) const {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name, std::ios::binary) << text;
    return root / name;
  }

  auto fileCount() const {
    return std::ranges::distance(std::filesystem::directory_iterator(root));
  }

private:
  std::filesystem::path root;
};

} // namespace remx::test
