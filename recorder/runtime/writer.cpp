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
#include "runtime/ring.h"
#include "runtime/secrets.h"
#include "runtime/shadow_map.h"
#include "runtime/switching.h"
#include "runtime/thread.h"
#include "shared/switches.h"

namespace reel::runtime {

using namespace recorder;
using format::ChunkEnding;

namespace {

/// Not among the program's globals, where a snapshot would read them all.
constinit Writer* writers = nullptr;
constinit std::atomic<std::uint32_t> writersUsed;
constinit std::atomic<std::uint32_t> streamIds;

struct PrivateStream {
  Writer writer;
  StreamSlot slot;
  Chunk chunk;
};

/// Hooks are already running and must write somewhere, so without memory there is nothing to do but wait for it.
void* mapSurely(std::size_t size) {
  void* pages = nullptr;
  while ((pages = mapZeroes(size)) == nullptr) sched_yield();
  return pages;
}

}  // namespace

bool Writer::prepare() {
  writers = static_cast<Writer*>(mapZeroes(connection.streamCount * sizeof(Writer)));
  return writers != nullptr;
}

Writer& Writer::create(std::uint32_t thread, std::uint32_t level) {
  SharedMemory& memory = *connection.memory;
  for (std::uint32_t i = 0; i < connection.streamCount; ++i) {
    Writer& writer = writers[i];
    if (writer.isTaken_ || writer.isTaken_.exchange(true)) continue;
    writer.slot_ = &memory.streams[i];
    writer.isShared_ = true;
    if ((connection.isRing() && !populate(writer.slot_, sizeof(StreamSlot))) ||
        (writer.chunk_ = takeChunk()) == nullptr) {
      writer.isTaken_ = false;
      break;
    }
    raiseTo(writersUsed, i + 1);
    raiseTo(memory.streamsUsed, i + 1);
    return writer.begin(thread, level);
  }
  ++memory.lostThreads;
  noteDark(memory);
  return createSink(thread, level);
}

Writer& Writer::createSink(std::uint32_t thread, std::uint32_t level) {
  auto* own = new (mapSurely(sizeof(PrivateStream))) PrivateStream;
  own->writer.slot_ = &own->slot;
  own->writer.chunk_ = &own->chunk;
  return own->writer.begin(thread, level);
}

Writer& Writer::begin(std::uint32_t thread, std::uint32_t level) {
  id_ = streamIds++;
  *slot_ = {.writer = this, .threadPointer = pthread_self(), .id = id_, .thread = thread};
  sequence_ = 0;
  lastStamp_ = bytesBefore_ = bytesCharged = switchings = 0;
  thread_ = thread;
  level_ = level;
  calls.reset();
  openChunk();
  return *this;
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
  // Where tmpfs is full, the chunk that this stream has just handed over comes back, unless another is quicker.
  while (chunk_ == nullptr && (chunk_ = takeChunk()) == nullptr) sched_yield();
  Chunk& chunk = *chunk_;
  chunk.streamSlot = isShared_ ? slot_ - connection.memory->streams.data() : 0;
  chunk.stream = id_;
  chunk.sequence = sequence_++;
  chunk.thread = thread_;
  chunk.level = level_;
  chunk.interruptCount = 0;
  chunk.startStamp = nextStamp();
  chunk.startNs = clockNs();
  slot_->calmLimit = slot_->restingAt = nullptr;
  stream()->limit = limit_ = chunk.records.end() - format::kSlackBytes;
  publish(*stream(), writeKeyframe(chunk.records.data(), *stream(), {.withObjects = true}));
}

void Writer::closeChunk(ChunkEnding ending) {
  if (!isShared_ || (ending != ChunkEnding::Last && !isKeeping())) return;  // the same chunk is filled again
  noteThreads();
  if (ending != ChunkEnding::Last && !discardsChunk_ && isChunkOverBudget(*this) && chunk_->interruptCount == 0 &&
      withdrawChunk(*chunk_)) {
    bytesCharged = bytesBefore_ = bytesWritten();
    stampsToCharge = 0;
    stream()->cursor = nullptr;
    return;
  }
  chargeBudget(*this, true);
  bytesBefore_ = bytesWritten();
  Chunk& chunk = *std::exchange(chunk_, nullptr);
  chunk.ending = ending;
  chunk.endSite = ending == ChunkEnding::AtCheck ? siteOf(*stream()->top) : 0;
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
  noteThreads();
  const format::StampRecord record{.stamp = lastStamp_ = nextStamp(), .timeNs = isTimed ? clockNs() : 0};
  add(record);
  ++stampsToCharge;
  return record.stamp;
}

bool Writer::hasLastStamp() const { return connection.memory->stamps == lastStamp_; }

void Writer::addBytes(format::Tag tag, const void* start, std::size_t size, bool careful) {
  __reel_has_secrets != 0 ? addOpenBytes(tag, start, size, careful) : copyBytes(tag, start, size, careful);
}

void Writer::copyBytes(format::Tag tag, const void* start, std::size_t size, bool careful) {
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
  forgetRing();
  for (std::uint32_t i = 0; i < writersUsed; ++i) {
    writers[i].isTaken_ = false;
    writers[i].savedChunk_ = std::exchange(writers[i].chunk_, nullptr);
  }
}

void Writer::restoreInChild(bool isInterrupted) {
  *slot_ = {.stream = {.top = savedStream_.top, .deep = savedStream_.deep},
            .writer = this,
            .threadPointer = pthread_self(),
            .id = id_,
            .thread = thread_};
  isTaken_ = true;
  if (isShared_) {
    chunk_ = savedChunk_;
    reclaimChunk(chunk_);
    raiseTo<std::uint32_t>(connection.memory->streamsUsed, slot_ - connection.memory->streams.data() + 1);
  }
  bytesCharged = bytesBefore_;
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
