// The memory that one process shares with the collector. It starts as zeroes, and pages that are never used cost
// nothing.
#pragma once

#include <linux/futex.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <climits>
#include <cstdint>
#include <ctime>
#include <optional>
#include <span>

#include "reel/format/records.h"
#include "shared/hooks.h"

namespace reel::recorder {

inline constexpr long kMillisecondNs = 1'000'000;
inline constexpr long kSecondNs = 1000 * kMillisecondNs;
inline constexpr std::uint64_t kPageBytes = 4096;

/// The most threads that record at one time; each level of signal handler counts as one.
inline constexpr std::uint32_t kMostStreams = 8192;
/// The program waits when this many chunks are full. Few enough that they stay in the cache.
inline constexpr std::uint32_t kMostFullChunks = 32;
inline constexpr std::uint32_t kMostRingChunks = 65536;

/// A process has one for each stream, and those that may be full.
constexpr std::uint32_t chunkCountFor(std::uint32_t streams, std::uint32_t ringChunks) {
  return streams + ringChunks + 2 * kMostFullChunks;
}
inline constexpr std::uint32_t kMostChunks = chunkCountFor(kMostStreams, kMostRingChunks);

/// A chunk goes round these states, and in each it has one owner.
enum class ChunkState : std::uint32_t {
  Free,     // nobody
  Filling,  // one thread of the program
  Full,     // the ring; or the queue, and then whoever takes it from there
};

/// The numbers of full chunks, oldest first. Any of the program's threads adds, and any of the collector's takes.
class ChunkQueue {
 public:
  void add(std::uint32_t chunk) {
    const std::uint32_t ticket = added_++;
    slots_[ticket % slots_.size()].store(std::uint64_t{ticket + 1} << 32 | chunk, std::memory_order_release);
  }
  /// Nothing if it is empty, or the oldest is still being added.
  std::optional<std::uint32_t> take() {
    for (std::uint32_t ticket = taken_;;) {
      const std::uint64_t slot = slots_[ticket % slots_.size()].load(std::memory_order_acquire);
      if (slot >> 32 != ticket + 1) return std::nullopt;
      if (taken_.compare_exchange_weak(ticket, ticket + 1)) return static_cast<std::uint32_t>(slot);
    }
  }

 private:
  std::atomic<std::uint32_t> added_;
  std::atomic<std::uint32_t> taken_;
  std::array<std::atomic<std::uint64_t>, std::bit_ceil(kMostChunks)> slots_;
};

struct Interrupt {
  std::uint64_t offset;
  std::uint64_t enterStamp;
  std::uint64_t leaveStamp;
  std::uint64_t leaveNs;
};

struct Chunk {
  std::uint32_t streamSlot;
  std::uint32_t stream;
  std::uint32_t sequence;
  std::uint32_t thread;
  std::uint32_t level;
  format::ChunkEnding ending;
  std::uint32_t endSite;
  std::uint32_t endDepth;
  std::uint32_t size;  // once it is full; until then the stream's cursor tells
  std::uint32_t next;  // in its row of the ring
  std::uint64_t startStamp;
  std::uint64_t endStamp;
  std::uint64_t startNs;
  std::uint64_t endNs;
  std::uint32_t interruptCount;
  std::array<Interrupt, 250> interrupts;
  alignas(4096) std::array<unsigned char, format::kChunkBytes> records;
};
static_assert(sizeof(Chunk) == format::kChunkBytes + 8192);

struct Note {
  enum class Kind : std::uint32_t { Image, Module, Address, ThreadName };
  Kind kind;
  std::uint32_t module;  // its first function
  std::uint32_t index;   // of a global; or a count of functions; or a tid
  std::uint32_t thread;
  std::uint64_t value;  // a load bias, a table's hash or an address
  std::uint32_t stream;
  std::uint32_t sequence;
  std::uint32_t size;          // of the bytes; or a module's flags
  std::array<char, 64> bytes;  // a name, or the first bytes of a thread-local variable
};

struct NoteSlot {
  std::atomic<std::uint32_t> ticket;  // one more than the note's number, stored with release once it is whole
  Note note;
};

struct Fault {
  std::uint32_t signal;
  std::uint32_t thread;
  std::uint32_t hasAddress;
  std::uint64_t address;
};

struct Extent {
  std::uint64_t begin;
  std::uint64_t end;
};

/// Once it is full, a new one is joined with its nearest neighbour.
struct ExtentList {
  std::uint32_t count;
  std::array<Extent, 255> extents;

