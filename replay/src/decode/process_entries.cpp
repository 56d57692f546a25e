#include "decode/process_entries.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace reel::replay {

using namespace format;

namespace {

struct Process {
  const ProcessEntry* start = nullptr;
  const EndEntry* end = nullptr;
  DroppedEntry dropped;
  std::vector<const StoredEntry*> entries;
};

/// After exec a pid has two processes, of which the later is the program that the user means.
Result<std::uint32_t> choose(const std::map<std::uint32_t, Process>& processes, std::optional<std::uint32_t> pid) {
  std::optional<std::uint32_t> chosen;
  std::vector<std::uint32_t> pids;
  for (const auto& [index, process] : processes) {
    pids.push_back(process.start->pid);
    if (pid ? process.start->pid == *pid : !chosen && process.end != nullptr && process.end->isOfNote()) chosen = index;
  }
  if (pid && !chosen) return noAnswer("no process has pid {}; there are {}", *pid, fmt::join(pids, ", "));
  return chosen.value_or(processes.begin()->first);
}

void addLosses(const Process& process, std::uint64_t stampLimit, ProcessEntries& out) {
  out.lastDroppedStamp = std::max(out.lastDroppedStamp, std::min(process.dropped.lastStamp, stampLimit));
  std::uint64_t chunks = process.dropped.chunks;
  std::set<std::uint32_t> threads;
  for (const StoredEntry* stored : process.entries) {
    if (const auto* chunk = std::get_if<ChunkEntry>(&stored->entry.content)) ++chunks, threads.insert(chunk->thread);
  }
  if (process.end != nullptr && process.end->chunks == chunks) return;
  out.hasAllChunks = false;
  for (const StoredEntry* stored : process.entries) {
    const auto* name = std::get_if<ThreadNameEntry>(&stored->entry.content);
    if (name != nullptr && threads.insert(name->thread).second) out.lostThreads.push_back({name->thread, stampLimit});
  }
}

void addCoverage(const CoverageEntry& more, std::uint64_t stampLimit, CoverageEntry& all) {
  if (more.darkSince != 0 && more.darkSince < stampLimit)
    all.darkSince = std::min(all.darkSince - 1, more.darkSince - 1) + 1;
  all.hasThreads = all.hasThreads || more.hasThreads;
  all.switchesOn = all.switchesOn || more.switchesOn;
  all.off.insert(all.off.end(), more.off.begin(), more.off.end());
  all.shared.insert(all.shared.end(), more.shared.begin(), more.shared.end());
}

void addEntries(const Process& process, std::uint64_t stampLimit, std::uint32_t idLimit, ProcessEntries& out) {
  addLosses(process, stampLimit, out);
  for (const StoredEntry* stored : process.entries) {
    const auto& content = stored->entry.content;
    if (const auto* image = std::get_if<ImageEntry>(&content)) out.images.push_back(image);
    if (const auto* coverage = std::get_if<CoverageEntry>(&content)) addCoverage(*coverage, stampLimit, out.coverage);
    if (const auto* sample = std::get_if<SampleEntry>(&content); sample != nullptr && stampLimit == UINT64_MAX)
      out.samples.push_back(sample);
    if (const auto* part = std::get_if<SnapshotEntry>(&content); part != nullptr && stampLimit == UINT64_MAX)
      out.snapshot.push_back(part);
    if (const auto* name = std::get_if<ThreadNameEntry>(&content)) out.threadNames.push_back(name);
    if (const auto* module = std::get_if<ModuleEntry>(&content); module != nullptr && module->firstFunction < idLimit)
      out.modules.push_back(module);
    if (const auto* address = std::get_if<AddressEntry>(&content); address != nullptr && address->module < idLimit)
      out.addresses.push_back(address);
    if (const auto* chunk = std::get_if<ChunkEntry>(&content); chunk != nullptr && chunk->startStamp < stampLimit) {
      out.chunks.push_back({stored, chunk, stampLimit});
    }
  }
}

/// What a parent loads after the fork takes the same ids as what its child loads.
std::uint32_t firstIdOf(const Process& process) {
  for (const StoredEntry* stored : process.entries) {
    if (const auto* module = std::get_if<ModuleEntry>(&stored->entry.content)) return module->firstFunction;
  }
  return UINT32_MAX;
}

}  // namespace

Result<ProcessEntries> entriesOfProcess(const DumpReader& dump, std::optional<std::uint32_t> pid) {
  ProcessEntries out;
  std::map<std::uint32_t, Process> processes;
  for (const StoredEntry& stored : dump.entries()) {
    if (const auto* table = std::get_if<TableEntry>(&stored.entry.content)) {
      out.tables[table->hash] = table;
      continue;
    }
    Process& process = processes[stored.entry.process];
    process.entries.push_back(&stored);
    if (const auto* start = std::get_if<ProcessEntry>(&stored.entry.content)) process.start = start;
    if (const auto* end = std::get_if<EndEntry>(&stored.entry.content)) process.end = end;
    if (const auto* dropped = std::get_if<DroppedEntry>(&stored.entry.content)) process.dropped = *dropped;
  }
  std::erase_if(processes, [](const auto& process) { return process.second.start == nullptr; });
  if (processes.empty()) return badInput("it holds no process");
  const auto chosen = choose(processes, pid);
  if (!chosen) return failure(chosen);
  for (const auto& [index, process] : processes) {
    if (index == *chosen) out.chosen = out.processes.size();
    out.processes.push_back({process.start->pid, process.start->command,
                             process.end != nullptr ? std::optional(*process.end) : std::nullopt,
                             process.start->startNs});
  }

  struct Ancestor {
    const Process* process;
    std::uint64_t stampLimit;
    std::uint32_t idLimit;
  };
  std::vector<Ancestor> line{{&processes[*chosen], UINT64_MAX, UINT32_MAX}};
  for (std::uint32_t index = *chosen;;) {
    const Ancestor child = line.back();
    const std::int32_t parent = child.process->start->parent;
    if (parent < 0 || std::cmp_greater_equal(parent, index) || !processes.contains(parent)) break;
    index = parent;
    line.push_back(
        {&processes[index], child.process->start->forkStamp, std::min(child.idLimit, firstIdOf(*child.process))});
  }
  if (const EndEntry* end = line.front().process->end; end != nullptr && end->cutStamp != 0)
    out.cutStamp = end->cutStamp;
  out.start = line.back().process->start;
  for (auto next = line.rbegin(); next != line.rend(); ++next)
    addEntries(*next->process, next->stampLimit, next->idLimit, out);
  std::ranges::stable_sort(
      out.chunks, {}, [](const StoredChunk& chunk) { return std::pair(chunk.entry->stream, chunk.entry->sequence); });
  return out;
}

bool keepOnlyEnd(ProcessEntries& entries) {
  constexpr std::ptrdiff_t kKeptChunks = 256;
  if (std::ssize(entries.chunks) < 4 * kKeptChunks || entries.chunks.front().stampLimit != UINT64_MAX) return false;
  std::vector<std::uint64_t> ends;
  ends.reserve(entries.chunks.size());
  for (const StoredChunk& chunk : entries.chunks) ends.push_back(chunk.entry->endStamp);
  std::ranges::nth_element(ends, ends.begin() + kKeptChunks, std::greater());
  std::erase_if(entries.chunks, [&](const StoredChunk& chunk) { return chunk.entry->endStamp <= ends[kKeptChunks]; });
  entries.lastDroppedStamp = std::max(entries.lastDroppedStamp, ends[kKeptChunks]);
  return true;
}

}  // namespace reel::replay
