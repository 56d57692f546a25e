#include "memory/escapes.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

namespace reel::replay {
namespace {

constexpr std::uint64_t kWordBytes = sizeof(std::uint64_t);

/// Follows objects and the words in them through the whole recording. Any word that points into an object counts.
class Tracker {
 public:
  explicit Tracker(const Program& program) : program_(program) {
    for (const StaticRange& variable : program.variables()) objects_[variable.range.begin] = {variable.range.end};
    for (const StaticRange& variable : program.variables()) {
      if (variable.isExported) escape(variable.range.begin);
    }
  }

  void apply(const Event& event, Tick tick) {
    now_ = tick;
    switch (event.kind) {
      case EventKind::Read:
      case EventKind::Write:
      case EventKind::Provide:
      case EventKind::Recapture: store(event); break;
      case EventKind::Fill: forget(event.range()); break;
      case EventKind::Declare: begin(event.range(), event.address); break;
      case EventKind::Allocate: begin(event.range(), event.data); break;
      case EventKind::Release:
      case EventKind::Free: end(event.range()); break;
      case EventKind::Escape: escape(event.address); break;
      case EventKind::Unrecorded:
        if (static_cast<Reach>(event.data) != Reach::Linked || std::exchange(hasRunLinkedCode_, true)) break;
        for (const StaticRange& variable : program_.variables()) {
          if (variable.isExternal) escape(variable.range.begin);
        }
        break;
      default: break;
    }
  }

  std::vector<Escapes::Extent> finish() {
    now_ = UINT64_MAX;
    for (const auto& object : objects_) close(object);
    std::vector<Escapes::Extent> extents;
    std::uint64_t furthestEnd = 0;
    for (auto& [range, times] : times_) {
      furthestEnd = std::max(furthestEnd, range.second);
      extents.push_back({{range.first, range.second}, std::move(times), furthestEnd});
    }
    return extents;
  }

 private:
  struct Object {
    std::uint64_t end = 0;
    std::optional<Tick> escapedAt;
  };
  using Objects = std::map<std::uint64_t, Object>;

  Objects::iterator objectAt(std::uint64_t address) {
    auto after = objects_.upper_bound(address);
    return after != objects_.begin() && address < std::prev(after)->second.end ? std::prev(after) : objects_.end();
  }

  void close(const Objects::value_type& object) {
    if (object.second.escapedAt) times_[{object.first, object.second.end}].emplace_back(*object.second.escapedAt, now_);
  }

  /// `start` is before the range when a block grows.
  void begin(Range range, std::uint64_t start) {
    const auto grown = start != range.begin ? objects_.find(start) : objects_.end();
    if (grown == objects_.end()) {
      end(range);
      if (!range.isEmpty()) objects_[range.begin] = {range.end};
      return;
    }
    forget(range);
    close(*grown);
    grown->second = {range.end, grown->second.escapedAt ? std::optional(now_) : std::nullopt};
  }

  void end(Range range) {
    forget(range);
    if (const auto shrunk = objectAt(range.begin);
        shrunk != objects_.end() && shrunk->first < range.begin && shrunk->second.end <= range.end) {
      close(*shrunk);
      shrunk->second = {range.begin, shrunk->second.escapedAt ? std::optional(now_) : std::nullopt};
    }
    for (auto next = objects_.lower_bound(range.begin); next != objects_.end() && next->first < range.end;
         next = objects_.erase(next))
      close(*next);
  }

  void forget(Range range) { pointers_.erase(pointers_.lower_bound(range.begin), pointers_.lower_bound(range.end)); }

  void store(const Event& event) {
    // Only a packed struct has a pointer that is not aligned, and that is stored by itself.
    const std::uint64_t first = event.size == kWordBytes ? 0 : (kWordBytes - event.address % kWordBytes) % kWordBytes;
    for (std::uint64_t offset = first; offset + kWordBytes <= event.size; offset += kWordBytes) {
      std::uint64_t word = 0;
      std::memcpy(&word, event.bytes() + offset, sizeof word);
      const bool mayBePointer =
          !objects_.empty() && word >= objects_.begin()->first && word < objects_.rbegin()->second.end;
      if (!mayBePointer && event.kind == EventKind::Read) continue;
      if (!mayBePointer) {
        pointers_.erase(event.address + offset);
        continue;
      }
      const auto [known, isNew] = pointers_.try_emplace(event.address + offset, word);
      if (!isNew && event.kind == EventKind::Read && known->second == word) continue;
      known->second = word;
      const auto holder = objectAt(event.address + offset);
      // Memory that is no object of the program's is a library's.
      if (holder == objects_.end() ? event.kind == EventKind::Write : holder->second.escapedAt.has_value())
        escape(word);
    }
  }

  void escape(std::uint64_t pointer) {
    for (std::vector<std::uint64_t> pending{pointer}; !pending.empty();) {
      const auto object = objectAt(pending.back());
      pending.pop_back();
      if (object == objects_.end() || object->second.escapedAt) continue;
      object->second.escapedAt = now_;
      for (auto next = pointers_.lower_bound(object->first);
           next != pointers_.end() && next->first < object->second.end; ++next)
        pending.push_back(next->second);
    }
  }

  const Program& program_;
  Tick now_ = 0;
  bool hasRunLinkedCode_ = false;
  Objects objects_;
  std::map<std::uint64_t, std::uint64_t> pointers_;  // by where they are stored
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::vector<std::pair<Tick, Tick>>> times_;
};

std::vector<Escapes::Extent> findEscapes(const Program& program, Index& index) {
  const auto mayHoldPointer = [](const StaticRange& variable) {
    return variable.isExported && variable.range.size() >= kWordBytes;
  };
  if (std::ranges::none_of(index.summaries(), &ChunkSummary::letsEscape) &&
      std::ranges::none_of(program.variables(), mayHoldPointer))
    return {};
  Tracker tracker(program);
  for (const Segment& segment : index.segments()) {
    if (segment.chunk == kNoChunk) continue;
    const auto chunk = index.decoded(segment.chunk);
    Tick tick = segment.tick;
    for (const Event& event : eventsOf(segment, *chunk)) tracker.apply(event, tick++);
  }
  return tracker.finish();
}

}  // namespace

bool Escapes::hasEscaped(std::uint64_t address, Tick tick) {
  if (!extents_) extents_ = findEscapes(program_, index_);
  auto next = std::ranges::upper_bound(*extents_, address, {}, [](const Extent& extent) { return extent.range.begin; });
  while (next != extents_->begin() && std::prev(next)->furthestEnd > address) {
    --next;
    if (next->range.end <= address) continue;
    const auto time = std::ranges::lower_bound(next->times, tick, {}, &std::pair<Tick, Tick>::second);
    if (time != next->times.end() && time->first <= tick) return true;
  }
  return false;
}

}  // namespace reel::replay
