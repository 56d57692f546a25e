#include "runtime/switching.h"

#include <utility>

#include "runtime/connection.h"
#include "runtime/keyframe.h"
#include "runtime/thread.h"
#include "shared/switches.h"

namespace reel::runtime {

using namespace recorder;

namespace {

constexpr std::uint64_t kBytesPerCharge = std::uint64_t{8} * 1024;
/// Its clock and its shared counter take as long as so many bytes do.
constexpr std::uint64_t kBytesPerStamp = 64;
/// A rare call is whole if it takes no more.
constexpr unsigned kChunksAfterNews = 4;
constexpr unsigned kCallsPerChunk = 1024;

[[gnu::tls_model("initial-exec")]] constinit thread_local std::uint32_t scopeDepth = 0;

/// C cannot ask the runtime about a function that is off, so a scope switches all of C on, for every thread.
bool isKeptOn(unsigned flags) { return (flags & kIsC) != 0 && connection.memory->openScopes != 0; }

void count(std::uint32_t id, unsigned calls) {
  SharedMemory& memory = *connection.memory;
  FunctionState& function = memory.functions[id];
  const unsigned flags = function.flags;
  const unsigned total = std::min<unsigned>(function.calls.load(std::memory_order_relaxed) + calls, UINT16_MAX);
  function.calls.store(total, std::memory_order_relaxed);
  const bool isOver =
      memory.callQuota != 0 && total >= memory.callQuota && memory.credit < 0 && (flags & kIsWatched) == 0;
  if ((!isOver && (flags & (kIsHeldOff | kIsLeftOff)) == 0) || isKeptOn(flags)) return;
  switchOff(memory, id, isOver ? kWasOverBudget : 0);
  if (!isKeptOn(flags)) return;
  ++memory.switchings;  // a scope has begun just now
  switchOn(memory, id);
}

/// A recursion counts as one call.
void watch(Writer& writer, std::uint32_t id, Watch& latest) {
  for (const __reel_frame* frame = follow(writer.stream()->top); frame != nullptr; frame = follow(frame->parent)) {
    if (frame->function >> 8 == latest.function) return;
  }
  latest = {clockNs(), id};
}

}  // namespace

void admit(Writer& writer, std::uint32_t id) {
  SharedMemory& memory = *connection.memory;
  const unsigned flags = memory.functions[id].flags;
  if ((flags & kStarts) != 0) {
    memory.functions[id].flags &= ~kStarts;
    switchOn(memory, id);
    writer.beginRecording();
  }
  if ((flags & kIsWatched) != 0) watch(writer, id, slotOf(*writer.stream()).watches[flags >> kWatchShift]);
  if (const std::uint32_t now = memory.switchings; (flags & kIsC) != 0 && std::exchange(writer.switchings, now) != now)
    writer.add(format::Tag::Switched);
  noteThreads();
  if (writer.bytesWritten() - writer.bytesCharged > kBytesPerCharge) chargeBudget(writer, false);
  if (scopeDepth != 0 || memory.functions[id].calls < memory.callQuota) writer.chunksSinceNews = 0;
  if (scopeDepth == 0) count(id, 1);
}

void chargeBudget(Writer& writer, bool endsChunk) {
  SharedMemory& memory = *connection.memory;
  if (memory.callQuota == 0) return;
  const std::uint64_t written = writer.bytesWritten();
  memory.credit -= static_cast<std::int64_t>(written - std::exchange(writer.bytesCharged, written) +
                                             kBytesPerStamp * std::exchange(writer.stampsToCharge, 0));
  const __reel_frame* top = endsChunk && scopeDepth == 0 ? follow(writer.stream()->top) : nullptr;
  if (top != nullptr && top->depth != 0) count(top->function >> 8, kCallsPerChunk);
}

bool isChunkOverBudget(Writer& writer) {
  const SharedMemory& memory = *connection.memory;
  if (memory.callQuota == 0) return false;
  if (scopeDepth != 0) writer.chunksSinceNews = 0;
  if (writer.chunksSinceNews++ < kChunksAfterNews || memory.credit >= 0) return false;
  const __reel_frame* top = follow(writer.stream()->top);
  return top != nullptr && (memory.functions[top->function >> 8].flags & kWasOverBudget) != 0;
}

bool isInScope() { return scopeDepth != 0; }

void restoreScopesInChild() { connection.memory->openScopes = scopeDepth != 0 ? 1 : 0; }

}  // namespace reel::runtime

using namespace reel::recorder;
using namespace reel::runtime;

void __reel_hold(int isOff) {
  const KeepErrno guard;
  for (std::uint32_t id = 0; connection.memory != nullptr && id < functionCountOf(*connection.memory); ++id) {
    if ((connection.memory->functions[id].flags & kIsLeftOff) == 0) hold(*connection.memory, id, isOff != 0);
  }
}

int __reel_open_scope() {
  if (connection.memory == nullptr || scopeDepth++ != 0) return 0;
  SharedMemory& memory = *connection.memory;
  currentWriter().calls.light();
  ++memory.openScopes;
  if (memory.isCOff == 0) return 0;
  for (std::uint32_t id = 0; id < functionCountOf(memory); ++id) {
    if (memory.functionIds[id] != 0 || (memory.functions[id].flags & kIsC) == 0) continue;
    ++memory.switchings;
    switchOn(memory, id);
  }
  return 0;
}

int __reel_open_own_scope() { return __reel_open_scope(); }

// Each function that should be off gets one more call, and is switched off by that.
void __reel_close_scope(int* /*unused*/) {
  if (scopeDepth == 0) return;
  if (--scopeDepth != 0) return;
  --connection.memory->openScopes;
  currentWriter().chunksSinceNews = 0;
}
