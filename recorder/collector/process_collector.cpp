#include "collector/process_collector.h"

#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <deque>
#include <fstream>

#include "collector/elf_file.h"
#include "reel/format/table_section.h"

namespace reel::recorder {

namespace fs = std::filesystem;

namespace {

/// A program makes records faster than several cores pack them.
constexpr unsigned kMostWorkers = 16;
constexpr long kIdleNs = 200'000'000;

std::vector<std::string> commandOf(pid_t pid) {
  std::vector<std::string> words;
  std::ifstream file(fmt::format("/proc/{}/cmdline", pid));
  for (std::string word; std::getline(file, word, '\0');) words.push_back(word);
  return words;
}

template <std::size_t Size>
std::string textOf(const std::array<char, Size>& field) {
  return {field.data(), strnlen(field.data(), Size)};
}

void lockForLife(pthread_mutex_t& lock) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&lock, &attributes);
  pthread_mutex_lock(&lock);
}

}  // namespace

Result<std::unique_ptr<ProcessCollector>> ProcessCollector::start(Shared shared, std::uint32_t index, pid_t pid,
                                                                  const Hello& hello,
                                                                  std::shared_ptr<Switches> switches) {
  std::unique_ptr<ProcessCollector> collector(new ProcessCollector(shared, index, pid, std::move(switches)));
  collector->endDescriptor_ = Descriptor(syscall(SYS_pidfd_open, pid, 0));
  if (!collector->endDescriptor_) return badInput("cannot watch it: {}", lastError());
  collector->memoryDescriptor_ = Descriptor(memfd_create("reel", MFD_CLOEXEC));
  const int descriptor = collector->memoryDescriptor_.get();
  const std::size_t bytes = SharedMemory::bytesWith(collector->chunkCount());
  void* address = ftruncate(descriptor, static_cast<off_t>(bytes)) != 0
                      ? MAP_FAILED
                      : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (address == MAP_FAILED) return badInput("cannot make its shared memory: {}", lastError());

  SharedMemory& memory = *(collector->memory_ = static_cast<SharedMemory*>(address));
  memory.process = static_cast<std::int32_t>(index);
  lockForLife(memory.lifeLock);
  std::ranges::copy(collector->switches_->ids, memory.functionIds.begin());
  collector->append(format::ProcessEntry{static_cast<std::uint32_t>(pid), commandOf(pid), clockNs(),
                                         clockNs(CLOCK_REALTIME), hello.parent, hello.forkStamp});
  collector->startWorkers(&ProcessCollector::work);
  collector->workers_.emplace_back(&ProcessCollector::relieve, collector.get());
  return collector;
}

ProcessCollector::~ProcessCollector() {
  if (memory_ == nullptr) return;
  stopWorkers();
  memory_->isAbandoned = 1;
  advance(memory_->progress, memory_->waitingThreads);
  pthread_mutex_unlock(&memory_->lifeLock);
  munmap(memory_, SharedMemory::bytesWith(chunkCount()));
}

void ProcessCollector::work() {
  std::string buffer;
  while (!isStopping_) {
    const std::uint32_t seen = memory_->work;
    takeNotes(false);
    if (prepareChunk()) continue;
    if (memory_->isDraining != 0 && drainOneChunk(buffer)) continue;
    ++memory_->idleWorkers;
    if (!isStopping_) futexWait(memory_->work, seen, kIdleNs);
    --memory_->idleWorkers;
  }
}

/// A ring that grows gets its pages on our core, a little before the program needs them.
bool ProcessCollector::prepareChunk() {
  const std::uint32_t used = memory_->chunksUsed;
  std::uint32_t next = chunksPrepared_;
  const std::uint32_t chunk = std::max(next, used + 1);
  if (used <= kMostFullChunks || chunk >= std::min(used + kMostFullChunks / 2, welcome().ringChunks)) return false;
  if (chunksPrepared_.compare_exchange_strong(next, chunk + 1))
    madvise(&memory_->chunks[chunk], sizeof(Chunk), MADV_POPULATE_WRITE);
  return true;
}

/// On the core of a thread that waits. If it worked at other times, it would take turns with the program.
void ProcessCollector::relieve() {
  for (std::string buffer; !isStopping_;) {
    const std::uint32_t seen = memory_->waits;
    if (memory_->waitingThreads != 0 && memory_->isDraining != 0 && drainOneChunk(buffer)) continue;
    if (!isStopping_) futexWait(memory_->waits, seen, kIdleNs);
  }
}

void ProcessCollector::drainAll() {
  for (std::string buffer; drainOneChunk(buffer);) {
  }
}

