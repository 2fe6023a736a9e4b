#include "runtime/format/Error.h"
#include "runtime/format/System.h"

#include <bit>
#include <thread>

#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>
#include <windows.h>

namespace remx::format {

int openFile(const std::filesystem::path &path, int flags) {
  return _wopen(path.c_str(), flags | O_BINARY | O_NOINHERIT, S_IREAD | S_IWRITE);
}

int openUnnamedFile(const std::filesystem::path &) { return -1; }
bool nameFile(int, const std::filesystem::path &) { return false; }

// Windows has no fork.
void onFork(void (*)(), void (*)(), void (*)()) {}

void startWorkerThread(std::function<void()> work) {
  // A worker outlives any FreeLibrary, so its code must too.
  HMODULE self = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<LPCWSTR>(&startWorkerThread), &self);
  std::thread(std::move(work)).detach();
}

int allowedCpus() {
  DWORD_PTR process = 0, system = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &process, &system);
  // A process that spans several groups of processors has no mask.
  return process ? std::popcount(process) : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

std::filesystem::path folderOfLibraryAt(const void *) { return {}; }

void *findFunction(const std::filesystem::path &, const char *) {
  throw Error(REMX_ERROR_UNSUPPORTED, "there are no plug-ins for Windows");
}

} // namespace remx::format
