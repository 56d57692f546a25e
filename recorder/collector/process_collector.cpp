#include "collector/process_collector.h"

#include <sys/wait.h>

#include <csignal>

#include "collector/sensors.h"

namespace reel::recorder {
namespace {

constexpr long kIdleNs = 200 * kMillisecondNs;
constexpr std::chrono::milliseconds kTick(100);
constexpr std::uint64_t kShortestSampleNs = 250 * kMillisecondNs;
/// Samples take this share of a core at most, however many threads there are.
constexpr std::uint64_t kTimePerSampleCost = 400;
/// Beside a ring, for the journal and for the chunks that threads are filling.
constexpr std::uint64_t kSpareBytes = std::uint64_t{32} << 20;

/// The program takes its owner's death for the collector's.
class LifeLock {
 public:
  explicit LifeLock(pthread_mutex_t& lock) : lock_(lock) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&lock, &attributes);
    pthread_mutex_lock(&lock);
  }
  LifeLock(const LifeLock&) = delete;
  LifeLock& operator=(const LifeLock&) = delete;
  ~LifeLock() { pthread_mutex_unlock(&lock_); }

 private:
  pthread_mutex_t& lock_;
};

std::uint32_t ringChunksFor(const RecordOptions& options) { return options.ringBytes / sizeof(Chunk); }

}  // namespace

Result<std::unique_ptr<ProcessCollector>> ProcessCollector::start(Shared shared, Caller caller) {
  Descriptor end(syscall(SYS_pidfd_open, caller.pid, 0));
  if (!end) return badInput("cannot watch it: {}", lastError());
  const bool isFile = shared.rings != nullptr && shared.rings->hasRoomFor(shared.options.ringBytes + kSpareBytes);
  if (shared.rings != nullptr && !isFile && !shared.options.folder.empty())
    shared.options.warn(
        fmt::format("tmpfs has no room for the ring of process {}, so `reel recover` could not save it", caller.pid));
  auto mapping = Mapping::create(isFile ? shared.rings->ringOf(caller.index) : "",
                                 chunkCountFor(kMostStreams, ringChunksFor(shared.options)));
  if (!mapping) return badInput("cannot make its shared memory: {}", mapping.error().message);
  return std::unique_ptr<ProcessCollector>(
      new ProcessCollector(shared, std::move(caller), std::move(*mapping), std::move(end)));
}

ProcessCollector::ProcessCollector(Shared shared, Caller caller, std::unique_ptr<Mapping> mapping,
                                   Descriptor endDescriptor)
    : shared_(shared),
      index_(caller.index),
      pid_(caller.pid),
      isForked_(caller.hello.parent >= 0),
      mapping_(std::move(mapping)),
      memory_(mapping_->memory()),
      endDescriptor_(std::move(endDescriptor)),
      switchboard_(memory_, shared.tables, shared.options, caller.modules),
      notes_(
          memory_, index_, [this](const format::Entry& entry) { shared_.journal.append(entry); },
          NoteTaker::Loader{pid_, shared.tables, switchboard_, shared.options}) {
  memory_.process = static_cast<std::int32_t>(index_);
  const std::vector<std::string> command = commandOf(pid_);
  shared.journal.append(
      {index_, format::ProcessEntry{static_cast<std::uint32_t>(pid_), command, startNs_, clockNs(CLOCK_REALTIME),
                                    caller.hello.parent, caller.hello.forkStamp}});
  if (shared.rings != nullptr) {
    flight_.emplace(FlightRecorder::Process{index_, pid_, command.empty() ? "program" : command.front(), *mapping_,
                                            std::move(caller.memoryFile), notes_},
                    shared.journal, shared.destinations, shared.options);
  }
  monitor_ = std::jthread([this](const std::stop_token& stop) { monitor(stop); });
  while (peek(memory_.lifeLock.__data.__lock) == 0) std::this_thread::yield();
  for (unsigned i = flight_ ? 1 : workerCount(); i > 0; --i) workers_.emplace_back(&ProcessCollector::work, this);
  if (!flight_) workers_.emplace_back(&ProcessCollector::relieve, this);
}

