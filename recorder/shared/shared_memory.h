// The memory that one process shares with the collector. It starts as zeroes, and pages that are never used cost
// nothing.
#pragma once

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <bit>
#include <climits>
#include <cstdint>
#include <ctime>
#include <optional>

#include "reel/format/records.h"
#include "shared/hooks.h"

namespace reel::recorder {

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
  Full,     // the queue, and then whoever takes it from there
};

/// The numbers of full chunks, oldest first. Any thread of either process adds and takes.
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
  std::uint32_t size;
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

struct alignas(64) StreamSlot {
  __reel_stream stream;
  // The runtime's own.
  void* writer;
  unsigned char* calmLimit;  // the limit while the frame on top has no call open; it may be null at any time
};

struct SharedMemory {
  // Written by the collector.
  std::int32_t process;
  pthread_mutex_t lifeLock;  // robust, and held by the collector for as long as it lives
  std::atomic<std::uint32_t> isAbandoned;
  alignas(64) std::atomic<std::uint32_t> progress;  // a futex: counts up when a chunk is freed or a note is taken
  std::atomic<std::uint32_t> notesTaken;
  std::atomic<std::uint32_t> idleWorkers;

  // Written by the program.
  alignas(64) std::atomic<std::uint32_t> work;  // a futex: counts up when a chunk is full or a note is urgent
  std::atomic<std::uint32_t> waits;             // a futex: counts up when a thread begins to wait, and so frees a core
  std::atomic<std::uint32_t> waitingThreads;
  std::atomic<std::uint32_t> fullChunks;
  std::atomic<std::uint32_t> chunksUsed;  // no chunk past these has left the state Free
  std::atomic<std::uint32_t> isDraining;  // otherwise the program fills its oldest chunks again
  std::atomic<std::uint32_t> hasBegun;    // a function that the recording starts from has been entered
  std::atomic<std::uint64_t> lastDroppedStamp;
  std::atomic<std::uint32_t> notesPosted;
  std::atomic<std::uint32_t> lostThreads;
  std::uint64_t address;  // of this memory, in the program
  Fault fault;            // the latest, which a handler may have dealt with
  std::uint32_t isFaultFatal;
  std::array<char, PATH_MAX> imagePath;  // of the Image note under way; empty for the program itself
  alignas(64) std::atomic<std::uint64_t> stamps;

  alignas(64) std::array<NoteSlot, 4096> notes;
  std::array<std::atomic<ChunkState>, kMostChunks> states;
  ChunkQueue full;
  std::array<StreamSlot, kMostStreams> streams;
  /// The collector switches a function's hooks by its entry here.
  std::array<std::uint32_t, 1U << format::kFunctionIdBits> functionIds;
  /// Only the first of these exist, and a process that is short of address space maps fewer still.
  std::array<Chunk, kMostChunks> chunks;

  static constexpr std::size_t bytesWith(std::uint32_t chunkCount) {
    return sizeof(SharedMemory) - (kMostChunks - chunkCount) * sizeof(Chunk);
  }
};
static_assert(std::atomic<std::uint64_t>::is_always_lock_free);

inline void futexWait(const std::atomic<std::uint32_t>& word, std::uint32_t seen, long timeoutNs) {
  const timespec timeout{0, timeoutNs};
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
  return now.tv_sec * 1'000'000'000ULL + now.tv_nsec;
}

}  // namespace reel::recorder
