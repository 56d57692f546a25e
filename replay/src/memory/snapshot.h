#pragma once

#include <map>
#include <optional>
#include <vector>

#include "decode/events.h"

namespace reel::replay {

/// The memory and the frames that the collector read as it took the dump. When they held is for others to say.
class Snapshot {
 public:
  Snapshot(const ProcessEntries& entries, const Program& program);

  /// It was read after this stamp, which is all ones if the process had ended.
  [[nodiscard]] std::uint64_t stamp() const { return entries_.empty() ? 0 : entries_.front()->stamp; }
  /// Whether each write that it shows has its record.
  [[nodiscard]] bool isSettled() const { return !entries_.empty() && entries_.front()->isSettled; }

  /// Exact or redacted; nothing if it lacks the byte.
  [[nodiscard]] std::optional<Byte> at(std::uint64_t address);
  /// Whether the byte is known to be in an object of the program's, which no described library call changes unnoticed.
  [[nodiscard]] bool isOwned(std::uint64_t address) const { return owned_.touches(Range::at(address, 1), 1); }

  /// A stream's frames from depth 1 to `depth`, as far down as it has them all; the outermost first.
  [[nodiscard]] std::vector<FrameState> framesOf(std::uint32_t stream, std::uint32_t depth) const;

 private:
  struct Part {
    Range range;
    std::uint32_t entry = 0;
    std::optional<std::uint64_t> offset;  // in the entry's bytes, unless it is hidden
  };
  void addFrame(const format::SnapshotEntry::Frame& frame, const Program& program, std::vector<Range>& owned);

  std::vector<const format::SnapshotEntry*> entries_;
  std::vector<Part> parts_;                     // in order
  std::map<std::uint32_t, std::string> bytes_;  // of the entries that have been unpacked
  RangeSet owned_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, FrameState> frames_;  // by stream and depth
};

}  // namespace reel::replay
