#include "runtime/core/PluginLoader.h"

#include "runtime/format/Error.h"

#include <filesystem>

#include <dlfcn.h>

namespace remx::runtime {

static std::filesystem::path findRuntimeFolder() {
  Dl_info self{};
  if (!dladdr(reinterpret_cast<void *>(&findRuntimeFolder), &self))
    return {};
  std::error_code ignored; // With no folder, dlopen searches its usual paths.
  return std::filesystem::canonical(self.dli_fname, ignored).parent_path();
}

// Found at load, because the runtime's path may be relative to a working directory that changes.
static const std::filesystem::path runtimeFolder = findRuntimeFolder();

std::unique_ptr<plugin::Library> openLibrary(const format::Manifest &manifest) {
  if (manifest.libraries.empty())
    return nullptr;
  for (const std::string &name : manifest.libraries)
    if (name != "onednn")
      throwError(REMX_ERROR_UNSUPPORTED,
                 "the module calls the library '{}', which this runtime does not know", name);

  // Never closed: a plug-in registers handlers for fork and for thread exit.
  void *handle = dlopen((runtimeFolder / "libremx_onednn.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  void *entry = handle ? dlsym(handle, "remx_plugin_open_1") : nullptr;
  if (!entry)
    throwError(REMX_ERROR_UNSUPPORTED,
               "the module calls oneDNN, whose plug-in cannot be loaded ({}); install it beside "
               "the runtime, or compile with --libraries none",
               dlerror());
  return std::unique_ptr<plugin::Library>(
      reinterpret_cast<decltype(&remx_plugin_open_1)>(entry)(manifest.steps.size()));
}

} // namespace remx::runtime