ProcessCollector::~ProcessCollector() {
  stopWorkers();
  memory_.isAbandoned = 1;
  advance(memory_.progress, memory_.waitingThreads);
  std::error_code ignored;
  if (shared_.rings != nullptr) std::filesystem::remove(shared_.rings->ringOf(index_), ignored);
}

void ProcessCollector::work() {
  std::string buffer;
  while (!isStopping_) {
    const std::uint32_t seen = memory_.work;
    notes_.takeAll();
    if (prepareChunk()) continue;
    if (!flight_ && drainOneChunk(buffer)) continue;
    ++memory_.idleWorkers;
    if (!isStopping_) futexWait(memory_.work, seen, kIdleNs);
    --memory_.idleWorkers;
  }
}

/// A ring that grows gets its pages on our core, a little before the program needs them.
bool ProcessCollector::prepareChunk() {
  const std::uint32_t used = memory_.chunksUsed;
  std::uint32_t next = chunksPrepared_;
  const std::uint32_t chunk = std::max(next, used + 1);
  if (used <= kMostFullChunks || chunk >= std::min(used + kMostFullChunks / 2, welcome().ringChunks)) return false;
  if (chunksPrepared_.compare_exchange_strong(next, chunk + 1)) populate(&memory_.chunks[chunk], sizeof(Chunk));
  return true;
}

/// On the core of a thread that waits. If it worked at other times, it would take turns with the program.
void ProcessCollector::relieve() {
  for (std::string buffer; !isStopping_;) {
    const std::uint32_t seen = memory_.waits;
    if (memory_.waitingThreads != 0 && drainOneChunk(buffer)) continue;
    if (!isStopping_) futexWait(memory_.waits, seen, kIdleNs);
  }
}

/// Takes samples, and pays the budget.
void ProcessCollector::monitor(const std::stop_token& stop) {
  const LifeLock life(memory_.lifeLock);
  std::mutex mutex;
  std::condition_variable_any timer;
  format::SampleEntry last;
  double cores = 0;
  for (std::uint64_t now = clockNs(), nextSampleNs = now; !stop.stop_requested();) {
    const std::uint64_t costBefore = clockNs(CLOCK_THREAD_CPUTIME_ID);
    if (auto taken = now >= nextSampleNs ? sample(pid_) : std::nullopt) {
      if (last.timeNs != 0)
        cores = static_cast<double>(taken->cpuNs - last.cpuNs) / static_cast<double>(taken->timeNs - last.timeNs);
      if (taken->threads.size() > 1) memory_.hasThreads = 1;
      last = *taken;
      flight_ ? flight_->addSample(std::move(*taken)) : shared_.journal.append({index_, std::move(*taken)});
      nextSampleNs =
          now + std::max(kShortestSampleNs, kTimePerSampleCost * (clockNs(CLOCK_THREAD_CPUTIME_ID) - costBefore));
    }
    std::unique_lock lock(mutex);
    timer.wait_for(lock, stop, kTick, [] { return false; });
    const std::uint64_t before = std::exchange(now, clockNs());
    switchboard_.payBudget(now - before, cores);
  }
}

void ProcessCollector::stopWorkers() {
  isStopping_ = true;
  advance(memory_.work, memory_.idleWorkers);
  advance(memory_.waits);
  workers_.clear();
}

Welcome ProcessCollector::welcome() const {
  return {ringChunksFor(shared_.options), shared_.options.from.empty() ? 0U : 1U,
          shared_.destinations.dump != nullptr ? 1U : 0U};
}

std::set<std::uint32_t> ProcessCollector::threadsInRing() const {
  std::set<std::uint32_t> threads;
  for (const Chunk* chunk : chunksInUse(*mapping_)) threads.insert(peek(chunk->thread));
  return threads;
}

void ProcessCollector::noteLosses() {
  const std::scoped_lock lock(lossesMutex_);
  if (const std::uint64_t stamp = memory_.lastDroppedStamp; std::exchange(lastDroppedStamp_, stamp) != stamp)
    shared_.journal.writer().noteDropped(index_, stamp);
  const auto headOf = [](const format::CoverageEntry& entry) {
    return std::tuple(entry.darkSince, entry.hasThreads, entry.switchesOn);
  };
  if (headOf(coverageOf(memory_, false)) != headOf(coverage_) ||
      memory_.layout.shared.all().size() > 2 * coverage_.shared.size())
    shared_.journal.append({index_, coverage_ = coverageOf(memory_)});
}

