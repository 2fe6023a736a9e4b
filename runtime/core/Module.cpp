#include "runtime/core/Module.h"

#include "runtime/core/HostCpu.h"
#include "runtime/core/PluginLoader.h"
#include "runtime/format/Layout.h"

#include <algorithm>

namespace remx::runtime {

using format::Pages;

static format::Blob alignForKernels(format::Blob blob) {
  if (reinterpret_cast<uintptr_t>(blob.bytes.data()) % abi::alignment == 0)
    return blob;
  auto copy = std::make_shared<Pages>(Pages::allocateHot(blob.bytes.size()));
  std::ranges::copy(blob.bytes, copy->data());
  return {{copy->data(), blob.bytes.size()}, copy};
}

LoadedModule::LoadedModule(format::Blob bytes)
    : file(alignForKernels(std::move(bytes))), view(format::readModule(file.bytes)) {
  checkCpu(view.manifest, detectHostCpu());
  // A copy works for modules in memory and on file systems mounted noexec alike.
  code = Pages::allocate(view.code.size() + format::slackBytes);
  std::ranges::copy(view.code, code.data());
  code.makeExecutable();
  checkLibraries(view.manifest);
  openedLibrary = openLibrary(view.manifest);
  openedDevice = openDevice(view.manifest, view.weights);
}

} // namespace remx::runtime
