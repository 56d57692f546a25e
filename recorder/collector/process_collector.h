#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "collector/descriptor.h"
#include "collector/table_store.h"
#include "reel/recorder/record.h"
#include "shared/session.h"
#include "shared/shared_memory.h"

namespace reel::recorder {

/// Empties one process's shared memory into the dump, on threads of its own. The program can scribble on that memory,
/// so nothing in it is trusted to be in range.
class ProcessCollector {
 public:
  struct Shared {
    format::DumpWriter& dump;
    TableStore& tables;
    const RecordOptions& options;
  };
  /// Which functions are on; a forked child starts with its parent's.
  struct Switches {
    std::mutex mutex;
    std::vector<std::uint32_t> ids;
  };

  /// The calling thread must live until finish(): the program takes its death for the collector's.
  [[nodiscard]] static Result<std::unique_ptr<ProcessCollector>> start(Shared shared, std::uint32_t index, pid_t pid,
                                                                       const Hello& hello,
                                                                       std::shared_ptr<Switches> switches);
  ProcessCollector(const ProcessCollector&) = delete;
  ProcessCollector& operator=(const ProcessCollector&) = delete;
  ~ProcessCollector();

  /// For the program. The collector needs it no more.
  Descriptor takeMemoryDescriptor() { return std::move(memoryDescriptor_); }
  [[nodiscard]] Welcome welcome() const;
  /// Readable once the process has ended.
  [[nodiscard]] int endDescriptor() const { return endDescriptor_.get(); }
  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Whether it has entered the function that the recording starts from.
  [[nodiscard]] bool hasBegun() const { return memory_->hasBegun != 0; }

  /// Writes all that is left, chunks that were still being filled too. `waitStatus` is known only of our own child.
  void finish(std::optional<int> waitStatus);

 private:
  ProcessCollector(Shared shared, std::uint32_t index, pid_t pid, std::shared_ptr<Switches> switches)
      : shared_(shared), index_(index), pid_(pid), switches_(std::move(switches)) {}

  void work();
  bool prepareChunk();
  void relieve();
  void drainAll();
  void startWorkers(void (ProcessCollector::*job)());
  void stopWorkers();
  void noteDropped();
  bool drainOneChunk(std::string& buffer);
  void writeChunk(const Chunk& chunk, std::size_t size, bool isOpen, std::string& buffer);
  void writeChunksLeft();
  void takeNotes(bool isFinal);
  void take(const Note& note);
  void takeModule(const Note& note);
  void takeThreadName(const Note& note);
  [[nodiscard]] Result<void> takeImage(const std::filesystem::path& file, const std::string& name, std::uint64_t bias);
  [[nodiscard]] std::uint32_t chunkCount() const;
  void append(decltype(format::Entry::content) content) const { shared_.dump.append({index_, std::move(content)}); }

  Shared shared_;
  std::uint32_t index_;
  pid_t pid_;
  std::shared_ptr<Switches> switches_;
  Descriptor memoryDescriptor_;
  Descriptor endDescriptor_;
  SharedMemory* memory_ = nullptr;
  std::mutex notesMutex_;
  std::uint32_t notesTaken_ = 0;
  std::uint64_t endNs_ = 0;
  std::map<std::uint64_t, format::ThreadNameEntry> threads_;  // by pthread_t
  std::atomic<std::uint64_t> chunksWritten_ = 0;
  std::atomic<std::uint64_t> lastDroppedStamp_ = 0;
  std::atomic<std::uint32_t> chunksPrepared_ = 0;
  std::atomic<bool> isStopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace reel::recorder
