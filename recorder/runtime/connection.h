// This process's link to the collector.
#pragma once

#include <sys/single_threaded.h>

#include <cstdint>

#include "runtime/guards.h"
#include "shared/session.h"
#include "shared/shared_memory.h"

namespace reel::runtime {

struct Connection {
  recorder::SharedMemory* memory = nullptr;  // null unless the process has joined a recording
  recorder::Welcome welcome;
  std::uint32_t streamCount = 0;
  int pid = 0;

  [[nodiscard]] bool isRing() const { return welcome.ringChunks != 0; }
  [[nodiscard]] std::uint32_t chunkCount() const { return recorder::chunkCountFor(streamCount, welcome.ringChunks); }
};
extern constinit Connection connection;

/// Joins the recording that the environment names, or starts the one that it asks for.
bool join(char** environment);

/// The parent dials before fork(), so that the collector expects the child even if the parent ends at once.
int dial();
/// Puts the child's own shared memory where the parent's was. If that fails, the child's records go nowhere.
void rejoinInChild(int socket, std::int32_t parent, std::uint64_t forkStamp, bool hasBegun);

/// False once the collector has gone.
bool isCollecting();
/// A ring outlives its collector, for `reel recover`.
inline bool isKeeping() { return connection.isRing() || isCollecting(); }

/// For the ring and the layout, while signals are blocked. The collector waits for it to be free once, after it has
/// pinned chunks.
class SharedLock {
 public:
  SharedLock() {
    while (connection.memory->isRingLocked.exchange(1) != 0) rawCall(SYS_sched_yield);
  }
  SharedLock(const SharedLock&) = delete;
  SharedLock& operator=(const SharedLock&) = delete;
  ~SharedLock() { connection.memory->isRingLocked = 0; }
};

/// Tells replay if the process has had a second thread, which may never run a hook.
inline void noteThreads() {
  if (__libc_single_threaded == 0 && connection.memory->hasThreads == 0) connection.memory->hasThreads = 1;
}

/// Closes all descriptors from this one on.
void closeFrom(int first);

/// Reserves ids for functions, and returns the first; 0 when there are too few left.
std::uint32_t reserveFunctionIds(std::uint32_t count);
void switchAllOff();

/// Sleeps until `isReady` holds, or the collector has gone.
bool waitUntil(bool (*isReady)(std::uint32_t), std::uint32_t argument);

void post(const recorder::Note& note);
void postAndWait(const recorder::Note& note);

inline std::uint64_t nextStamp() { return ++connection.memory->stamps; }

/// Copies what it can of memory that may not be mapped, and returns how much.
std::size_t readCarefully(void* to, const void* from, std::size_t size);

}  // namespace reel::runtime