// The oldest first, so that a dump that is cut short has no holes.
bool ProcessCollector::drainOneChunk(std::string& buffer) {
  const std::optional<std::uint32_t> oldest = memory_.full.take();
  if (!oldest || *oldest >= mapping_->chunks().size()) return oldest.has_value();
  notes_.takeAll();  // all that the chunk needs was posted before it was full
  noteLosses();
  writeChunk(memory_.chunks[*oldest], index_, shared_.journal.writer(), buffer);
  ++chunksWritten_;
  memory_.states[*oldest] = ChunkState::Free;
  // A waiting program has left its core to us. Woken for each chunk, it would only take turns with us.
  if (--memory_.fullChunks <= kMostFullChunks / 2) advance(memory_.progress, memory_.waitingThreads);
  return true;
}

std::pair<format::EndEntry, bool> ProcessCollector::describe(const Cut& cut, const Ending& ending) const {
  format::EndEntry end = cut.end(ending.waitStatus);
  end.chunks += chunksWritten_;
  for (const timeval time : {ending.usage.ru_utime, ending.usage.ru_stime})
    end.cpuNs += time.tv_sec * kSecondNs + time.tv_usec * std::uint64_t{1000};
  end.peakBytes = ending.usage.ru_maxrss * std::uint64_t{1024};
  // A child that lives for a moment has likely left by an _exit or exec in code without hooks.
  end.wasKilled = !ending.waitStatus && !ending.isRunning && !ending.isExpected && end.signal == 0 &&
                  memory_.hasExited == 0 && (!isForked_ || end.endNs - startNs_ > kSecondNs);
  const bool wasStopped =
      end.signal == SIGTERM || end.signal == SIGINT || end.signal == SIGHUP || end.signal == SIGPIPE;
  return {end, end.isOfNote() && !wasStopped};
}

void ProcessCollector::finish(Ending ending) {
  stopWorkers();
  notes_.takeAll(true);
  if (flight_) {
    flight_->finish(ending.isRunning, [&](const Cut& cut) { return describe(cut, ending); });
    return;
  }
  const auto drain = [this] {
    for (std::string buffer; drainOneChunk(buffer);) {
    }
  };
  const std::uint64_t endNs = clockNs();
  for (unsigned i = memory_.fullChunks > 1 ? workerCount() : 0; i > 0; --i) workers_.emplace_back(drain);
  drain();
  workers_.clear();
  const Cut cut(*mapping_, index_, ending.isRunning);
  shared_.journal.append({index_, coverageOf(memory_)});
  cut.write(shared_.journal.writer());
  format::EndEntry end = describe(cut, ending).first;
  end.endNs = endNs;
  shared_.journal.append({index_, end});
}

Status ProcessCollector::status() const {
  Status status{.pid = static_cast<std::uint32_t>(pid_),
                .collector = static_cast<std::uint32_t>(getpid()),
                .ringBytes = shared_.options.ringBytes,
                .heldBytes = memory_.fullChunks * sizeof(Chunk),
                .dumps = flight_ ? flight_->dumpCount() : 0,
                .lostDumps = memory_.lostDumps,
                .lostThreads = memory_.lostThreads};
  status.windowNs = clockNs() - std::max(startNs_, memory_.lastDroppedNs.load());
  switchboard_.addTo(status);
  return status;
}

Result<Answer> ProcessCollector::obey(const Request& request) {
  if (request.order == Order::On || request.order == Order::Off) {
    return switchboard_.hold(request.text, request.order == Order::Off).transform([this](std::uint32_t matched) {
      Answer answer{status()};
      answer.status.matched = matched;
      return answer;
    });
  }
  if (request.order != Order::Dump) return Answer{status()};
  if (!flight_)
    return noAnswer("process {} has no ring: all of its run goes to {}", pid_, shared_.options.dump.string());
  return flight_->dump(request.text.empty() ? "reel ctl" : "reel ctl: " + request.text)
      .transform([this](const std::filesystem::path& path) { return Answer{status(), path}; });
}

}  // namespace reel::recorder
