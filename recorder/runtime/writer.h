#pragma once

#include <cstdint>
#include <cstring>

#include "runtime/open_calls.h"
#include "shared/shared_memory.h"

namespace reel::runtime {

inline recorder::StreamSlot& slotOf(__reel_stream& stream) { return reinterpret_cast<recorder::StreamSlot&>(stream); }

/// The records up to here are whole.
inline void publish(__reel_stream& stream, unsigned char* cursor) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  stream.cursor = cursor;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

/// The first word of a record whose range has at most 255 bytes.
inline std::uint64_t shortRangeWord(format::Tag tag, const volatile void* start, std::uint64_t size) {
  return (format::kShortRangeTag + static_cast<unsigned>(tag)) | reinterpret_cast<std::uintptr_t>(start) << 8 |
         size << 56;
}

/// Fills the chunks of one stream. Only its own thread uses it.
///
/// Records can be added only while a call is under way, or outside all frames. Each method leaves the cursor within
/// the limit, as hooks expect.
class Writer {
 public:
  /// Once. Returns false if there is no room for them.
  static bool prepare();
  /// Never fails: a thread that finds no room gets a sink, whose records go nowhere.
  static Writer& create(std::uint32_t thread, std::uint32_t level);
  static Writer& createSink(std::uint32_t thread, std::uint32_t level);
  static Writer& of(__reel_stream* stream) { return *static_cast<Writer*>(slotOf(*stream).writer); }
  /// Hands over the last chunk, and frees the writer for another thread.
  void retire();

  [[nodiscard]] __reel_stream* stream() const { return &slot_->stream; }
  [[nodiscard]] bool isShared() const { return isShared_; }
  [[nodiscard]] std::uint32_t level() const { return level_; }
  [[nodiscard]] const recorder::Chunk& chunk() const { return *chunk_; }
  /// Also gives the stream back its limit, which hooks take away to bring about a call of the runtime.
  [[nodiscard]] bool isFull() const {
    return stream()->cursor > stream()->limit && stream()->cursor > (stream()->limit = limit_);
  }

  /// Hands the chunk to the collector, and starts the next with a keyframe. May wait for the collector.
  void nextChunk(format::ChunkEnding ending);
  /// The function that the recording starts from is about to be entered.
  void beginRecording();
  /// Tells replay what the stack is, after it changed in a way that records do not show.
  void keyframe(bool unwinds);
  /// The same, where `frame` runs again and is not the top one.
  void returnTo(__reel_frame* frame);

  void makeRoom() {
    if (isFull()) [[unlikely]]
      nextChunk(format::ChunkEnding::InCall);
  }
  template <class Record>
  void add(const Record& record) {
    makeRoom();
    addHere(record);
  }
  /// Goes into this chunk even if it is full, since only its decoder knows whether the callee was entered.
  void addReturned() { addHere(format::Tag::Returned); }
  void addErrno(int value) { add(format::ErrnoRecord{.value = value}); }
  /// Returns the stamp.
  std::uint64_t stamp(bool isTimed = true);
  /// Whether no stream has taken a stamp since this one did.
  [[nodiscard]] bool hasLastStamp() const;
  /// A record with the bytes of a range, in as many pieces as it needs. `careful` is for memory that may be unmapped.
  void addBytes(format::Tag tag, const void* start, std::size_t size, bool careful = false);
  /// The same, where none is secret.
  void copyBytes(format::Tag tag, const void* start, std::size_t size, bool careful);
  /// Until the next record, the thread writes no memory.
  void rest() { slot_->restingAt = stream()->cursor; }
  [[nodiscard]] std::uint64_t bytesWritten() const {
    return bytesBefore_ + (stream()->cursor - chunk_->records.data());
  }

  /// A signal handler begins, wherever the thread was. Returns what endInterrupt() needs.
  std::uint32_t beginInterrupt();
  void endInterrupt(std::uint32_t countBefore, bool ranHooks);

  /// The shared half of a writer changes under a child's feet, so the parent keeps a copy before fork().
  void saveForFork() { savedStream_ = *stream(); }
  static void forgetAllInChild();
  /// An interrupted writer is in mid-record, and can only go on from its next check.
  void restoreInChild(bool isInterrupted);

  OpenCalls calls;
  std::atomic<std::uint32_t>* heldLock = nullptr;  // of the atomic operation under way
  bool isJumping = false;        // a call has begun a jump, so a landing finds the stream between records
  std::uint32_t switchings = 0;  // that replay has been told of
  std::uint64_t bytesCharged = 0;
  std::uint32_t stampsToCharge = 0;
  std::uint64_t chunksSinceNews = 0;  // a rare call, a scope or an event

 private:
  template <class Record>
  void addHere(const Record& record) {
    std::memcpy(stream()->cursor, &record, sizeof record);
    publish(*stream(), stream()->cursor + sizeof record);
    makeRoom();
  }
  Writer& begin(std::uint32_t thread, std::uint32_t level);
  void openChunk();
  void closeChunk(format::ChunkEnding ending);

  recorder::StreamSlot* slot_ = nullptr;
  recorder::Chunk* chunk_ = nullptr;
  recorder::Chunk* savedChunk_ = nullptr;
  unsigned char* limit_ = nullptr;
  __reel_stream savedStream_{};
  std::uint64_t lastStamp_ = 0;
  std::uint64_t bytesBefore_ = 0;  // the chunk
  std::uint32_t id_ = 0;
  std::uint32_t sequence_ = 0;
  std::uint32_t thread_ = 0;
  std::uint32_t level_ = 0;
  bool isShared_ = false;
  bool discardsChunk_ = false;
  std::atomic<bool> isTaken_ = false;
};

}  // namespace reel::runtime
