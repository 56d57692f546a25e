#include "memory/escape_tracker.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace reel::replay {

EscapeTracker::EscapeTracker(const Program& program) : program_(program) {
  for (const StaticRange& variable : program.variables()) objects_[variable.range.begin] = {variable.range.end};
  for (const StaticRange& variable : program.variables()) {
    if (variable.isExported) escape(variable.range.begin);
  }
}

void EscapeTracker::apply(const Event& event, Tick tick) {
  now_ = tick;
  switch (event.kind) {
    case EventKind::Born: beginOnStack(event.range(), true); [[fallthrough]];
    case EventKind::Read:
    case EventKind::Write:
    case EventKind::Provide:
    case EventKind::Recapture: store(event); break;
    case EventKind::Fill: forEachWord(event.range(), [](Page& page, std::size_t i) { page.words[i] = 0; }); break;
    case EventKind::Declare: beginOnStack(event.range(), false); break;
    case EventKind::Allocate: begin(event.range(), event.data); break;
    case EventKind::Pop:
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

std::vector<Escape> EscapeTracker::finish() {
  now_ = UINT64_MAX;
  for (const auto& object : objects_) close(object);
  std::ranges::sort(escapes_, {},
                    [](const Escape& escape) { return std::tuple(escape.range.begin, escape.range.end, escape.to); });
  return std::move(escapes_);
}

template <class Visit>
void EscapeTracker::forEachWord(Range range, Visit visit) {
  for (auto page = pages_.lower_bound(range.begin - range.begin % kPageBytes);
       page != pages_.end() && page->first < range.end; ++page) {
    const Range part = Range::at(page->first, kPageBytes).within(range);
    for (std::size_t i = (part.begin - page->first + kWordBytes - 1) / kWordBytes;
         i < (part.end - page->first) / kWordBytes; ++i)
      visit(page->second, i);
  }
}

EscapeTracker::Page& EscapeTracker::pageOf(std::uint64_t address) {
  const Range range = Range::at(address - address % kPageBytes, kPageBytes);
  auto& recent = recent_[address / kPageBytes % recent_.size()];
  if (recent.first == range.begin && recent.second != nullptr) return *recent.second;
  const auto [page, isNew] = pages_.try_emplace(range.begin);
  for (auto object = isNew ? objects_.lower_bound(range.end) : objects_.begin();
       object != objects_.begin() && std::prev(object)->second.end > range.begin;) {
    --object;
    if (!object->second.escapedAt)
      forEachWord(range.within({object->first, object->second.end}),
                  [](Page& own, std::size_t i) { own.isPrivate[i] = true; });
  }
  recent = {range.begin, &page->second};
  return page->second;
}

EscapeTracker::Objects::iterator EscapeTracker::objectAt(std::uint64_t address) {
  const auto after = objects_.upper_bound(address);
  return after != objects_.begin() && address < std::prev(after)->second.end ? std::prev(after) : objects_.end();
}

void EscapeTracker::close(const Objects::value_type& object) {
  if (object.second.escapedAt) escapes_.push_back({{object.first, object.second.end}, *object.second.escapedAt, now_});
}

void EscapeTracker::resize(Objects::iterator object, std::uint64_t end) {
  close(*object);
  object->second = {end, object->second.escapedAt ? std::optional(now_) : std::nullopt};
}

/// `start` is before the range when a block grows.
void EscapeTracker::begin(Range range, std::uint64_t start) {
  if (range.isEmpty()) return;
  end(range);
  auto object = objects_.find(start);
  if (object != objects_.end()) {
    resize(object, range.end);
  } else {
    object = objects_.emplace(range.begin, Object{range.end}).first;
  }
  forEachWord(range,
              [isPrivate = !object->second.escapedAt](Page& page, std::size_t i) { page.isPrivate[i] = isPrivate; });
}

// An object of C++ is declared after its constructor has run, which may have let it escape.
void EscapeTracker::beginOnStack(Range range, bool isTemporary) {
  const auto old = objectAt(range.begin);
  if (range.isEmpty() || (isTemporary && old != objects_.end() && old->second.end >= range.end)) return;
  const bool hasEscaped = old != objects_.end() && old->second.isTemporary && old->second.escapedAt;
  if (old != objects_.end() && old->second.isTemporary) end({old->first, old->second.end});
  begin(range, range.begin);
  objects_[range.begin].isTemporary = isTemporary;
  if (hasEscaped) escape(range.begin);
}

void EscapeTracker::end(Range range) {
  forEachWord(range, [](Page& page, std::size_t i) {
    page.words[i] = 0;
    page.isPrivate[i] = false;
  });
  auto next = objects_.lower_bound(range.begin);
  if (next != objects_.begin() && std::prev(next)->second.end > range.begin && std::prev(next)->second.end <= range.end)
    resize(std::prev(next), range.begin);
  for (; next != objects_.end() && next->first < range.end; next = objects_.erase(next)) close(*next);
}

void EscapeTracker::store(const Event& event) {
  const Range range = event.range();
  for (std::uint64_t address = range.begin; address < range.end;) {
    Page& page = pageOf(address);
    const std::size_t i = address % kPageBytes / kWordBytes;
    const std::uint64_t size = std::min(range.end - address, kWordBytes - address % kWordBytes);
    const std::uint64_t old = page.words[i];
    if (size == kWordBytes) {
      std::memcpy(&page.words[i], event.bytes() + (address - range.begin), kWordBytes);
    } else {
      std::memcpy(reinterpret_cast<char*>(&page.words[i]) + address % kWordBytes,
                  event.bytes() + (address - range.begin), size);
    }
    // Memory that is no object of the program's is a library's, unless it is on a stack. What the library put there, it
    // knew already.
    if (!page.isPrivate[i] && page.words[i] != old) {
      const auto object = objectAt(address);
      const bool isOnStack = program_.stacks().touches(Range::at(address, 1), 1);
      if (object != objects_.end() ? !isOnStack || object->second.escapedAt
                                   : event.kind == EventKind::Write && !isOnStack)
        escape(page.words[i]);
    }
    address += size;
  }
  // A pointer in a packed struct is in no word, so it could not be found later.
  if (event.kind == EventKind::Write && event.size == kWordBytes && event.address % kWordBytes != 0) escape(event.data);
}

void EscapeTracker::escape(std::uint64_t pointer) {
  const auto mayPoint = [this](std::uint64_t word) {
    return !objects_.empty() && word >= objects_.begin()->first && word < objects_.rbegin()->second.end;
  };
  if (!mayPoint(pointer)) return;
  for (std::vector<std::uint64_t> pending{pointer}; !pending.empty();) {
    const auto object = objectAt(pending.back());
    pending.pop_back();
    if (object == objects_.end() || object->second.escapedAt) continue;
    object->second.escapedAt = now_;
    forEachWord({object->first, object->second.end}, [&](Page& page, std::size_t i) {
      page.isPrivate[i] = false;
      if (mayPoint(page.words[i])) pending.push_back(page.words[i]);
    });
  }
}

}  // namespace reel::replay