  [[nodiscard]] std::span<const Extent> all() const {
    return {extents.data(), std::min<std::size_t>(count, extents.size())};
  }
};

/// The most functions that `--dump-on-slow` can name.
inline constexpr std::uint32_t kMostWatches = 4;

/// A stream's latest call of a function that must not be slow.
struct Watch {
  std::uint64_t startNs;
  std::uint32_t function;
};

struct alignas(64) StreamSlot {
  __reel_stream stream;
  // The runtime's own.
  void* writer;
  unsigned char* calmLimit;  // the limit while the frame on top has no call open; it may be null at any time
  // For the collector.
  unsigned char* restingAt;  // while the cursor is here, all of the thread's writes have their records
  Extent awaited;            // but for these bytes, which the call that it waits in fills
  std::uint64_t threadPointer;
  std::uint32_t id;
  std::uint32_t thread;
  std::array<Watch, kMostWatches> watches;
};

/// shared/switches.h has the rules.
struct FunctionState {
  std::atomic<std::uint16_t> flags;
  std::atomic<std::uint16_t> calls;  // of late, under a budget
};

/// How a thread asks for a dump.
struct DumpRequest {
  enum State : std::uint32_t { Idle, Claimed, Posted, Taken };
  std::atomic<std::uint32_t> state;  // a futex
  std::uint32_t thread;
  std::array<char, 256> why;
};

struct SharedMemory {
  // Written by the collector.
  std::uint32_t encoding;
  std::int32_t process;
  pthread_mutex_t lifeLock;  // robust, and held by the collector for as long as it lives
  std::atomic<std::uint32_t> isAbandoned;
  alignas(64) std::atomic<std::uint32_t> progress;  // a futex: counts up when a chunk is freed or a note is taken
  std::atomic<std::uint32_t> notesTaken;
  std::atomic<std::uint32_t> idleWorkers;
  std::uint64_t historyNs;
  /// A dump is being written, and needs the chunks that start between these stamps.
  std::atomic<std::uint64_t> pinnedFrom;
  std::atomic<std::uint64_t> pinnedTo;
  std::atomic<std::uint64_t> nextDumpNs;    // the rate limit allows none before
  std::atomic<std::uint32_t> isKeeperFree;  // a futex
  std::array<char, 1024> throwTypes;        // names, each with a null byte after it

  // Written by both.
  alignas(64) std::atomic<std::int64_t> credit;  // the bytes that the budget has left
  std::atomic<std::uint32_t> callQuota;          // without credit, a function is off after so many; 0 for no budget
  alignas(64) std::atomic<std::uint32_t> switchings;  // counts up before hooks are switched on again
  std::atomic<std::uint64_t> darkSince;
  std::atomic<char> isCOff;
  std::atomic<char> hasThreads;
  std::atomic<std::uint32_t> lostDumps;
  std::atomic<std::uint32_t> requests;  // a futex: counts up with each request
  DumpRequest request;

