#include "runtime/launcher.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "runtime/connection.h"

namespace reel::runtime {

using namespace recorder;

namespace {

using Path = std::array<char, PATH_MAX>;

bool isCollectorIn(std::string_view folder, Path& path) {
  struct stat file{};
  return folder.starts_with('/') &&
         std::snprintf(path.data(), path.size(), "%.*s/reel", static_cast<int>(folder.size()), folder.data()) > 0 &&
         stat(path.data(), &file) == 0 && S_ISREG(file.st_mode) && access(path.data(), X_OK) == 0;
}

/// Beside the program, on the path, or where the wrapper was. That folder may be anybody's on another machine.
bool findCollector(Path& path) {
  Path own{};
  if (readlink("/proc/self/exe", own.data(), own.size() - 1) > 0 &&
      isCollectorIn({own.data(), static_cast<std::size_t>(std::strrchr(own.data(), '/') - own.data())}, path))
    return true;
  for (const char* next = std::getenv("PATH"); next != nullptr;) {
    const char* end = strchrnul(next, ':');
    if (isCollectorIn({next, end}, path)) return true;
    next = *end != '\0' ? end + 1 : nullptr;
  }
  struct stat file{};
  return isCollectorIn(REEL_PROGRAM_FOLDER, path) && stat(path.data(), &file) == 0 &&
         (file.st_uid == 0 || file.st_uid == geteuid());
}

[[noreturn]] void becomeCollector(char* path, int listener) {
  setsid();
  if (listener == kInheritedSocket) {
    fcntl(listener, F_SETFD, 0);
  } else {
    dup2(listener, kInheritedSocket);
    close(listener);
  }
  const int nothing = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) dup2(nothing, stream);
  closeFrom(kInheritedSocket + 1);
  execl(path, path, "collect", program_invocation_short_name, nullptr);
  syscall(SYS_exit_group, 1);
  __builtin_unreachable();
}

}  // namespace

bool launchCollector(const SessionWord& name, const SessionWord& secret) {
  Path path{};
  if (!findCollector(path)) {
    dprintf(STDERR_FILENO, "reel: %s is set, but `reel` is neither beside the program nor on the path\n",
            kRecordVariable);
    return false;
  }
  const int listener = listenAt(SessionAddress(name));
  if (listener < 0) return false;
  // The program's children join the same session.
  std::array<char, 2 * kSessionWordBytes + 1> session{};
  std::ranges::copy(secret, std::ranges::copy(name, session.begin()).out);
  setenv(kSessionVariable, session.data(), 1);
  // A child that sends no signal, and whose own child is an orphan: wait() sees neither.
  const long child = syscall(SYS_clone, 0, nullptr, nullptr, nullptr, 0);
  if (child == 0) {
    if (syscall(SYS_clone, SIGCHLD, nullptr, nullptr, nullptr, 0) == 0) becomeCollector(path.data(), listener);
    syscall(SYS_exit_group, 0);
  }
  if (child > 0) syscall(SYS_wait4, child, nullptr, __WCLONE, nullptr);
  syscall(SYS_close, listener);
  return child > 0;
}

}  // namespace reel::runtime
