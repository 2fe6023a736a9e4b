// The few calls that differ between Linux and Windows, memory aside.
#pragma once

#include <filesystem>
#include <functional>

namespace remx::format {

#ifdef _WIN32
constexpr bool isWindows = true;
#else
constexpr bool isWindows = false;
#endif

/// Like `open`, for bytes, and not inherited by other programs.
int openFile(const std::filesystem::path &path, int flags);

/// Opens a new file in `folder` for writing, which vanishes with the process unless it gets a name.
/// Returns -1 where the system cannot do that.
int openUnnamedFile(const std::filesystem::path &folder);
/// Fails if `path` exists.
bool nameFile(int descriptor, const std::filesystem::path &path);

/// Like `pthread_atfork`.
void onFork(void (*prepare)(), void (*parent)(), void (*child)());

/// Starts a thread that is never joined, and that the application's signals do not reach.
void startWorkerThread(std::function<void()> work);

/// How many CPUs the process may be scheduled on.
int allowedCpus();

/// The folder of the shared library that holds `address`. Empty if it is unknown.
std::filesystem::path folderOfLibraryAt(const void *address);

/// A function of the library in `file`, which stays loaded. Throws remx::Error with the reason.
void *findFunction(const std::filesystem::path &file, const char *name);

} // namespace remx::format