/// On all cores but one.
void ProcessCollector::startWorkers(void (ProcessCollector::*job)()) {
  for (unsigned i = std::clamp(std::thread::hardware_concurrency(), 2U, kMostWorkers); i > 1; --i)
    workers_.emplace_back(job, this);
}

void ProcessCollector::stopWorkers() {
  isStopping_ = true;
  advance(memory_->work, memory_->idleWorkers);
  advance(memory_->waits);
  for (std::thread& worker : std::exchange(workers_, {})) worker.join();
}

Welcome ProcessCollector::welcome() const {
  return {static_cast<std::uint32_t>(shared_.options.ringBytes / sizeof(Chunk)),
          shared_.options.from.empty() ? 0U : 1U};
}

std::uint32_t ProcessCollector::chunkCount() const { return chunkCountFor(kMostStreams, welcome().ringChunks); }

void ProcessCollector::noteDropped() {
  const std::uint64_t stamp = memory_->lastDroppedStamp;
  if (stamp == lastDroppedStamp_) return;
  shared_.dump.noteDropped(index_, stamp);
  lastDroppedStamp_ = stamp;
}

// The oldest first, so that a dump that is cut short has no holes.
bool ProcessCollector::drainOneChunk(std::string& buffer) {
  const std::optional<std::uint32_t> oldest = memory_->full.take();
  if (!oldest || *oldest >= chunkCount()) return oldest.has_value();
  takeNotes(false);  // all that the chunk needs was posted before it was full
  noteDropped();
  writeChunk(memory_->chunks[*oldest], memory_->chunks[*oldest].size, false, buffer);
  memory_->states[*oldest] = ChunkState::Free;
  // A waiting program has left its core to us. Woken for each chunk, it would only take turns with us.
  if (--memory_->fullChunks <= kMostFullChunks / 2) advance(memory_->progress, memory_->waitingThreads);
  return true;
}

void ProcessCollector::writeChunk(const Chunk& chunk, std::size_t size, bool isOpen, std::string& buffer) {
  if (size > chunk.records.size()) return;
  const bool hasFaulted = memory_->isFaultFatal != 0 && memory_->fault.thread == chunk.thread;
  const auto openEnding = hasFaulted ? format::ChunkEnding::Faulted : format::ChunkEnding::Open;
  format::ChunkEntry entry{
      .stream = chunk.stream,
      .sequence = chunk.sequence,
      .thread = chunk.thread,
      .level = chunk.level,
      .ending = isOpen ? openEnding : chunk.ending,
      .endSite = isOpen ? 0 : chunk.endSite,
      .endDepth = isOpen ? 0 : chunk.endDepth,
      .startStamp = chunk.startStamp,
      .endStamp = isOpen ? memory_->stamps + 1 : chunk.endStamp,
      .startNs = chunk.startNs,
      .endNs = isOpen ? endNs_ : chunk.endNs,
      .records = format::packRecords({reinterpret_cast<const char*>(chunk.records.data()), size}, buffer)};
  for (std::size_t i = 0; i < std::min<std::size_t>(chunk.interruptCount, chunk.interrupts.size()); ++i) {
    const Interrupt& interrupt = chunk.interrupts[i];
    entry.interrupts.push_back(
        {static_cast<std::uint32_t>(interrupt.offset), interrupt.enterStamp, interrupt.leaveStamp, interrupt.leaveNs});
  }
  append(std::move(entry));
  ++chunksWritten_;
}

/// A full one is left where its thread, or one before it, died on the way to the queue.
void ProcessCollector::writeChunksLeft() {
  std::string buffer;
  for (std::uint32_t i = 0; i < std::min<std::uint32_t>(memory_->chunksUsed, chunkCount()); ++i) {
    const Chunk& chunk = memory_->chunks[i];
    if (memory_->states[i] == ChunkState::Full) writeChunk(chunk, chunk.size, false, buffer);
    if (memory_->states[i] != ChunkState::Filling || chunk.streamSlot >= memory_->streams.size()) continue;
    const std::uintptr_t start =
        memory_->address + (chunk.records.data() - reinterpret_cast<const unsigned char*>(memory_));
    writeChunk(chunk, reinterpret_cast<std::uintptr_t>(memory_->streams[chunk.streamSlot].stream.cursor) - start, true,
               buffer);
  }
}

