#include "trail/local.h"

#include <algorithm>

#include "trail/terms.h"
#include "values/names.h"

namespace reel::replay {
namespace {

/// How often the step names the variable, and how often as the target of a term of that kind.
std::pair<int, int> usesOf(const Function& function, std::uint32_t site, const format::Variable* variable,
                           bool countsUpdates) {
  std::pair<int, int> uses;
  const auto root = Term::ofSite(function, site);
  for (const Term term : root ? root->all() : std::vector<Term>()) {
    const std::string_view text = term.kind() == TermKind::Object ? term.text() : "";
    const std::size_t start = std::min(text.find_first_not_of("*( "), text.size());
    uses.first += term.variable() == variable ||
                  text.substr(start, text.find_first_of(" .-+[)", start) - start) == variable->name;
    uses.second += term.assigns() && (countsUpdates || term.kind() == TermKind::Assignment) &&
                   term.parts()[0].variable() == variable;
  }
  return uses;
}

}  // namespace

Local::Local(Walker& walker, Activation frame, const Value& value)
    : walker_(walker), frame_(frame), value_(value), slots_(Range::at(value.variable->place, 1)) {
  if (const auto& offsets = value.variable->fieldOffsets; !offsets.empty()) {
    const auto first = std::ranges::upper_bound(offsets, value.offset) - offsets.begin();
    const auto end = std::ranges::lower_bound(offsets, value.offset + value.type->size) - offsets.begin();
    slots_ = {slots_.begin + std::max<std::ptrdiff_t>(first, 1) - 1, slots_.begin + end};
  }
  findWriters();
}

bool Local::overlaps(const Value& other) const {
  return other.variable == value_.variable &&
         !Range::at(other.offset, other.type->size).within(Range::at(value_.offset, value_.type->size)).isEmpty();
}

/// Variables whose scopes do not overlap share slots.
bool Local::isItsOwn(std::uint32_t site) const {
  const format::Function& table = *frame_.function->table;
  std::int32_t next = table.sites[site].scope;
  while (next != format::kNoVariable && &table.variables[next] != value_.variable) next = table.variables[next].outer;
  return next != format::kNoVariable || usesOf(*frame_.function, site, value_.variable, true).second != 0;
}

void Local::findWriters() {
  const Function& function = *frame_.function;
  for (std::uint32_t site = 0; site < function.table->sites.size(); ++site) {
    if (usesOf(function, site, value_.variable, true).second != 0) writers_.push_back(function.firstSite + site);
  }
  // In C the instructions tell of fields too, and of what follows a statement expression.
  std::optional<std::uint32_t> site;
  for (const format::Instruction& in : function.table->code) {
    if (in.op == format::Op::Step) site = in.imm;
    if (site && setsSlot(in.op) && isSetBy({.slot = in.to}) && in.op != format::Op::Poison)
      writers_.push_back(function.firstSite + *site);
  }
  std::ranges::sort(writers_);
  writers_.erase(std::ranges::unique(writers_).begin(), writers_.end());
  // The steps of a statement expression in its initialiser are outside its scope, and make its first write.
  const auto isForeign = [&](std::uint32_t number) {
    const format::Site& own = function.table->sites[number - function.firstSite];
    return !isItsOwn(number - function.firstSite) && std::ranges::none_of(writers_, [&](std::uint32_t other) {
      const format::Site& declaration = function.table->sites[other - function.firstSite];
      return other < number && declaration.line == own.line && declaration.scope == value_.variable->outer &&
             isItsOwn(other - function.firstSite) && own.scope > declaration.scope;
    });
  };
  std::vector<std::uint32_t> kept;
  std::ranges::remove_copy_if(writers_, std::back_inserter(kept), isForeign);
  writers_ = std::move(kept);
}

bool Local::isSetBy(const Act& act) const {
  return act.slot >= 0 && !slots_.within(Range::at(act.slot, 1)).isEmpty() && act.value != format::kPoison;
}

std::pair<Walker::Found, std::optional<Deed>> Local::lastWrite(Spot from) const {
  for (Spot next = from;;) {
    const Walker::Found found = walker_.before(next, frame_, writers_);
    if (found.kind != Walker::Found::Kind::Step) return {found, std::nullopt};
    const std::vector<Deed> sets = walker_.trace(found.spot, false).sets;
    for (auto set = sets.rbegin(); set != sets.rend(); ++set) {
      if (isSetBy(set->act) && set->spot < from) return {found, *set};
    }
    next = found.spot;
  }
}

void Local::forEachWrite(Spot first, const std::function<bool(const Write&)>& visit) const {
  for (std::optional<Spot> step = first; step; step = walker_.after(*step, frame_, writers_)) {
    if (*step == first && !std::ranges::binary_search(writers_, walker_.stepAt(first).site)) continue;
    for (const Deed& set : walker_.trace(*step, false).sets) {
      if (isSetBy(set.act) && !visit({*step, set})) return;
    }
  }
}

std::vector<std::uint32_t> Local::readers() const {
  std::vector<std::uint32_t> sites;
  for (std::uint32_t site = 0; site < frame_.function->table->sites.size(); ++site) {
    const auto [all, asTarget] = usesOf(*frame_.function, site, value_.variable, false);
    if (all > asTarget && isItsOwn(site)) sites.push_back(frame_.function->firstSite + site);
  }
  return sites;
}

Value Local::valueIn(Engine& engine, const FrameState& frame) const {
  const Value whole = Names(engine, &frame, 0).local(*value_.variable);
  return View::partOf(whole, *value_.type, 8 * std::uint64_t{value_.offset} + value_.bitOffset, value_.bitWidth);
}

}  // namespace reel::replay
