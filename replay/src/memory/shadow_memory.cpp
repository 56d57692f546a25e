#include "memory/shadow_memory.h"

#include <algorithm>

namespace reel::replay {
namespace {

/// Larger than any event that has bytes.
constexpr std::uint64_t kWideBytes = format::kChunkBytes;

template <class Visit>
void forOverlapping(const std::vector<StaticRange>& sorted, Range range, Visit visit) {
  auto next = std::ranges::upper_bound(sorted, range.begin, {}, [](const StaticRange& item) { return item.range.end; });
  for (; next != sorted.end() && next->range.begin < range.end; ++next) {
    const Range common = next->range.within(range);
    for (std::uint64_t address = common.begin; address < common.end; ++address) visit(*next, address);
  }
}

bool replacesAll(EventKind kind) {
  return kind == EventKind::Allocate || kind == EventKind::Free || kind == EventKind::Declare ||
         kind == EventKind::Release;
}

}  // namespace

void ShadowMemory::begin(const Segment& segment) {
  segment_ = &segment;
  now_ = segment.tick;
  hazards_ = segment.before;
  if (hazards_.of(Hazard::Gap) > lastGap_) passGap();
  // What another thread's unrecorded code can reach is never sure while that runs.
  if (segment.concurrent != 0) hazards_.raise(static_cast<Hazard>(segment.concurrent - 1), UINT64_MAX);
}

// Objects may have ended, begun and escaped in a gap.
void ShadowMemory::passGap() {
  lastGap_ = hazards_.of(Hazard::Gap);
  wide_.clear();
  for (auto& [number, page] : pages_) {
    const Page old = *page;
    reset(*page, Range::at(number * kPageBytes, kPageBytes));
    for (std::size_t i = 0; i < kPageBytes; ++i) {
      Cell& cell = (*page)[i];
      const Owner owner = old[i].owner == Owner::Shared ? Owner::Shared : cell.owner;
      if (old[i].owner < Owner::OutOfScope && old[i].content == Content::Known) cell = old[i];
      cell.owner = owner;
    }
  }
}

void ShadowMemory::reset(Page& page, Range range) const {
  std::fill_n(&page[range.begin % kPageBytes], range.size(), Cell{});
  forOverlapping(program_.variables(), range, [&](const StaticRange& variable, std::uint64_t address) {
    const bool isExported = variable.isExported || lastGap_ != 0;
    page[address % kPageBytes].owner = variable.isConstant ? Owner::Constant
                                       : isExported        ? Owner::Exported
                                                           : Owner::Program;
  });
  // The record that shared it may have been in a gap.
  for (std::uint64_t address = range.begin; lastGap_ != 0 && !program_.shared().ranges().empty() && address < range.end;
       ++address) {
    if (program_.shared().touches(Range::at(address, 1), 1)) page[address % kPageBytes].owner = Owner::Shared;
  }
  forOverlapping(program_.constants(), range, [&](const StaticRange& constants, std::uint64_t address) {
    page[address % kPageBytes] = Cell{static_cast<std::uint8_t>(constants.bytes[address - constants.range.begin]),
                                      Content::Known, Owner::Constant};
  });
}

ShadowMemory::Page& ShadowMemory::pageOf(std::uint64_t address) {
  const std::uint64_t number = address / kPageBytes;
  auto& recent = recent_[number % recent_.size()];
  if (recent.first == number && recent.second != nullptr) return *recent.second;
  std::unique_ptr<Page>& page = pages_[number];
  if (!page) {
    page = std::make_unique<Page>();
    const Range range = Range::at(number * kPageBytes, kPageBytes);
    reset(*page, range);
    for (const WideEvent& wide : wide_) applyToPage(wide.event, wide.tick, *page, wide.event.range().within(range));
  }
  recent = {number, page.get()};
  return *page;
}

void ShadowMemory::adopt(ShadowMemory& other) {
  const std::uint64_t start = other.window_.begin;
  std::copy_n(&other.pageOf(start)[start % kPageBytes], other.window_.size(), &pageOf(start)[start % kPageBytes]);
}

void ShadowMemory::applyWithin(const Event& event, Range window) {
  Range range = event.range().within(window);
  if (range.size() > kWideBytes) {
    for (auto& [number, page] : pages_)
      applyToPage(event, now_, *page, Range::at(number * kPageBytes, kPageBytes).within(range));
    if (replacesAll(event.kind))
      std::erase_if(wide_, [&](const WideEvent& old) {
        return old.event.address >= range.begin && old.event.range().end <= range.end;
      });
    wide_.push_back({event, now_});
    return;
  }
  while (!range.isEmpty()) {
    const Range piece = Range::at(range.begin, kPageBytes - range.begin % kPageBytes).within(range);
    applyToPage(event, now_, pageOf(piece.begin), piece);
    range.begin = piece.end;
  }
}

void ShadowMemory::applyToPage(const Event& event, Tick tick, Page& page, Range range) {
  if (range.isEmpty()) return;
  const auto each = [&](auto change) {
    for (std::uint64_t address = range.begin; address < range.end; ++address)
      change(page[address % kPageBytes], address);
  };
  const auto byteAt = [&](std::uint64_t address) { return event.bytes()[address - event.address]; };
  const auto replace = [&](Content content, Owner owner) {
    std::fill_n(&page[range.begin % kPageBytes], range.size(), Cell{.content = content, .owner = owner, .tick = tick});
  };
  const auto writeAll = [&](Content content) {
    each([&](Cell& cell, std::uint64_t) { write(cell, event.data, content, tick); });
  };
  const auto handOver = [&](Owner owner) {
    each([&](Cell& cell, std::uint64_t) {
      if (cell.owner >= Owner::OutOfScope) cell = Cell{};
      cell.owner = owner;
    });
  };
  switch (event.kind) {
    case EventKind::Read:
    case EventKind::Saw:
      each([&](Cell& cell, std::uint64_t address) {
        observe(cell, address, byteAt(address), event.kind == EventKind::Read);
      });
      break;
    case EventKind::Provide:
      each([](Cell& cell, std::uint64_t) { cell = cell.owner >= Owner::OutOfScope ? Cell{} : cell; });
      [[fallthrough]];
    case EventKind::Write:
      each([&](Cell& cell, std::uint64_t address) { write(cell, byteAt(address), Content::Known, tick); });
      break;
    case EventKind::Born: handOver(Owner::Program); [[fallthrough]];
    case EventKind::Recapture:
      each([&](Cell& cell, std::uint64_t address) {
        // Bytes that are as they were are no write, and no race with another thread.
        const bool isSame = cell.content == Content::Known && cell.value == byteAt(address);
        isSame ? observe(cell, address, byteAt(address), true) : write(cell, byteAt(address), Content::Known, tick);
      });
      break;
    case EventKind::Fill: writeAll(Content::Known); break;
    case EventKind::Clobber: writeAll(Content::Unknown); break;
    case EventKind::Undefine: writeAll(Content::Undefined); break;
    case EventKind::Redact: writeAll(Content::Redacted); break;
    case EventKind::Declare:
    case EventKind::Allocate: replace(Content::Uninitialised, Owner::Program); break;
    case EventKind::Release: replace(Content::Unknown, Owner::OutOfScope); break;
    case EventKind::Free: replace(Content::Unknown, Owner::Freed); break;
    case EventKind::Load: reset(page, range); break;
    case EventKind::Forget:
      each([&](Cell& cell, std::uint64_t) {
        if (cell.owner < Owner::OutOfScope) cell = Cell{.owner = cell.owner, .tick = tick};
      });
      break;
    case EventKind::Lend: handOver(Owner::Library); break;
    case EventKind::Reclaim: handOver(Owner::Program); break;
    case EventKind::Share: handOver(Owner::Shared); break;
    default: break;
  }
}

const Segment* ShadowMemory::openWriter(const Cell& cell) {
  if (!cell.isWritten) return nullptr;
  if (cell.tick >= segment_->tick) return segment_;
  if (cell.tick < segment_->firstOpenTick) return nullptr;
  if (lastWriter_ == nullptr || cell.tick < lastWriter_->tick || cell.tick >= lastWriter_->endTick()) {
    lastWriter_ = &timeline_.segments()[timeline_.segmentOfTick(cell.tick)];
  }
  return lastWriter_->to > segment_->horizon ? lastWriter_ : nullptr;
}

// A library may have put something of its own where the program's object was.
bool ShadowMemory::mayHaveNewOwner(const Cell& cell) const {
  return hazards_.of(cell.owner == Owner::Freed ? Hazard::Foreign : Hazard::Library) > cell.tick;
}

void ShadowMemory::write(Cell& cell, std::uint8_t value, Content content, Tick tick) {
  if (cell.owner >= Owner::OutOfScope) {
    if (!mayHaveNewOwner(cell)) return;
    cell = Cell{};
  }
  const Segment* writer = openWriter(cell);
  cell.isRacy = writer != nullptr && (cell.isRacy || writer->overlaps(*segment_));
  // Of two open writes, the cell keeps the one that more later segments overlap.
  if (writer == nullptr || writer->to <= segment_->to) cell.tick = tick;
  cell.value = value;
  cell.content = content;
  cell.isWritten = true;
}

void ShadowMemory::observe(Cell& cell, std::uint64_t address, std::uint8_t value, bool isRead) {
  if (cell.owner >= Owner::OutOfScope) {
    if (!mayHaveNewOwner(cell)) return;
    cell = Cell{};
  }
  const Segment* writer = openWriter(cell);
  if (writer != nullptr && (cell.isRacy || writer->overlaps(*segment_))) return;  // it may have come before the write
  const bool keepsContent = cell.content == Content::Uninitialised || (!isRead && cell.content == Content::Known);
  const bool isStillSure = !isStale(cell, address);
  if (keepsContent && isStillSure) return;
  // News may come from a write that replay has yet to make, and then it says nothing of the time before that write.
  const bool isNews = !isStillSure || cell.content != Content::Known || cell.value != value;
  if (isNews && surroundings_.racesAhead(*segment_, Range::at(address, 1)) != 0) return;
  if (writer == nullptr || writer->to <= segment_->to) cell.tick = now_;
  cell.value = value;
  cell.content = Content::Known;
  cell.isWritten = writer != nullptr;
  cell.isRacy = false;
}

bool ShadowMemory::isStale(const Cell& cell, std::uint64_t address) const {
  if (cell.owner == Owner::Shared) return true;
  if (cell.owner == Owner::Constant || hazards_.of(Hazard::Library) <= cell.tick) return false;
  if (cell.owner == Owner::Library || hazards_.of(Hazard::Anything) > cell.tick) return true;
  return hazards_.of(Hazard::Foreign) > cell.tick &&
         (cell.owner == Owner::Exported ||
          surroundings_.hasEscaped(address, std::min(hazards_.of(Hazard::Foreign), now_)));
}

Byte ShadowMemory::at(std::uint64_t address) {
  const Cell& cell = pageOf(address)[address % kPageBytes];
  const auto marked = [&](Certainty certainty) {
    return Byte{static_cast<std::uint8_t>(cell.value), {certainty, cell.tick}};
  };
  if (cell.owner == Owner::Freed)
    return marked(hazards_.of(Hazard::Foreign) > cell.tick ? Certainty::FreedOrReused : Certainty::Freed);
  if (cell.owner == Owner::OutOfScope) return marked(Certainty::OutOfScope);
  if (cell.content == Content::Redacted) return marked(Certainty::Redacted);
  if (cell.content == Content::Unknown)
    return marked(cell.tick == 0 && timeline_.startsLate() ? Certainty::BeforeRecording : Certainty::NotRecorded);
  const bool isKnown = cell.content == Content::Known;
  if (isStale(cell, address)) return marked(isKnown ? Certainty::Stale : Certainty::NotRecorded);
  if (!isKnown) return marked(cell.content == Content::Undefined ? Certainty::Undefined : Certainty::Uninitialised);
  const Segment* writer = openWriter(cell);
  return marked(cell.isRacy || (writer != nullptr && writer->overlaps(*segment_)) ? Certainty::Racy : Certainty::Exact);
}

}  // namespace reel::replay
