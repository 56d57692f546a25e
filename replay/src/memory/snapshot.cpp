#include "memory/snapshot.h"

#include <algorithm>

namespace reel::replay {

using Kind = format::SnapshotEntry::Part::Kind;

Snapshot::Snapshot(const ProcessEntries& entries, const Program& program) : entries_(entries.snapshot) {
  std::vector<Range> owned;
  for (std::uint32_t i = 0; i < entries_.size(); ++i) {
    std::uint64_t offset = 0;
    for (const auto& [address, size, kind] : entries_[i]->parts) {
      parts_.push_back({Range::at(address, size), i});
      if (kind != Kind::Hidden) parts_.back().offset = std::exchange(offset, offset + size);
      if (kind == Kind::Owned) owned.push_back(parts_.back().range);
    }
    for (const auto& frame : entries_[i]->frames) addFrame(frame, program, owned);
  }
  for (const StaticRange& variable : program.variables()) {
    if (variable.isExternal || !variable.isExported) owned.push_back(variable.range);  // errno is the library's
  }
  owned_ = RangeSet(std::move(owned));
  std::ranges::sort(parts_, {}, [](const Part& part) { return part.range.begin; });
}

void Snapshot::addFrame(const format::SnapshotEntry::Frame& frame, const Program& program, std::vector<Range>& owned) {
  const Function* function = program.functionWithId(frame.function);
  if (function == nullptr || frame.slotValues.size() != function->frameSlots ||
      frame.site >= function->table->sites.size())
    return;
  frames_[{frame.stream, frame.depth}] = {function, frame.site, frame.slotValues};
  const auto& variables = function->table->variables;
  for (std::int32_t next = function->table->sites[frame.site].scope; next != format::kNoVariable;
       next = variables[next].outer) {
    const std::uint32_t slot = variables[next].place;
    if (variables[next].storage == format::Storage::Object && isKnown(frame.slotValues[slot]) &&
        isKnown(frame.slotValues[slot + 1]))
      owned.push_back(Range::at(frame.slotValues[slot], frame.slotValues[slot + 1]));
  }
}

std::optional<Byte> Snapshot::at(std::uint64_t address) {
  const auto after = std::ranges::upper_bound(parts_, address, {}, [](const Part& part) { return part.range.begin; });
  if (after == parts_.begin() || address >= std::prev(after)->range.end) return std::nullopt;
  const Part& part = *std::prev(after);
  if (!part.offset) return Byte{.mark = {Certainty::Redacted}};
  const auto [bytes, isNew] = bytes_.try_emplace(part.entry);
  if (isNew && !format::unpack(entries_[part.entry]->bytes, bytes->second)) bytes->second.clear();
  const std::uint64_t offset = *part.offset + address - part.range.begin;
  return offset < bytes->second.size() ? std::optional(Byte{static_cast<std::uint8_t>(bytes->second[offset])})
                                       : std::nullopt;
}

std::vector<FrameState> Snapshot::framesOf(std::uint32_t stream, std::uint32_t depth) const {
  std::vector<FrameState> frames;
  for (; frames_.contains({stream, depth}); --depth) frames.push_back(frames_.at({stream, depth}));
  std::ranges::reverse(frames);
  return frames;
}

}  // namespace reel::replay
