// Takes chunks out of a process's shared memory, be the process running or gone.
#pragma once

#include <thread>
#include <vector>

#include "collector/ring_files.h"
#include "reel/format/dump_writer.h"

namespace reel::recorder {

/// All cores but one. A program makes records faster than several pack them.
inline unsigned workerCount() {
  constexpr unsigned kMostCores = 16;
  return std::clamp(std::thread::hardware_concurrency(), 2U, kMostCores) - 1;
}

/// Appends a chunk that has been closed.
void writeChunk(const Chunk& chunk, std::uint32_t process, format::DumpWriter& dump, std::string& buffer);

/// What a process had recorded at one instant. While it lives, a program that runs on leaves those chunks alone.
class Cut {
 public:
  Cut(const Mapping& mapping, std::uint32_t process, bool isRunning);
  Cut(const Cut&) = delete;
  Cut& operator=(const Cut&) = delete;
  ~Cut();

  /// `waitStatus` is known only of our own child.
  [[nodiscard]] format::EndEntry end(std::optional<int> waitStatus) const;
  /// The oldest first, so that a dump that is cut short has no holes. A program that runs on gets each back at once,
  /// so then it can be written only once.
  void write(format::DumpWriter& dump) const;

 private:
  struct Item {
    const Chunk* chunk = nullptr;
    std::uint64_t startStamp = 0;
    std::optional<std::uint32_t> openSize;  // if it was being filled
  };
  void write(const Item& item, format::DumpWriter& dump, std::string& buffer) const;

  SharedMemory& memory_;
  std::uint32_t process_;
  bool isRunning_;
  std::uint64_t stamp_;
  std::uint64_t timeNs_ = 0;
  std::uint64_t lastDroppedStamp_ = 0;
  std::vector<Item> items_;
};

/// Only the slots that have been used.
std::span<const StreamSlot> streamsOf(const SharedMemory& memory);
/// Whether all of its writes have their records, as when its thread sleeps or has ended.
inline bool isResting(const StreamSlot& slot) {
  const unsigned char* cursor = peek(slot.stream.cursor);
  return cursor == nullptr || cursor == peek(slot.restingAt);
}
/// Those that are not free, whatever becomes of them meanwhile.
std::vector<const Chunk*> chunksInUse(const Mapping& mapping);

}  // namespace reel::recorder
