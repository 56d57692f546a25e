#include "diff/trace.h"

#include <algorithm>
#include <ranges>

namespace reel::replay {
namespace {

using Item = Trace::Item;
using Kind = Item::Kind;

[[gnu::always_inline]] inline void addEvent(Buffer<Item>& items, const Event& event) {
  const auto size = static_cast<std::uint32_t>(event.size);
  const std::uint64_t value = size < sizeof event.data ? event.data & ((std::uint64_t{1} << 8 * size) - 1) : event.data;
  switch (event.kind) {
    case EventKind::Read: items.add({value, event.address, size, Kind::Read, event.depth}); break;
    case EventKind::Write: items.add({value, event.address, size, Kind::Write, event.depth}); break;
    case EventKind::Provide:
    case EventKind::Recapture:
    case EventKind::Born: items.add({value, event.address, size, Kind::Made, event.depth}); break;
    case EventKind::Named:
      items.add({reinterpret_cast<std::uintptr_t>(&event), 0, 0, Kind::Notice, event.depth});
      break;
    default: break;
  }
}

}  // namespace

Trace::Trace(const Index& index, std::span<const std::uint32_t> numbers, std::uint32_t firstChunk)
    : index_(index), numbers_(numbers) {
  decodeAhead(firstChunk, std::make_unique<Batch>());
  takeBatch();
}

void Trace::decodeAhead(std::uint32_t chunk, std::unique_ptr<Batch> batch) {
  batch->chunk = chunk;
  ahead_ = std::async(std::launch::async, [this, batch = std::move(batch)] mutable {
    fill(*batch);
    return std::move(batch);
  });
}

void Trace::takeBatch() {
  do {
    if (!ahead_.valid()) {
      batch_->items.clear();
      batch_->items.add({UINT64_MAX, 0, 0, Kind::End, 0});
      break;
    }
    std::unique_ptr<Batch> spare = std::exchange(batch_, ahead_.get());
    index_.report(static_cast<double>(chunk()) / static_cast<double>(index_.summaries().size()));
    if (index_.continues(chunk() + 1)) decodeAhead(chunk() + 1, std::move(spare));
  } while (batch_->items.empty());
  item_ = batch_->items.begin();
}

bool Trace::endsInGap() const {
  const format::ChunkEnding ending = index_.entryOf(chunk()).ending;
  return ending == format::ChunkEnding::InCall || ending == format::ChunkEnding::AtCheck;
}

void Trace::fill(Batch& batch) const {
  index_.decodeAgain(batch.chunk, batch.decoded, {.acts = &batch.decoded.acts});
  const DecodedChunk& chunk = batch.decoded;
  Buffer<Item> items = std::move(batch.items);
  items.clear();
  std::uint32_t step = 0;
  std::uint32_t event = 0;
  const auto addUpTo = [&](std::uint32_t steps, std::uint32_t events) {
    for (; step < steps; ++step) {
      const Step& next = chunk.steps[step];
      while (event < next.event) addEvent(items, chunk.events[event++]);
      items.add({numbers_[next.site], next.site, step, Kind::Step, next.depth});
    }
    while (event < events) addEvent(items, chunk.events[event++]);
  };
  // A fork may have cut the chunk short.
  const Segment& last = index_.segments()[index_.timeline().segmentsOf(batch.chunk).back()];
  const Progress end{.step = last.firstStep + last.stepCount, .event = last.firstEvent + last.eventCount};
  for (const Act& act : batch.decoded.acts.list) {
    if (act.at.step > end.step || act.at.event > end.event) break;
    addUpTo(act.at.step, act.at.event);
    const std::uint32_t depth = act.at.depth;
    if (act.kind == Act::Kind::Set) {
      if (act.slot >= 0 && act.value != format::kPoison)
        items.add({act.value, 0, static_cast<std::uint32_t>(act.slot), Kind::Set, depth});
    } else if (act.kind == Act::Kind::Enter) {
      items.add({numbers_[act.function->entryCounter], act.function->entryCounter, step, Kind::Enter, depth});
    } else if (act.kind == Act::Kind::Leave) {
      if (act.slot != format::kNoSlot) items.add({act.value, 0, 0, Kind::Result, depth});
      items.add({UINT64_MAX, 0, 0, Kind::Leave, depth});
    } else if (act.kind == Act::Kind::CallOut) {
      for (std::uint32_t i = 0; i < act.call->arguments.size(); ++i)
        items.add({batch.decoded.acts.words[act.value + 1 + i], reinterpret_cast<std::uintptr_t>(act.call), i,
                   Kind::Argument, depth});
    }
  }
  addUpTo(end.step, end.event);
  batch.items = std::move(items);
}

}  // namespace reel::replay
