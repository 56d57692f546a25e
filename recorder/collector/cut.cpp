#include "collector/cut.h"

#include <sys/wait.h>

#include <thread>

namespace reel::recorder {

using format::ChunkEnding;

namespace {

void append(format::ChunkEntry entry, const Chunk& chunk, std::size_t size, std::uint32_t process,
            format::DumpWriter& dump, std::string& buffer) {
  entry.stream = chunk.stream;
  entry.sequence = chunk.sequence;
  entry.thread = chunk.thread;
  entry.level = chunk.level;
  entry.startStamp = chunk.startStamp;
  entry.startNs = chunk.startNs;
  entry.records = format::packRecords(
      {reinterpret_cast<const char*>(chunk.records.data()), std::min(size, chunk.records.size())}, buffer);
  for (const Interrupt& interrupt :
       std::span(chunk.interrupts).first(std::min<std::size_t>(chunk.interruptCount, chunk.interrupts.size()))) {
    entry.interrupts.push_back(
        {static_cast<std::uint32_t>(interrupt.offset), interrupt.enterStamp, interrupt.leaveStamp, interrupt.leaveNs});
  }
  dump.append({process, std::move(entry)});
}

/// As nearly at one time as can be, since a race between threads that are cut apart would not show.
std::vector<std::uint64_t> cursorsOf(const SharedMemory& memory) {
  constexpr std::uint64_t kInstantNs = 50'000;
  constexpr int kMostTries = 10;
  const auto streams = streamsOf(memory);
  std::vector<std::uint64_t> cursors(streams.size());
  for (int tries = 0; tries < kMostTries; ++tries) {
    const std::uint64_t start = clockNs();
    std::ranges::transform(streams, cursors.begin(), [](const StreamSlot& slot) {
      return reinterpret_cast<std::uintptr_t>(peek(slot.stream.cursor));
    });
    if (clockNs() - start < kInstantNs) break;
  }
  return cursors;
}

}  // namespace

std::span<const StreamSlot> streamsOf(const SharedMemory& memory) {
  return std::span(memory.streams).first(std::min(memory.streamsUsed.load(), kMostStreams));
}

std::vector<const Chunk*> chunksInUse(const Mapping& mapping) {
  std::vector<const Chunk*> chunks;
  for (std::size_t i = 0; i < std::min<std::size_t>(mapping.memory().chunksUsed, mapping.chunks().size()); ++i) {
    if (mapping.memory().states[i] != ChunkState::Free) chunks.push_back(&mapping.chunks()[i]);
  }
  return chunks;
}

void writeChunk(const Chunk& chunk, std::uint32_t process, format::DumpWriter& dump, std::string& buffer) {
  append({.ending = chunk.ending,
          .endSite = chunk.endSite,
          .endDepth = chunk.endDepth,
          .endStamp = chunk.endStamp,
          .endNs = chunk.endNs},
         chunk, chunk.size, process, dump, buffer);
}

Cut::Cut(const Mapping& mapping, std::uint32_t process, bool isRunning)
    : memory_(mapping.memory()), process_(process), isRunning_(isRunning), stamp_(++memory_.stamps) {
  memory_.pinnedFrom = 0;
  memory_.pinnedTo = stamp_;
  for (const std::uint64_t start = clockNs(); isRunning && memory_.isRingLocked != 0 && clockNs() < start + kSecondNs;)
    std::this_thread::yield();
  lastDroppedStamp_ = std::min(memory_.lastDroppedStamp.load(), stamp_);
  const std::vector<std::uint64_t> cursors = cursorsOf(memory_);
  timeNs_ = clockNs();
  for (const Chunk* chunk : chunksInUse(mapping)) {
    const bool isFull = memory_.states[chunk - mapping.chunks().data()] == ChunkState::Full;
    const std::uint64_t start =
        memory_.address + (chunk->records.data() - reinterpret_cast<const unsigned char*>(&memory_));
    const std::uint32_t slot = peek(chunk->streamSlot);
    const std::uint64_t size = slot < cursors.size() ? cursors[slot] - start : UINT64_MAX;
    const bool isOpen = size <= chunk->records.size() && !(isFull && size == chunk->size);
    if (const std::uint64_t first = peek(chunk->startStamp); first < stamp_ && (isOpen || isFull))
      items_.push_back({chunk, first, isOpen ? std::optional<std::uint32_t>(size) : std::nullopt});
  }
  std::ranges::sort(items_, {}, &Item::startStamp);
}

Cut::~Cut() { memory_.pinnedTo = 0; }

format::EndEntry Cut::end(std::optional<int> waitStatus) const {
  const Fault fault = memory_.fault;
  format::EndEntry end{.endNs = timeNs_,
                       .signal = memory_.isFaultFatal != 0 ? fault.signal : 0,
                       .lostThreads = memory_.lostThreads,
                       .chunks = items_.size(),
                       .cutStamp = isRunning_ ? stamp_ : 0,
                       .lostDumps = memory_.lostDumps};
  if (waitStatus && WIFEXITED(*waitStatus)) end.exitCode = WEXITSTATUS(*waitStatus);
  if (waitStatus && WIFSIGNALED(*waitStatus)) end.signal = WTERMSIG(*waitStatus);
  if (end.signal != 0 && end.signal == fault.signal) {
    end.thread = fault.thread;
    if (fault.hasAddress != 0) end.address = fault.address;
  }
  return end;
}

void Cut::write(const Item& item, format::DumpWriter& dump, std::string& buffer) const {
  if (!item.openSize) return writeChunk(*item.chunk, process_, dump, buffer);
  const bool hasFaulted = memory_.isFaultFatal != 0 && memory_.fault.thread == item.chunk->thread && !isRunning_;
  append({.ending = hasFaulted ? ChunkEnding::Faulted : ChunkEnding::Open, .endStamp = stamp_, .endNs = timeNs_},
         *item.chunk, *item.openSize, process_, dump, buffer);
}

void Cut::write(format::DumpWriter& dump) const {
  if (lastDroppedStamp_ != 0) dump.noteDropped(process_, lastDroppedStamp_);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    std::string buffer;
    for (std::size_t i = 0; (i = next++) < items_.size();) {
      write(items_[i], dump, buffer);
      if (isRunning_) memory_.pinnedFrom = items_[i].startStamp + 1;
    }
  };
  // A program that runs on keeps the other cores.
  std::vector<std::jthread> helpers(isRunning_ ? 0
                                               : std::min<std::size_t>(workerCount(), items_.size() / kMostFullChunks));
  for (std::jthread& helper : helpers) helper = std::jthread(work);
  work();
}

}  // namespace reel::recorder
