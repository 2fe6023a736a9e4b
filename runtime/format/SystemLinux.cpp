#include "runtime/format/Error.h"
#include "runtime/format/System.h"

#include <array>
#include <csignal>
#include <thread>

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

namespace remx::format {
namespace {

/// Threads inherit their creator's signal mask.
class SignalsBlocked {
public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &saved, nullptr); }

private:
  sigset_t saved;
};

} // namespace

int openFile(const std::filesystem::path &path, int flags) {
  return open(path.c_str(), flags | O_CLOEXEC, 0666);
}

// Without privileges, such a file can be linked only through here.
static constexpr const char *descriptors = "/proc/self/fd";

int openUnnamedFile(const std::filesystem::path &folder) {
  return access(descriptors, X_OK) == 0 ? openFile(folder / ".", O_WRONLY | O_TMPFILE) : -1;
}

bool nameFile(int descriptor, const std::filesystem::path &path) {
  std::string source = fmt::format("{}/{}", descriptors, descriptor);
  return linkat(AT_FDCWD, source.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void onFork(void (*prepare)(), void (*parent)(), void (*child)()) {
  pthread_atfork(prepare, parent, child);
}

void startWorkerThread(std::function<void()> work) {
  SignalsBlocked blocked;
  std::thread([work = std::move(work)] {
    pthread_setname_np(pthread_self(), "remx-worker");
    work();
  }).detach();
}

int allowedCpus() {
  std::array<cpu_set_t, 8> mask{}; // Room for the 8192 CPUs that Linux supports.
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0)
    return 1;
  return CPU_COUNT_S(sizeof mask, mask.data());
}

std::filesystem::path folderOfLibraryAt(const void *address) {
  Dl_info library{};
  if (!dladdr(address, &library))
    return {};
  std::error_code ignored;
  return std::filesystem::canonical(library.dli_fname, ignored).parent_path();
}

void *findFunction(const std::filesystem::path &file, const char *name) {
  void *library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void *function = library ? dlsym(library, name) : nullptr;
  if (!function)
    throw Error(REMX_ERROR_UNSUPPORTED, dlerror());
  return function;
}

} // namespace remx::format
