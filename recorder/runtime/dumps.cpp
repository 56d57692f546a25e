#include "runtime/dumps.h"

#include <sched.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "runtime/connection.h"
#include "runtime/secrets.h"
#include "runtime/thread.h"

// glibc exports its own clone under this name too.
extern "C" int __clone(int (*)(void*), void*, int, void*, ...);  // NOLINT(readability-identifier-naming)

namespace reel::runtime {

using namespace recorder;

namespace {

/// For the collector to cut the ring, and never for the disk.
constexpr long kLongestWaitNs = 2 * kSecondNs;
constexpr int kKeeperSeconds = 30;

alignas(16) constinit std::array<char, 8192> keeperStack{};

/// It shares the thread-local variables of the thread that made it, errno among them.
int keep(void* /*unused*/) {
  closeFrom(0);
  const SharedMemory& memory = *connection.memory;
  const timespec second{1, 0};
  for (int i = 0; i < kKeeperSeconds && memory.isKeeperFree == 0 && !memory.hasCollectorDied(); ++i)
    rawCall(SYS_futex, reinterpret_cast<long>(&memory.isKeeperFree), FUTEX_WAIT, 0, reinterpret_cast<long>(&second));
  return 0;
}

bool waitFor(DumpRequest::State wanted, std::uint64_t deadline) {
  SharedMemory& memory = *connection.memory;
  for (std::uint32_t seen = 0; (seen = memory.request.state) != wanted;) {
    if (clockNs() > deadline || memory.hasCollectorDied() || !isCollecting()) return false;
    futexWait(memory.request.state, seen, 10 * kMillisecondNs);
  }
  return true;
}

/// Only a dump that the program has asked for waits for the one before it.
void requestDump(const char* kind, const char* text, bool isPatient) {
  if (connection.memory == nullptr || !connection.isRing() || getpid() != connection.pid) return;
  SharedMemory& memory = *connection.memory;
  DumpRequest& request = memory.request;
  const KeepErrno guard;
  const std::uint64_t now = clockNs();
  std::uint32_t idle = DumpRequest::Idle;
  if (now < memory.nextDumpNs || (!isPatient && memory.pinnedTo != 0) ||
      !waitFor(DumpRequest::Idle, isPatient ? now + kLongestWaitNs : 0) ||
      !request.state.compare_exchange_strong(idle, DumpRequest::Claimed)) {
    ++memory.lostDumps;
    return;
  }
  __reel_rest();
  request.thread = threadNumber();
  static_cast<void>(std::snprintf(request.why.data(), request.why.size(), "%s%s", kind, text));
  request.state = DumpRequest::Posted;
  advance(memory.requests);
  std::uint32_t posted = DumpRequest::Posted;
  if (!waitFor(DumpRequest::Idle, now + kLongestWaitNs) &&
      request.state.compare_exchange_strong(posted, DumpRequest::Idle))
    ++memory.lostDumps;
  __reel_stamp();
}

using Name = std::array<char, 256>;

/// "::std::out_of_range" for "St12out_of_range", without the arguments of a template. A demangler would take
/// libstdc++ and the heap.
Name scopedNameOf(const char* mangled) {
  Name name{};
  std::size_t size = 0;
  const auto append = [&](std::string_view part) {
    if (part.starts_with("_GLOBAL__N") || part == "__cxx11" || size + part.size() + 3 > name.size()) return;
    size =
        std::ranges::copy(part, std::ranges::copy(std::string_view("::"), name.begin() + size).out).out - name.begin();
  };
  mangled += std::strspn(mangled, "*N");
  if (std::string_view(mangled).starts_with("St")) append("std"), mangled += 2;
  while (*mangled >= '1' && *mangled <= '9') {
    char* part = nullptr;
    const std::size_t length = std::strtoul(mangled, &part, 10);
    mangled = part + strnlen(part, length);
    append({part, mangled});
  }
  return name;
}

[[gnu::destructor(101)]] void noteExit() {
  if (connection.memory == nullptr || getpid() != connection.pid) return;
  __reel_ends();
  if (connection.welcome.dumpsAtExit != 0) keepMemory();
}

}  // namespace

void keepMemory() {
  SharedMemory& memory = *connection.memory;
  std::int32_t none = 0;
  if (!connection.isRing() || !isCollecting() || !memory.keeper.compare_exchange_strong(none, -1)) return;
  const Uninterrupted guard;
  noteThreads();
  memory.endingThread = threadNumber();
  memory.keeper = __clone(keep, keeperStack.end(), CLONE_VM, nullptr);
}

}  // namespace reel::runtime

using namespace reel::runtime;

void __reel_ends() {
  if (getpid() == connection.pid) connection.memory->hasExited = 1;
}

void __reel_dump(const char* why) {
  const std::size_t size = __reel_length(why);
  const bool isSecret = __reel_has_secrets != 0 && openBytesAt(reinterpret_cast<std::uintptr_t>(why), size) != size;
  requestDump("reel_dump: ", why == nullptr ? "" : isSecret ? "<redacted>" : why, true);
}

int __reel_throws(const char* type) noexcept {
  const auto& wanted = connection.memory->throwTypes;
  if (wanted.front() == '\0') return 0;
  const KeepErrno guard;
  const Name name = scopedNameOf(type);
  for (const char* next = wanted.data(); *next != '\0'; next += std::strlen(next) + 1) {
    if (std::string_view(name.data()).ends_with(next)) return requestDump("a throw of ", name.data() + 2, false), 1;
  }
  return 0;
}
