// The memory that a program can reach from its frames and its globals. Any word that is an address counts as a pointer.
#pragma once

#include <deque>
#include <vector>

#include "collector/remote_memory.h"
#include "reel/format/dump_entries.h"

namespace reel::recorder {

struct Snapshot {
  std::vector<format::SnapshotEntry> entries;
  std::deque<std::string> buffers;  // that they point into
};

struct SnapshotOptions {
  pid_t pid = 0;  // of a process that has the memory
  bool isRunning = false;
  std::uint32_t thread = 0;  // that waits for it, or has ended the process
  std::uint64_t mostBytes = 0;
};

/// The nearest memory comes first, and the rest is left out past the limit. If threads run meanwhile it takes only a
/// few milliseconds, since they overwrite the ring.
Snapshot takeSnapshot(SharedMemory& memory, const Descriptor& file, const SnapshotOptions& options);

}  // namespace reel::recorder