void ProcessCollector::finish(std::optional<int> waitStatus) {
  endNs_ = clockNs();
  stopWorkers();
  takeNotes(true);
  if (memory_->fullChunks > 1) startWorkers(&ProcessCollector::drainAll);
  drainAll();
  stopWorkers();
  writeChunksLeft();
  noteDropped();

  const Fault fault = memory_->fault;
  format::EndEntry end{.endNs = endNs_,
                       .signal = memory_->isFaultFatal != 0 ? fault.signal : 0,
                       .lostThreads = memory_->lostThreads,
                       .chunks = chunksWritten_};
  if (waitStatus && WIFEXITED(*waitStatus)) end.exitCode = WEXITSTATUS(*waitStatus);
  if (waitStatus && WIFSIGNALED(*waitStatus)) end.signal = WTERMSIG(*waitStatus);
  if (end.signal != 0 && end.signal == fault.signal) {
    end.thread = fault.thread;
    if (fault.hasAddress != 0) end.address = fault.address;
  }
  append(end);
}

/// At the end, a thread may have died between taking a number and writing its note.
void ProcessCollector::takeNotes(bool isFinal) {
  const std::scoped_lock lock(notesMutex_);
  const std::uint32_t before = notesTaken_;
  for (std::size_t looked = 0; looked < memory_->notes.size(); ++looked) {
    const NoteSlot& slot = memory_->notes[notesTaken_ % memory_->notes.size()];
    if (slot.ticket.load(std::memory_order_acquire) == notesTaken_ + 1) {
      take(Note(slot.note));
    } else if (!isFinal || notesTaken_ == memory_->notesPosted) {
      break;
    }
    memory_->notesTaken = ++notesTaken_;
  }
  if (notesTaken_ != before) advance(memory_->progress, memory_->waitingThreads);
}

void ProcessCollector::take(const Note& note) {
  switch (note.kind) {
    case Note::Kind::Image: {
      const fs::path own = fmt::format("/proc/{}", pid_);
      const std::string named = textOf(memory_->imagePath);
      const fs::path file = named.empty() ? own / "exe" : own / "cwd" / named;
      std::error_code error;
      const std::string name = fs::canonical(file, error);
      if (const auto taken = takeImage(file, name, note.value); !taken) {
        shared_.options.warn(fmt::format("cannot record {}: {}", error ? file.string() : name, taken.error().message));
      }
      break;
    }
    case Note::Kind::Module: takeModule(note); break;
    case Note::Kind::Address:
      append(format::AddressEntry{
          note.module, note.index, note.thread, note.value, note.stream, note.sequence,
          std::string(std::string_view(note.bytes.data(), note.bytes.size()).substr(0, note.size))});
      break;
    case Note::Kind::ThreadName: takeThreadName(note); break;
  }
}

Result<void> ProcessCollector::takeImage(const fs::path& file, const std::string& name, std::uint64_t bias) {
  auto elf = ElfFile::open(file);
  if (!elf) return failure(elf);
  if (elf->tableSection.empty()) return badInput("its module tables were stripped with its debug information");
  const auto tables = format::tablesInSection(elf->tableSection);
  if (!tables) return failure(tables);
  for (const format::TableEntry& table : *tables) {
    if (const auto added = shared_.tables.add(table); !added) return added;
  }
  format::ImageEntry image{.path = name, .symbols = std::move(elf->symbols)};
  for (auto& symbol : image.symbols) symbol.address += bias;
  std::deque<std::string> buffers;
  for (const ElfFile::Constants& constants : elf->constants) {
    image.constants.push_back({constants.address + bias, format::pack(constants.bytes, buffers.emplace_back())});
  }
  append(std::move(image));
  return {};
}

void ProcessCollector::takeModule(const Note& note) {
  const auto chosen = shared_.tables.functionsChosen(note.value);
  const std::size_t end = std::size_t{note.module} + note.index;
  if (!chosen || end > memory_->functionIds.size()) return;
  append(format::ModuleEntry{note.value, note.module, note.index, chosen->off});
  const std::scoped_lock lock(switches_->mutex);
  switches_->ids.resize(std::max(switches_->ids.size(), end));
  for (std::uint32_t id = note.module; id < end; ++id) {
    std::uint32_t word = id << 8 | static_cast<std::uint32_t>(format::Tag::Enter);
    if (std::ranges::binary_search(chosen->starts, id - note.module)) word |= format::kStartsRecording;
    memory_->functionIds[id] = switches_->ids[id] =
        std::ranges::binary_search(chosen->off, id - note.module) ? 0 : word;
  }
}

/// A thread that names another knows only its pthread_t. If that one has run no hook yet, it tells its name itself.
void ProcessCollector::takeThreadName(const Note& note) {
  if (note.thread != 0) threads_[note.value] = {note.thread, note.index};
  const auto thread = threads_.find(note.value);
  if (thread != threads_.end())
    append(format::ThreadNameEntry{thread->second.thread, thread->second.tid, textOf(note.bytes)});
}

}  // namespace reel::recorder
