#include "collector/flight_recorder.h"

namespace reel::recorder {

namespace fs = std::filesystem;

namespace {

constexpr std::uint64_t kLargestSnapshot = std::uint64_t{64} << 20;
/// Some 2 MB.
constexpr std::size_t kMostSampledThreads = 50'000;

}  // namespace

FlightRecorder::FlightRecorder(Process process, Journal& journal, Destinations& destinations,
                               const RecordOptions& options)
    : process_(std::move(process)),
      memory_(process_.mapping.memory()),
      journal_(journal),
      destinations_(destinations),
      options_(options) {
  std::string types;
  for (const std::string& type : options.throwTypes)
    types.append(type.starts_with("::") ? "" : "::").append(type).push_back('\0');
  types.copy(memory_.throwTypes.data(), memory_.throwTypes.size() - 2);
  server_ = std::jthread([this] { serve(); });
}

void FlightRecorder::stop() {
  isStopping_ = true;
  advance(memory_.requests);
  if (server_.joinable()) server_.join();
}

void FlightRecorder::serve() {
  while (true) {
    const std::uint32_t seen = memory_.requests;
    if (isStopping_) return;
    DumpRequest& request = memory_.request;
    if (std::uint32_t posted = DumpRequest::Posted; request.state.compare_exchange_strong(posted, DumpRequest::Taken)) {
      trigger(textOf(request.why), request.thread);
      releaseThread();
    }
    const std::uint64_t nextNs = findSlowCalls();
    futexWait(memory_.requests, seen, static_cast<long>(nextNs - std::min(nextNs, clockNs())));
  }
}

void FlightRecorder::releaseThread() {
  if (std::uint32_t taken = DumpRequest::Taken; memory_.request.state.compare_exchange_strong(taken, DumpRequest::Idle))
    syscall(SYS_futex, &memory_.request.state, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

std::uint64_t FlightRecorder::findSlowCalls() {
  constexpr long kLongestSleepNs = 60 * kSecondNs;
  std::uint64_t nextNs = clockNs() + kLongestSleepNs;
  for (std::size_t i = 0; i < options_.slowCalls.size(); ++i) {
    const SlowCall& slow = options_.slowCalls[i];
    // Looking this often, we see each call before its time is up.
    nextNs = std::min<std::uint64_t>(nextNs, clockNs() + slow.limit.count());
    const auto streams = streamsOf(memory_);
    watchesSeen_.resize(streams.size() * kMostWatches);
    for (const StreamSlot& slot : streams) {
      const Watch watch{peek(slot.watches[i].startNs), peek(slot.watches[i].function)};
      std::uint64_t& seen = watchesSeen_[(&slot - streams.data()) * kMostWatches + i];
      const std::uint64_t deadlineNs = watch.startNs + slow.limit.count();
      if (watch.startNs == 0 || watch.startNs == seen) continue;
      if (clockNs() < deadlineNs) {
        nextNs = std::min(nextNs, deadlineNs);
        continue;
      }
      seen = watch.startNs;
      if (isUnderWay(slot, watch) && peek(slot.watches[i].startNs) == watch.startNs)
        trigger(fmt::format("a call of {} has taken over {:g} ms", slow.function,
                            std::chrono::duration<double, std::milli>(slow.limit).count()),
                slot.thread);
    }
  }
  return nextNs;
}

bool FlightRecorder::isUnderWay(const StreamSlot& slot, const Watch& watch) const {
  const auto isWatched = [&](const RemoteMemory::Frame& frame) { return frame.head.function >> 8 == watch.function; };
  const auto* cursor = peek(slot.stream.cursor);
  if (cursor != nullptr && std::ranges::any_of(RemoteMemory(process_.memoryFile).framesOf(slot), isWatched))
    return true;
  // A function of C that calls nothing has no frame but in the keyframes of the chunks that it fills.
  const std::uint64_t index =
      (reinterpret_cast<std::uintptr_t>(cursor) - memory_.address - SharedMemory::bytesWith(0)) / sizeof(Chunk);
  if (index >= process_.mapping.chunks().size()) return false;
  const Chunk& chunk = process_.mapping.chunks()[index];
  struct [[gnu::packed]] {
    format::KeyframeRecord keyframe;
    format::FrameRecord top;
  } start;
  std::memcpy(&start, chunk.records.data(), sizeof start);
  return start.keyframe.frameCount != 0 && start.top.function == watch.function && chunk.startNs > watch.startNs &&
         chunk.startNs + 10 * kMillisecondNs > clockNs() && !isResting(slot);
}

void FlightRecorder::trigger(const std::string& why, std::uint32_t thread) {
  bool isAllowed = false;
  {
    const std::scoped_lock lock(destinations_.mutex);
    const std::uint64_t now = clockNs();
    const std::uint64_t intervalNs = options_.dumpInterval.count();
    std::uint64_t& debtNs = destinations_.rateDebtNs;
    const auto nextNs = [&] { return debtNs - std::min(debtNs, (kDumpBurst - 1) * intervalNs); };
    if ((isAllowed = now >= nextNs())) debtNs = std::max(debtNs, now) + intervalNs;
    memory_.nextDumpNs = nextNs();
  }
  if (!isAllowed) {
    ++memory_.lostDumps;
  } else if (const auto written = dump(why, thread); !written) {
    options_.warn(written.error().message);
  }
}

Snapshot FlightRecorder::snapshot(pid_t pid, bool isRunning, std::uint32_t thread) const {
  if (pid <= 0 || !process_.memoryFile) return {};
  return takeSnapshot(memory_, process_.memoryFile, {pid, isRunning, thread, kLargestSnapshot});
}

Result<fs::path> FlightRecorder::dump(const std::string& why, std::uint32_t thread) {
  const std::scoped_lock lock(dumpMutex_);
  if (isOver_) return noAnswer("process {} has ended", process_.pid);
  const bool isWaiting = memory_.request.state == DumpRequest::Taken && memory_.request.thread == thread;
  const Snapshot memory = snapshot(process_.pid, true, isWaiting ? thread : 0);
  const Cut cut(process_.mapping, process_.index, true);
  if (isWaiting) releaseThread();
  format::EndEntry end = cut.end(std::nullopt);
  end.trigger = why;
  end.thread = thread;
  return addToFolder(cut, memory, end);
}

Result<fs::path> FlightRecorder::addToFolder(const Cut& cut, const Snapshot& snapshot, const format::EndEntry& end) {
  process_.notes.takeAll();
  const auto path = journal_.read().and_then([&](const std::unique_ptr<format::DumpReader>& journal) {
    return destinations_.folder->add(process_.program, process_.pid, [&](format::DumpWriter& dump) {
      std::set<std::uint64_t> tables;
      copyJournal(*journal, process_.index, true, tables, dump);
      write(dump, cut, snapshot, end);
    });
  });
  ++(path ? dumps_ : memory_.lostDumps);
  return path;
}

void FlightRecorder::write(format::DumpWriter& dump, const Cut& cut, const Snapshot& snapshot,
                           const format::EndEntry& end) {
  dump.append({process_.index, coverageOf(memory_)});
  cut.write(dump);
  dump.append({process_.index, end});
  // Under a quota these must not take the place of the newest chunks.
  std::uint64_t room = options_.mostBytes.value_or(UINT64_MAX) / 4;
  const auto fits = [&](std::uint64_t size) { return size <= room && (room -= size, true); };
  for (const format::SnapshotEntry& entry : snapshot.entries) {
    if (fits(entry.bytes.lz4.size() + 2 * sizeof(std::uint64_t) * entry.parts.size()))
      dump.append({process_.index, entry});
  }
  std::unique_lock lock(samplesMutex_);
  const std::deque samples(samples_);
  lock.unlock();
  for (const format::SampleEntry& sample : samples) {
    if (fits(sizeof sample + sample.threads.size() * sizeof sample.threads[0])) dump.append({process_.index, sample});
  }
}

void FlightRecorder::finish(bool isRunning,
                            const std::function<std::pair<format::EndEntry, bool>(const Cut&)>& describe) {
  stop();
  const std::scoped_lock lock(dumpMutex_);
  isOver_ = true;
  const Snapshot memory = snapshot(isRunning ? process_.pid : memory_.keeper.load(), isRunning,
                                   isRunning ? 0 : memory_.endingThread.load());
  advance(memory_.isKeeperFree);
  const Cut cut(process_.mapping, process_.index, isRunning);
  const auto [end, deservesDump] = describe(cut);
  if (deservesDump && !options_.folder.empty()) {
    const auto written = addToFolder(cut, memory, end);
    options_.warn(written ? "the dump is " + written->string() : written.error().message);
  }
  if (destinations_.dump == nullptr) return;
  const auto journal = journal_.read();
  if (!journal) return options_.warn(journal.error().message);
  {
    const std::scoped_lock tablesLock(destinations_.mutex);
    copyJournal(**journal, process_.index, false, destinations_.tablesInDump, *destinations_.dump);
  }
  write(*destinations_.dump, cut, memory, end);
}

void FlightRecorder::addSample(format::SampleEntry sample) {
  const std::scoped_lock lock(samplesMutex_);
  constexpr std::size_t kThreadsPerHead = 4;
  sampledThreads_ += samples_.emplace_back(std::move(sample)).threads.size() + kThreadsPerHead;
  for (; sampledThreads_ > kMostSampledThreads; samples_.pop_front())
    sampledThreads_ -= samples_.front().threads.size() + kThreadsPerHead;
}

}  // namespace reel::recorder
