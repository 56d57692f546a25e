// Writes a ring's dumps: when a trigger asks for one, and when its process ends.
#pragma once

#include <deque>
#include <thread>

#include "collector/cut.h"
#include "collector/dump_folder.h"
#include "collector/notes.h"
#include "collector/snapshot.h"

namespace reel::recorder {

/// The dumps that all processes of a session share.
struct Destinations {
  format::DumpWriter* dump = nullptr;  // gets each ring as its process ends
  std::set<std::uint64_t> tablesInDump;
  std::unique_ptr<DumpFolder> folder;
  std::mutex mutex;
  std::uint64_t rateDebtNs = 0;  // the clock's time at which the whole burst is free again
};

class FlightRecorder {
 public:
  struct Process {
    std::uint32_t index = 0;
    pid_t pid = 0;
    std::string program;
    const Mapping& mapping;
    Descriptor memoryFile;
    NoteTaker& notes;
  };

  FlightRecorder(Process process, Journal& journal, Destinations& destinations, const RecordOptions& options);
  FlightRecorder(const FlightRecorder&) = delete;
  FlightRecorder& operator=(const FlightRecorder&) = delete;
  ~FlightRecorder() { stop(); }

  /// From any thread, while the process runs. `thread` is the one that it concerns, or 0.
  [[nodiscard]] Result<std::filesystem::path> dump(const std::string& why, std::uint32_t thread = 0);
  /// `describe` tells how the process has ended, and whether that deserves a dump in the folder.
  void finish(bool isRunning, const std::function<std::pair<format::EndEntry, bool>(const Cut&)>& describe);

  void addSample(format::SampleEntry sample);
  [[nodiscard]] std::uint32_t dumpCount() const { return dumps_; }

 private:
  void serve();
  void stop();
  /// Returns when to look again.
  std::uint64_t findSlowCalls();
  [[nodiscard]] bool isUnderWay(const StreamSlot& slot, const Watch& watch) const;
  void trigger(const std::string& why, std::uint32_t thread);
  void releaseThread();
  [[nodiscard]] Snapshot snapshot(pid_t pid, bool isRunning, std::uint32_t thread) const;
  void write(format::DumpWriter& dump, const Cut& cut, const Snapshot& snapshot, const format::EndEntry& end);
  [[nodiscard]] Result<std::filesystem::path> addToFolder(const Cut& cut, const Snapshot& snapshot,
                                                          const format::EndEntry& end);

  Process process_;
  SharedMemory& memory_;
  Journal& journal_;
  Destinations& destinations_;
  const RecordOptions& options_;
  std::mutex dumpMutex_;
  bool isOver_ = false;
  std::mutex samplesMutex_;
  std::deque<format::SampleEntry> samples_;
  std::size_t sampledThreads_ = 0;
  std::vector<std::uint64_t> watchesSeen_;  // the start of the latest call that was looked into, by slot and watch
  std::atomic<std::uint32_t> dumps_ = 0;
  std::atomic<bool> isStopping_ = false;
  std::jthread server_;
};

}  // namespace reel::recorder
