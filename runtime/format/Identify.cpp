#include "runtime/format/Identify.h"

#include "runtime/format/Layout.h"

#include <algorithm>

using namespace std::string_view_literals;

namespace remx::format {
namespace {

struct Signature {
  std::string_view bytes;
  const char *description;
  size_t offset = 0;
};

constexpr Signature signatures[] = {
    {{moduleMagic.data(), moduleMagic.size()}, "a compiled remx module"},
    {"\x12\x01\0\0\0\0\0\0"sv, "an MXNet parameter file"},
    {"\x93NUMPY", "a NumPy array"},
    {"PK\x03\x04", "a ZIP archive"},
    {"\x1f\x8b", "a gzip archive"},
    {"ustar", "a tar archive", 257},
    {"7z\xbc\xaf", "a 7-Zip archive"},
    {"Rar!", "a RAR archive"},
    {"\x89HDF", "an HDF5 file"},
    {"\x89PNG", "a PNG image"},
    {"\xff\xd8\xff", "a JPEG image"},
    {"\177ELF", "a program or a shared library"},
    {"\x80\x02", "a Python pickle"},
    {"\x80\x03", "a Python pickle"},
    {"\x80\x04", "a Python pickle"},
    {"\x80\x05", "a Python pickle"},
    {"version https://git-lfs", "a Git LFS pointer (`git lfs pull` fetches the real file)"},
    {"/annex/objects/", "a git-annex pointer (`git annex get` fetches the real file)"},
};

bool isControl(unsigned char c) { return c < ' ' && c != '\t' && c != '\n' && c != '\r'; }

const char *identifyText(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf"))
    text.remove_prefix(3);
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r\n")));
  if (text.starts_with("<?xml"))
    return "an XML document (perhaps a server's error in place of the download)";
  if (text.starts_with('<'))
    return "an HTML page (perhaps a web page saved in place of the download)";
  if (text.starts_with('{') || text.starts_with('['))
    return text.find("\"nodes\"") != text.npos ? "an MXNet symbol file in JSON" : "JSON";
  return "text";
}

} // namespace

std::string identify(std::span<const std::byte> bytes) {
  std::string_view start = asText(bytes).substr(0, 1024);
  if (start.empty())
    return "empty";
  for (const auto &[prefix, description, offset] : signatures)
    if (offset <= start.size() && start.substr(offset).starts_with(prefix))
      return description;
  if (start.find_first_not_of('\0') == start.npos)
    return "filled with zeros (perhaps an unfinished download)";
  if (std::ranges::any_of(start, isControl))
    return "binary data of an unknown kind";
  return identifyText(start);
}

} // namespace remx::format
