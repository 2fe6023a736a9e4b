#include "runtime/core/PluginLoader.h"

#include "runtime/format/Error.h"
#include "runtime/format/System.h"

#include <algorithm>
#include <filesystem>

namespace remx::runtime {

// Found at load, because the runtime's path may be relative to a working directory that changes.
static const std::filesystem::path runtimeFolder = format::folderOfLibraryAt(&runtimeFolder);

static std::filesystem::path pluginFile(std::string_view name) {
  return runtimeFolder / fmt::format("libremx_{}.so", name);
}

static bool lists(const format::Manifest &manifest, std::string_view library) {
  return std::ranges::contains(manifest.libraries, library);
}

static void *findEntry(const char *plugin, const char *symbol, const char *title,
                       const char *remedy) {
  try {
    return format::findFunction(pluginFile(plugin), symbol);
  } catch (const Error &error) {
    throwError(REMX_ERROR_UNSUPPORTED,
               "the module calls {}, whose plug-in cannot be loaded ({}); install it beside the "
               "runtime, as the wheel remx-{} does, or compile with {}",
               title, error.what(), plugin, remedy);
  }
}

bool hasPlugin(std::string_view name) {
  std::error_code ignored;
  return (name == "onednn" || name == "cuda") && std::filesystem::exists(pluginFile(name), ignored);
}

void checkLibraries(const format::Manifest &manifest) {
  for (const std::string &name : manifest.libraries)
    if (name != "onednn" && name != "cuda")
      throwError(REMX_ERROR_UNSUPPORTED,
                 "the module calls the library '{}', which this runtime does not know", name);
}

std::unique_ptr<plugin::Library> openLibrary(const format::Manifest &manifest) {
  if (!lists(manifest, "onednn"))
    return nullptr;
  void *entry = findEntry("onednn", "remx_plugin_open_1", "oneDNN", "--libraries none");
  return std::unique_ptr<plugin::Library>(
      reinterpret_cast<decltype(&remx_plugin_open_1)>(entry)(manifest.steps.size()));
}

std::unique_ptr<plugin::DeviceModule> openDevice(const format::Manifest &manifest,
                                                 std::span<const std::byte> weights) {
  if (!lists(manifest, "cuda"))
    return nullptr;
  void *entry = findEntry("cuda", "remx_device_plugin_open_3", "CUDA", "another --target");
  return std::unique_ptr<plugin::DeviceModule>(
      reinterpret_cast<decltype(&remx_device_plugin_open_3)>(entry)(weights.data(),
                                                                    weights.size()));
}

} // namespace remx::runtime