  // Written by the program.
  alignas(64) std::atomic<std::uint32_t> work;  // a futex: counts up when a chunk is full or a note is urgent
  std::atomic<std::uint32_t> waits;             // a futex: counts up when a thread begins to wait, and so frees a core
  std::atomic<std::uint32_t> waitingThreads;
  std::atomic<std::uint32_t> fullChunks;
  std::atomic<std::uint32_t> chunksUsed;  // no chunk past these has left the state Free
  std::atomic<std::uint32_t> isDraining;  // otherwise the program fills its oldest chunks again
  std::atomic<std::uint32_t> hasBegun;    // a function that the recording starts from has been entered
  std::atomic<std::uint64_t> lastDroppedStamp;
  std::atomic<std::uint64_t> lastDroppedNs;
  std::atomic<std::uint32_t> notesPosted;
  std::atomic<std::uint32_t> lostThreads;
  std::atomic<std::uint32_t> streamsUsed;
  std::atomic<std::uint32_t> functionCount;
  std::atomic<std::uint32_t> isRingLocked;
  std::atomic<std::uint32_t> openScopes;
  std::atomic<std::uint32_t> endingThread;  // that has begun to exit, or to exec
  std::atomic<std::uint32_t> hasExited;
  std::atomic<std::int32_t> keeper;  // the process that holds this one's memory after its end
  /// What a snapshot needs to know. A forked child starts with its parent's.
  struct {
    ExtentList globals;
    ExtentList shared;  // or lent for good
    Extent environment;
    std::uint64_t blockMap;  // the addresses of the tables in shared/shadow.h
    std::uint64_t secretMap;
  } layout;
  std::uint64_t address;  // of this memory, in the program
  Fault fault;            // the latest, which a handler may have dealt with
  std::uint32_t isFaultFatal;
  std::array<char, PATH_MAX> imagePath;  // of the Image note under way; empty for the program itself
  alignas(64) std::atomic<std::uint64_t> stamps;

  alignas(64) std::array<NoteSlot, 4096> notes;
  std::array<std::atomic<ChunkState>, kMostChunks> states;
  ChunkQueue full;
  std::array<StreamSlot, kMostStreams> streams;
  /// A function's hooks are switched by its entry here.
  std::array<std::atomic<std::uint32_t>, 1U << format::kFunctionIdBits> functionIds;
  std::array<FunctionState, 1U << format::kFunctionIdBits> functions;
  /// Only the first of these exist, and a process that is short of address space maps fewer still.
  std::array<Chunk, kMostChunks> chunks;

  /// The kernel marks the lock when its owner dies.
  [[nodiscard]] bool hasCollectorDied() const { return (lifeLock.__data.__lock & FUTEX_OWNER_DIED) != 0; }

  static constexpr std::size_t bytesWith(std::uint32_t chunkCount) {
    return sizeof(SharedMemory) - (kMostChunks - chunkCount) * sizeof(Chunk);
  }
};
static_assert(std::atomic<std::uint64_t>::is_always_lock_free);

/// Gives a part of it its pages now. False if tmpfs is full, where a first write would get SIGBUS.
inline bool populate(const void* start, std::size_t size) {
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(start) % kPageBytes;
  return madvise(const_cast<char*>(static_cast<const char*>(start)) - offset, size + offset, MADV_POPULATE_WRITE) ==
             0 ||
         errno == EINVAL;  // before Linux 5.14
}

/// A field that the other process may be writing.
template <class Word>
Word peek(const Word& field) {
  return __atomic_load_n(&field, __ATOMIC_ACQUIRE);
}

inline void futexWait(const std::atomic<std::uint32_t>& word, std::uint32_t seen, long timeoutNs) {
  const timespec timeout{timeoutNs / kSecondNs, timeoutNs % kSecondNs};
  syscall(SYS_futex, &word, FUTEX_WAIT, seen, &timeout, nullptr, 0);
}

/// Counts `word` up, and wakes as many as `count` if any are asleep. Sleepers announce themselves before they look.
inline void advance(std::atomic<std::uint32_t>& word, const std::atomic<std::uint32_t>& sleepers = 1,
                    int count = INT_MAX) {
  ++word;
  if (sleepers != 0) syscall(SYS_futex, &word, FUTEX_WAKE, count, nullptr, nullptr, 0);
}

inline std::uint64_t clockNs(clockid_t clock = CLOCK_MONOTONIC) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * kSecondNs + now.tv_nsec;
}

}  // namespace reel::recorder
