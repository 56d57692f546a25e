#include "diff/taint.h"

#include <algorithm>
#include <cctype>
#include <ranges>
#include <set>

#include "trail/terms.h"

namespace reel::replay {
namespace {

using format::Storage;

bool asksTimeOrIdentity(Term term) {
  static const std::set<std::string_view> kNames{
      "time",   "times",   "clock", "clock_gettime", "gettimeofday", "timespec_get", "getrusage",           "getpid",
      "gettid", "getppid", "fork",  "pthread_self",  "__rdtsc",      "__rdtscp",     "__builtin_ia32_rdtsc"};
  if (term.kind() != TermKind::Library && term.kind() != TermKind::Call) return false;
  const std::string_view name = term.text();
  return kNames.contains(name.substr(name.starts_with("std::") ? name.rfind(':') + 1 : 0)) ||
         (name.starts_with("std::") && (name.ends_with("clock::now") || name.ends_with("::get_id")));
}

const format::Type& typeOf(const Function& function, format::TypeIndex index) {
  const auto& types = function.module->table->types;
  return types[index].kind == format::TypeKind::Alias ? typeOf(function, types[index].target) : types[index];
}

std::size_t addressesIn(const Function& function, Term term) {
  if (term.kind() == TermKind::Address) return 1;
  if (term.variable() != nullptr)
    return typeOf(function, term.variable()->type).kind == format::TypeKind::Pointer ? 1 : 0;
  if (term.kind() != TermKind::Computed) return 0;
  return std::ranges::fold_left(term.parts(), std::size_t{0},
                                [&](std::size_t sum, Term part) { return sum + addressesIn(function, part); });
}

/// As a hash of a pointer does. The distance between two pointers is the same in each run.
bool makesNumberOfAddress(const Function& function, Term term) {
  const bool isResult = term.kind() == TermKind::Result && term.parts().size() == 1;
  if (!isResult && (!term.assigns() || term.parts().front().variable() == nullptr)) return false;
  const format::TypeIndex type = isResult ? function.table->resultType : term.parts().front().variable()->type;
  return typeOf(function, type).kind == format::TypeKind::Integer && addressesIn(function, term.parts().back()) == 1;
}

}  // namespace

Taint::Inputs Taint::inputsOf(std::uint32_t site) const {
  const Function& function = program_.functionOfSite(site);
  const auto root = Term::ofSite(function, site - function.firstSite);
  if (!root) return {};
  Inputs inputs;
  std::set<std::string_view> names;
  std::vector<Term> targets;
  bool callsLibrary = false;
  for (const Term term : root->all()) {
    inputs.varies = inputs.varies || asksTimeOrIdentity(term) || makesNumberOfAddress(function, term);
    callsLibrary = callsLibrary || term.kind() == TermKind::Library || term.kind() == TermKind::Element;
    if (term.kind() == TermKind::Assignment && term.assigns()) targets.push_back(term.parts().front());
    if (term.variable() != nullptr && !std::ranges::contains(targets, term)) names.insert(term.variable()->name);
    if (term.kind() != TermKind::Object) continue;
    names.insert("this");
    const auto isInName = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    for (const auto word :
         term.text() | std::views::chunk_by([&](char a, char b) { return isInName(a) && isInName(b); }))
      names.emplace(word);
  }
  const auto& variables = function.table->variables;
  for (std::int32_t next = program_.site(site).scope; next != format::kNoVariable; next = variables[next].outer) {
    const format::Variable& variable = variables[next];
    if (variable.storage == Storage::Global || names.erase(variable.name) == 0) continue;
    for (std::size_t i = 0; i < std::max<std::size_t>(variable.fieldOffsets.size(), 1); ++i)
      inputs.slots.push_back(variable.place + i);
    constexpr std::uint64_t kMostBytes = 256;
    constexpr std::uint64_t kUsualBufferBytes = 16;
    const format::Type& type = typeOf(function, variable.type);
    const bool isPointer = variable.storage == Storage::Slot && type.kind == format::TypeKind::Pointer;
    const format::Type& object = isPointer ? typeOf(function, type.target) : type;
    const bool isBuffer = isPointer && object.size <= 1;
    if (callsLibrary && (isPointer || variable.storage == Storage::Object || variable.storage == Storage::Reference))
      inputs.objects.emplace_back(variable.place, isBuffer ? kUsualBufferBytes : std::min(object.size, kMostBytes));
  }
  return inputs;
}

bool Taint::explains(std::uint32_t depth) {
  Frame& frame = frameAt(depth);
  if (frame.isTainted) return true;
  if (frame.site == kNoStep) return depth > 1 && frames_[depth - 1].site != kNoStep && explains(depth - 1);
  std::optional<Inputs>& known = steps_[frame.site];
  const Inputs& inputs = known ? *known : known.emplace(inputsOf(frame.site));
  const auto slotAt = [&](std::uint32_t slot) { return slot < frame.slots.size() ? frame.slots[slot] : Slot(); };
  return frame.isTainted =
             inputs.varies ||
             std::ranges::any_of(inputs.slots, [&](std::uint32_t slot) { return slotAt(slot).isTainted; }) ||
             std::ranges::any_of(inputs.objects, [&](const auto& object) {
               return has(Range::at(slotAt(object.first).value, object.second));
             });
}

void Taint::spoilSlot(std::uint32_t depth, std::uint32_t slot) {
  const std::vector<Slot>& slots = frameAt(depth).slots;
  set(depth, slot, slot < slots.size() ? slots[slot].value : 0, true);
}

void Taint::spoil(Range bytes) {
  while (!bytes.isEmpty()) {
    auto& page = pages_[bytes.begin / kPageBytes];
    do page.set(bytes.begin++ % kPageBytes);
    while (!bytes.isEmpty() && bytes.begin % kPageBytes != 0);
  }
}

bool Taint::has(Range bytes) const {
  while (!bytes.isEmpty() && !pages_.empty()) {
    const Range part = Range::at(bytes.begin, kPageBytes - bytes.begin % kPageBytes).within(bytes);
    if (const auto page = pages_.find(part.begin / kPageBytes); page != pages_.end()) {
      for (std::uint64_t address = part.begin; address < part.end; ++address) {
        if (page->second[address % kPageBytes]) return true;
      }
    }
    bytes.begin = part.end;
  }
  return false;
}

}  // namespace reel::replay
