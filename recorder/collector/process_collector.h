#pragma once

#include <sys/resource.h>

#include <atomic>
#include <condition_variable>
#include <optional>
#include <thread>
#include <vector>

#include "collector/control.h"
#include "collector/flight_recorder.h"
#include "shared/session.h"

namespace reel::recorder {

/// Looks after one process, on threads of its own. Without a ring it empties the shared memory into the dump.
class ProcessCollector {
 public:
  struct Shared {
    Journal& journal;
    TableStore& tables;
    Destinations& destinations;
    const RingFolder* rings;  // null without a ring
    const RecordOptions& options;
  };
  struct Caller {
    std::uint32_t index = 0;
    pid_t pid = 0;
    Hello hello;
    Descriptor memoryFile;
    Switchboard::Modules modules;  // its parent's
  };
  struct Ending {
    std::optional<int> waitStatus;  // sure to be known only of our own child
    bool isRunning = false;
    bool isExpected = false;  // it has called exec, or been told to stop
    rusage usage{};           // of our own child
  };

  [[nodiscard]] static Result<std::unique_ptr<ProcessCollector>> start(Shared shared, Caller caller);
  ProcessCollector(const ProcessCollector&) = delete;
  ProcessCollector& operator=(const ProcessCollector&) = delete;
  ~ProcessCollector();

  /// For the program. The collector needs it no more.
  Descriptor takeMemoryDescriptor() { return mapping_->takeDescriptor(); }
  [[nodiscard]] Welcome welcome() const;
  /// Readable once the process has ended.
  [[nodiscard]] int endDescriptor() const { return endDescriptor_.get(); }
  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] std::uint32_t index() const { return index_; }
  /// Whether it has entered the function that the recording starts from.
  [[nodiscard]] bool hasBegun() const { return memory_.hasBegun != 0; }
  [[nodiscard]] const Switchboard& switchboard() const { return switchboard_; }
  [[nodiscard]] std::set<std::uint32_t> threadsInRing() const;

  /// A child's dump needs all that its parent has posted.
  void takeNotes() { notes_.takeAll(); }
  /// From any thread.
  [[nodiscard]] Result<Answer> obey(const Request& request);
  /// Writes all that is left, chunks that were still being filled too.
  void finish(Ending ending);

 private:
  ProcessCollector(Shared shared, Caller caller, std::unique_ptr<Mapping> mapping, Descriptor endDescriptor);

  void work();
  bool prepareChunk();
  void relieve();
  void monitor(const std::stop_token& stop);
  void stopWorkers();
  void noteLosses();
  bool drainOneChunk(std::string& buffer);
  [[nodiscard]] std::pair<format::EndEntry, bool> describe(const Cut& cut, const Ending& ending) const;
  [[nodiscard]] Status status() const;

  Shared shared_;
  std::uint32_t index_;
  pid_t pid_;
  bool isForked_;
  std::uint64_t startNs_ = clockNs();
  std::unique_ptr<Mapping> mapping_;
  SharedMemory& memory_;
  Descriptor endDescriptor_;
  Switchboard switchboard_;
  NoteTaker notes_;
  std::optional<FlightRecorder> flight_;
  std::mutex lossesMutex_;
  std::uint64_t lastDroppedStamp_ = 0;
  format::CoverageEntry coverage_;
  std::atomic<std::uint64_t> chunksWritten_ = 0;
  std::atomic<std::uint32_t> chunksPrepared_ = 0;
  std::atomic<bool> isStopping_ = false;
  std::vector<std::jthread> workers_;
  std::jthread monitor_;
};

}  // namespace reel::recorder
