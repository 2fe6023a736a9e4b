#include "compiler/cpu/Link.h"

#include "lld/Common/Driver.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Signals.h"

#include <fmt/format.h>

#include <mutex>

LLD_HAS_DRIVER(elf)

namespace remx::cpu {
namespace {

constexpr llvm::StringLiteral script = R"(
SECTIONS {
  .image 0 : { KEEP(*(.entry)) *(.text .text.*) *(.rodata .rodata.*) }
  .unwanted : { *(.rela.dyn .got .got.plt .data .data.* .bss .bss.*) }
  /DISCARD/ : { *(.dynsym .dynstr .dynamic .hash .gnu.hash .eh_frame .comment .note.*) }
}
ASSERT(SIZEOF(.unwanted) == 0, "the code needs relocations or writable data")
)";

/// LLD keeps global state, so links take turns. The JIT keeps `fork` out of a whole compile.
std::mutex &linkerMutex() {
  static std::mutex mutex;
  return mutex;
}

} // namespace

llvm::Expected<std::vector<std::byte>> link(llvm::ArrayRef<llvm::SmallString<0>> objects) {
  llvm::SmallString<128> folder;
  if (std::error_code error = llvm::sys::fs::createUniqueDirectory("remx-link", folder))
    return llvm::createStringError(error, "cannot make a temporary folder: " + error.message());
  auto cleanUp =
      llvm::make_scope_exit([&] { std::ignore = llvm::sys::fs::remove_directories(folder); });

  std::string output = (folder + "/image").str();
  std::vector<std::string> arguments{"ld.lld",      "-pie", "--no-dynamic-linker",
                                     "--threads=1", "-e0",  "--oformat=binary",
                                     "-o",          output, "-T"};
  llvm::SmallVector<llvm::StringRef> inputs{script};
  llvm::append_range(inputs, objects);
  for (llvm::StringRef contents : inputs) {
    arguments.push_back(fmt::format("{}/{}", folder.c_str(), arguments.size()));
    if (llvm::Error error = llvm::writeToOutput(arguments.back(), [&](llvm::raw_ostream &file) {
          file << contents;
          return llvm::Error::success();
        }))
      return error;
  }

  std::string messages;
  llvm::raw_string_ostream stream(messages);
  auto pointers = llvm::map_to_vector(arguments, [](const std::string &x) { return x.c_str(); });
  {
    std::scoped_lock lock(linkerMutex());
    // Writing files installs LLVM's signal handlers, which would swallow the application's SIGUSR1.
    auto restoreSignals = llvm::make_scope_exit([] { llvm::sys::unregisterHandlers(); });
    if (lld::lldMain(pointers, stream, stream, {{lld::Gnu, &lld::elf::link}}).retCode != 0)
      return llvm::createStringError(messages);
  }
  auto image = llvm::MemoryBuffer::getFile(output);
  if (!image)
    return llvm::createFileError(output, image.getError());
  auto bytes = std::as_bytes(std::span((*image)->getBuffer()));
  return std::vector(bytes.begin(), bytes.end());
}

} // namespace remx::cpu
