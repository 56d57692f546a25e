// A function of C++ was passed a pointer into the part of the stack where its caller has objects with no record of
// their birth. If it leads to no variable, nothing there but the variables is known any more.
#include <algorithm>
#include <cerrno>
#include <ranges>

#include "decode/machine.h"

namespace reel::replay {

using format::Storage;

namespace {

/// Where the type differs between instantiations, only the first byte is sure to be the object's.
Range objectOf(const Function& function, const format::Variable& variable, const std::uint64_t* slots) {
  const bool isThis = variable.storage == Storage::Slot && variable.name == "this";
  if (!isThis && variable.storage != Storage::Object && variable.storage != Storage::Reference) return {};
  const std::uint64_t address = slots[variable.place];
  if (!isKnown(address)) return {};
  if (variable.storage == Storage::Object) return Range::at(address, slots[variable.place + 1]);
  const auto& types = function.module->table->types;
  const format::Type& type = types[isThis ? types[variable.type].target : variable.type];
  return Range::at(address, variable.typeSlot == format::kNoSlot ? type.size : 1);
}

}  // namespace

void Machine::readExposure() {
  constexpr int kMostInlinedFrames = 32;
  const auto record = take<format::ExposedRecord>();
  const Range region{record.begin, record.end};
  std::vector<Range> known;
  for (const Frame& frame : frames_ | std::views::reverse | std::views::take(kMostInlinedFrames)) {
    const format::Function& table = *frame.function->table;
    const bool keepsScope = table.isTagged() && frame.function->hasObjects;
    for (std::int32_t next = keepsScope ? frame.scope : table.sites[frame.site].scope; next != format::kNoVariable;
         next = table.variables[next].outer) {
      const Range object = objectOf(*frame.function, table.variables[next], &slots_[frame.base]).within(region);
      if (object.isEmpty()) continue;
      if (record.pointer >= object.begin && record.pointer < object.end) return;
      known.push_back(object);
    }
  }
  known.append_range(program_.threadLocalsOf(chunk_.thread));
  known.push_back(Range::at(errno_, sizeof errno));
  // The arguments that have been shown so far.
  const std::uint32_t entered = !out_.entries.empty() ? out_.entries.back().event : out_.events.size();
  for (const Event& event : std::span(out_.events.begin() + entered, out_.events.end())) {
    if (event.kind == EventKind::Forget) return;
    if (event.kind == EventKind::Born) known.push_back(event.range());
  }
  std::uint64_t from = region.begin;
  const auto forgetUpTo = [&](std::uint64_t end) {
    if (from < std::min(end, region.end)) emit(EventKind::Forget, from, std::min(end, region.end) - from);
  };
  for (const RangeSet kept(std::move(known)); const Range object : kept.ranges()) {
    forgetUpTo(object.begin);
    from = std::max(from, object.end);
  }
  forgetUpTo(region.end);
}

}  // namespace reel::replay
