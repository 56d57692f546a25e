#include "collector/launch.h"

#include <spawn.h>
#include <sys/resource.h>

#include <algorithm>

#include "reel/format/descriptor.h"
#include "shared/session.h"

namespace reel::recorder {
namespace {

std::vector<char*> pointersTo(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Frames with hooks are larger, above all at -O0. What starts meanwhile gets room for as deep a recursion as it would
/// have had, in its threads too.
class LargerStack {
 public:
  LargerStack() {
    constexpr rlim_t kFactor = 16;
    constexpr rlim_t kLargest = rlim_t{1} << 30;
    rlimit addressSpace{};
    getrlimit(RLIMIT_STACK, &original_);
    getrlimit(RLIMIT_AS, &addressSpace);
    if (original_.rlim_cur >= kLargest || addressSpace.rlim_cur != RLIM_INFINITY) return;
    const rlimit larger{std::min({original_.rlim_cur * kFactor, kLargest, original_.rlim_max}), original_.rlim_max};
    setrlimit(RLIMIT_STACK, &larger);
  }
  LargerStack(const LargerStack&) = delete;
  LargerStack& operator=(const LargerStack&) = delete;
  ~LargerStack() { setrlimit(RLIMIT_STACK, &original_); }

 private:
  rlimit original_{};
};

}  // namespace

Result<pid_t> launch(std::vector<std::string> command, const std::string& session, const sigset_t& mask) {
  const std::string variable = fmt::format("{}=", kSessionVariable);
  std::vector<std::string> environment{variable + session};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with(variable)) environment.emplace_back(*entry);
  }
  const LargerStack largerStack;
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  errno = posix_spawnp(&child, command.front().c_str(), nullptr, &attributes, pointersTo(command).data(),
                       pointersTo(environment).data());
  if (errno != 0) return badInput("cannot run {}: {}", command.front(), lastError());
  return child;
}

}  // namespace reel::recorder
