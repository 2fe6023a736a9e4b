#include "tools/remx-translate/OperatorDocs.h"

#include "frontends/mxnet/Operators.h"
#include "frontends/mxnet/Refusals.h"
#include "frontends/mxnet/Wording.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <map>

using llvm::StringRef;

namespace remx {
namespace {

constexpr llvm::StringLiteral marker =
    "<!-- The rest is written by `remx-translate --document-operators docs/operators.md`. -->\n";

std::string quoteEach(StringRef names) {
  return "`" + llvm::join(llvm::split(names, ' '), "`, `") + "`";
}

void printRefusals(llvm::raw_ostream &out) {
  out << "\n## Left out\n\n| Operators | Why |\n|---|---|\n";
  for (const mxnet::Refusal &refusal : mxnet::refusals()) {
    StringRef reason = refusal.reason;
    out << "| " << quoteEach(refusal.names) << " | " << reason.take_front().upper()
        << reason.drop_front() << " |\n";
  }
}

/// One row to a line, so that changes to the tables merge.
void printSupported(llvm::raw_ostream &out) {
  out << "\n## Supported\n\n"
         "Names in parentheses are imported the same way as the one before them. Any name may "
         "also\n"
         "carry the prefix `_sparse_`. `remx-translate --list-operators` prints every name.\n";
  std::map<StringRef, std::vector<StringRef>> rowsByTitle;
  for (const mxnet::Family &family : mxnet::families())
    for (const mxnet::Operator &op : family.operators())
      rowsByTitle[family.title].emplace_back(op.names);
  for (auto &[title, rows] : rowsByTitle) {
    llvm::stable_sort(rows, [](StringRef a, StringRef b) {
      return a.ltrim('_').compare_insensitive(b.ltrim('_')) < 0;
    });
    out << "\n### " << title << "\n\n";
    llvm::ListSeparator separator(",\n");
    for (StringRef row : rows) {
      auto [name, aliases] = row.split(' ');
      out << separator << quoteEach(name);
      if (!aliases.empty())
        out << " (" << quoteEach(aliases) << ")";
    }
    out << "\n";
  }
}

} // namespace

std::vector<StringRef> operatorNames() {
  std::vector<StringRef> names;
  for (const mxnet::Family &family : mxnet::families())
    for (const mxnet::Operator &op : family.operators())
      llvm::append_range(names, llvm::split(op.names, ' '));
  llvm::sort(names);
  return names;
}

llvm::Error documentOperators(StringRef path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return llvm::createFileError(path, file.getError());
  StringRef text = (*file)->getBuffer();
  if (!text.contains(marker))
    return mxnet::makeError("{} lacks the line {}", path.str(), marker.trim().str());
  return llvm::writeToOutput(path, [&](llvm::raw_ostream &out) {
    out << text.split(marker).first << marker;
    printRefusals(out);
    printSupported(out);
    return llvm::Error::success();
  });
}

} // namespace remx
