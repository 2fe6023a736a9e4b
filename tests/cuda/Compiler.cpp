// NVRTC's functions. The "cubin" is the size of a shared library for the host, then that library.
#include <fmt/format.h>
#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <regex>

#include <dlfcn.h>

namespace fs = std::filesystem;

// NOLINTNEXTLINE(readability-identifier-naming): nvrtc.h names it.
struct _nvrtcProgram {
  std::string source, log, code;
};

namespace {

constexpr std::array capabilities{75, 80, 90};

std::string contentsOf(const fs::path &path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// An export for each kernel, which says how to call it.
std::string exportsFor(const std::string &source) {
  static const std::regex kernel(R"(__global__ \S+ void (\w+)\()");
  std::string text;
  for (std::sregex_iterator found(source.begin(), source.end(), kernel), end; found != end; ++found)
    text += fmt::format(R"(extern "C" [[gnu::visibility("default")]] )"
                        "const remx::emulator::Kernel emulated_{0} = describe<{0}>({0});\n",
                        found->str(1));
  return text;
}

nvrtcResult copyOut(const std::string &bytes, char *target) {
  bytes.copy(target, bytes.size());
  return NVRTC_SUCCESS;
}

} // namespace

const char *nvrtcGetErrorString(nvrtcResult) { return "the host's compiler failed"; }

nvrtcResult nvrtcVersion(int *major, int *minor) {
  // No real version, so that its code has cache entries of its own.
  *major = *minor = 0;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int *count) {
  *count = capabilities.size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int *list) {
  std::ranges::copy(capabilities, list);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *, int,
                               const char *const *, const char *const *) {
  *program = new _nvrtcProgram{source};
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program) {
  delete *program;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int, const char *const *) {
  std::string folder = fs::temp_directory_path() / "remx-emulator-XXXXXX";
  if (!mkdtemp(folder.data()))
    return NVRTC_ERROR_INTERNAL_ERROR;
  std::ofstream(folder + "/kernels.cpp") << program->source << exportsFor(program->source);
  // Fibers' stacks are not the sanitizer's. A GPU faults on a misaligned access, so this traps.
  bool sanitized = dlsym(RTLD_DEFAULT, "__asan_init") != nullptr;
  const char *level = std::getenv("REMX_EMULATOR_OPTIMIZE") ? "-O2 -march=native" : "-O0";
  std::string command = fmt::format(
      "cd '{}' && env -u LD_PRELOAD '{}' -std=c++23 {} -w -shared -fPIC -nostdlib++ -fuse-ld=lld "
      "-fvisibility=hidden -fno-exceptions -fno-strict-aliasing -ffp-contract=off "
      "-fsanitize=alignment -fsanitize-trap=alignment {} -I '{}' -include tests/cuda/Builtins.cuh "
      "kernels.cpp -o kernels.so -lm 2> log",
      folder, HOST_COMPILER, level,
      sanitized ? "-fsanitize=address -mllvm -asan-stack=0 -mllvm -asan-globals=0 "
                  "-fsanitize-address-outline-instrumentation"
                : "",
      SOURCE_ROOT);
  bool succeeded = std::system(command.c_str()) == 0;
  program->log = contentsOf(folder + "/log") + '\0';
  std::string library = contentsOf(folder + "/kernels.so");
  program->code = fmt::format("{:20}", library.size()) + library;
  fs::remove_all(folder);
  return succeeded ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *size) {
  *size = program->log.size();
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *log) {
  return copyOut(program->log, log);
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *size) {
  *size = program->code.size();
  return NVRTC_SUCCESS;
}
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *code) { return copyOut(program->code, code); }

nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t *size) {
  return nvrtcGetCUBINSize(program, size);
}
nvrtcResult nvrtcGetPTX(nvrtcProgram program, char *code) { return nvrtcGetCUBIN(program, code); }
