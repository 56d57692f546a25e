#include "runtime/writer.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "runtime/chunk_pool.h"
#include "runtime/connection.h"
#include "runtime/guards.h"
#include "runtime/keyframe.h"
#include "runtime/thread.h"

namespace reel::runtime {

using namespace recorder;
using format::ChunkEnding;

namespace {

constinit std::array<Writer, kMostStreams> writers;
constinit std::atomic<std::uint32_t> writersUsed;
constinit std::atomic<std::uint32_t> streamIds;

struct PrivateStream {
  Writer writer;
  StreamSlot slot;
  Chunk chunk;
};

}  // namespace

Writer& Writer::create(std::uint32_t thread, std::uint32_t level) {
  SharedMemory& memory = *connection.memory;
  Writer* writer = nullptr;
  for (std::uint32_t i = 0; writer == nullptr && i < connection.streamCount; ++i) {
    if (writers[i].isTaken_ || writers[i].isTaken_.exchange(true)) continue;
    raiseTo(writersUsed, i + 1);
    writer = &writers[i];
    writer->slot_ = &memory.streams[i];
    writer->isShared_ = true;
  }
  if (writer == nullptr) {
    ++memory.lostThreads;
    void* pages = MAP_FAILED;
    // Hooks are already running and must write somewhere, so without memory there is nothing to do but wait for it.
    while ((pages = mmap(nullptr, sizeof(PrivateStream), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) ==
           MAP_FAILED) {
      sched_yield();
    }
    auto* own = new (pages) PrivateStream;
    writer = &own->writer;
    writer->slot_ = &own->slot;
    writer->chunk_ = &own->chunk;
  }
  *writer->slot_ = {.writer = writer};
  writer->id_ = streamIds++;
  writer->sequence_ = 0;
  writer->lastStamp_ = 0;
  writer->thread_ = thread;
  writer->level_ = level;
  writer->calls.reset();
  writer->openChunk();
  return *writer;
}

void Writer::retire() {
  const Uninterrupted guard;
  closeChunk(ChunkEnding::Last);
  if (isShared_) {
    isTaken_ = false;
  } else {
    munmap(this, sizeof(PrivateStream));
  }
}

void Writer::openChunk() {
  if (chunk_ == nullptr) chunk_ = takeChunk();
  Chunk& chunk = *chunk_;
  chunk.streamSlot = isShared_ ? slot_ - connection.memory->streams.data() : 0;
  chunk.stream = id_;
  chunk.sequence = sequence_++;
  chunk.thread = thread_;
  chunk.level = level_;
  chunk.interruptCount = 0;
  chunk.startStamp = nextStamp();
  chunk.startNs = clockNs();
  slot_->calmLimit = nullptr;
  stream()->limit = limit_ = chunk.records.end() - format::kSlackBytes;
  publish(*stream(), writeKeyframe(chunk.records.data(), *stream(), {.withObjects = true}));
}

void Writer::closeChunk(ChunkEnding ending) {
  if (!isShared_ || (ending != ChunkEnding::Last && !isCollecting())) return;  // the same chunk is filled again
  Chunk& chunk = *std::exchange(chunk_, nullptr);
  chunk.ending = ending;
  chunk.endSite = ending == ChunkEnding::AtCheck ? stream()->top->site & ((1U << format::kSiteBits) - 1) : 0;
  chunk.endDepth = ending == ChunkEnding::Abandoned ? depthOf(*stream()) : 0;
  chunk.size = stream()->cursor - chunk.records.data();
  chunk.endStamp = nextStamp();
  chunk.endNs = clockNs();
  if (std::exchange(discardsChunk_, false)) return discardChunk(&chunk);
  handOver(&chunk);
  stream()->cursor = nullptr;  // if the process dies now, the collector takes no later chunk for begun
}

void Writer::nextChunk(ChunkEnding ending) {
  const Uninterrupted guard;
  closeChunk(ending);
  if (!waitForCollector()) switchAllOff();
  openChunk();
}

void Writer::beginRecording() {
  const Uninterrupted guard;
  if (connection.memory->hasBegun.exchange(1) != 0) return;
  closeChunk(ChunkEnding::InCall);
  beginKeeping();
  openChunk();
}

void Writer::keyframe(bool unwinds) {
  if (isFull() || limit_ - stream()->cursor < kLargestKeyframeBytes) nextChunk(ChunkEnding::InCall);
  slot_->calmLimit = nullptr;  // another frame may be on top
  publish(*stream(), writeKeyframe(stream()->cursor, *stream(), {.unwinds = unwinds}));
}

void Writer::returnTo(__reel_frame* frame) {
  const __reel_frame* left = std::exchange(stream()->top, frame);
  keyframe(isOnOwnStack(frame) && isOnOwnStack(left) && left < frame);
}

std::uint64_t Writer::stamp(bool isTimed) {
  makeRoom();
  const format::StampRecord record{.stamp = lastStamp_ = nextStamp(), .timeNs = isTimed ? clockNs() : 0};
  add(record);
  return record.stamp;
}

bool Writer::hasLastStamp() const { return connection.memory->stamps == lastStamp_; }

void Writer::addBytes(format::Tag tag, const void* start, std::size_t size, bool careful) {
  const auto* next = static_cast<const unsigned char*>(start);
  while (true) {
    makeRoom();
    if (size == 0) return;
    const bool isShort = size <= UINT8_MAX;
    unsigned char* bytes = stream()->cursor + (isShort ? sizeof(std::uint64_t) : sizeof(format::RangeRecord));
    std::size_t piece = std::min<std::size_t>(size, chunk_->records.end() - bytes);
    if (careful) {
      piece = readCarefully(bytes, next, piece);
      if (piece == 0) return;
    } else {
      std::memcpy(bytes, next, piece);
    }
    const format::RangeRecord record{tag, reinterpret_cast<std::uintptr_t>(next), piece};
    if (isShort) {
      const std::uint64_t word = shortRangeWord(tag, next, piece);
      std::memcpy(stream()->cursor, &word, sizeof word);
    } else {
      std::memcpy(stream()->cursor, &record, sizeof record);
    }
    publish(*stream(), bytes + piece);
    next += piece;
    size -= piece;
  }
}

std::uint32_t Writer::beginInterrupt() {
  if (chunk_ == nullptr) return 0;  // a fault between two chunks
  Chunk& chunk = *chunk_;
  const std::uint32_t count = chunk.interruptCount;
  const std::uint64_t offset = stream()->cursor - chunk.records.data();
  if (count < chunk.interrupts.size() && (count == 0 || chunk.interrupts[count - 1].offset != offset)) {
    chunk.interrupts[chunk.interruptCount++] = {offset, nextStamp()};
  }
  if (count > chunk.interrupts.size() / 2) {  // the next check ends the chunk
    stream()->limit = limit_ = chunk.records.data();
    slot_->calmLimit = nullptr;
  }
  return count;
}

void Writer::endInterrupt(std::uint32_t countBefore, bool ranHooks) {
  if (chunk_ == nullptr || chunk_->interruptCount == 0) return;
  if (!ranHooks) {
    chunk_->interruptCount = countBefore;
    return;
  }
  Interrupt& interrupt = chunk_->interrupts[chunk_->interruptCount - 1];
  interrupt.leaveStamp = nextStamp();
  interrupt.leaveNs = clockNs();
}

void Writer::forgetAllInChild() {
  for (std::uint32_t i = 0; i < writersUsed; ++i) {
    writers[i].isTaken_ = false;
    writers[i].savedChunk_ = std::exchange(writers[i].chunk_, nullptr);
  }
}

void Writer::restoreInChild(bool isInterrupted) {
  *slot_ = {{.top = savedStream_.top, .deep = savedStream_.deep}, this};
  isTaken_ = true;
  if (isShared_) {
    chunk_ = savedChunk_;
    reclaimChunk(chunk_);
  }
  discardsChunk_ = isInterrupted;
  if (isInterrupted) {
    chunk_->streamSlot = kMostStreams;
    limit_ = chunk_->records.data();
    stream()->cursor = limit_ + 1;
  } else {
    openChunk();
  }
}

}  // namespace reel::runtime
