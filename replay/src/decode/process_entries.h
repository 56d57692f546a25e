#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "reel/format/dump_reader.h"
#include "reel/replay/recording.h"

namespace reel::replay {

struct StoredChunk {
  const format::StoredEntry* stored = nullptr;
  const format::ChunkEntry* entry = nullptr;
  std::uint64_t stampLimit = UINT64_MAX;  // of an ancestor's chunk: what follows the fork is not this process's
};

/// A thread of which the dump has no chunk, though it had one.
struct LostThread {
  std::uint32_t thread = 0;
  std::uint64_t stampLimit = UINT64_MAX;
};

/// All that a dump has on one process. A forked process has its ancestors' entries too, up to the fork.
struct ProcessEntries {
  std::vector<ProcessSummary> processes;
  std::size_t chosen = 0;
  const format::ProcessEntry* start = nullptr;  // of the eldest ancestor
  bool hasAllChunks = true;                     // but those that were dropped
  std::uint64_t lastDroppedStamp = 0;
  std::uint64_t cutStamp = UINT64_MAX;  // of a process that ran on: what follows is only partly there
  format::CoverageEntry coverage;       // all of them in one
  std::vector<LostThread> lostThreads;
  std::vector<const format::SampleEntry*> samples;
  std::vector<const format::SnapshotEntry*> snapshot;
  std::map<std::uint64_t, const format::TableEntry*> tables;
  std::vector<const format::ImageEntry*> images;
  std::vector<const format::ModuleEntry*> modules;
  std::vector<const format::AddressEntry*> addresses;
  std::vector<const format::ThreadNameEntry*> threadNames;
  std::vector<StoredChunk> chunks;  // by stream, then by sequence
};

[[nodiscard]] Result<ProcessEntries> entriesOfProcess(const format::DumpReader& dump, std::optional<std::uint32_t> pid);

/// Drops all but the latest chunks, as a ring would have. Returns false if there are too few for that to pay.
bool keepOnlyEnd(ProcessEntries& entries);

}  // namespace reel::replay
