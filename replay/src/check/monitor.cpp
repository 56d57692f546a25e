#include "check/monitor.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace reel::replay {
namespace {

constexpr std::uint64_t kNever = UINT64_MAX;
constexpr std::uint64_t kOwnTime = kNever - 1;

void note(std::vector<Monitor::Place>& latest, Monitor::Atoms atoms, Monitor::Place place) {
  for (; atoms != 0; atoms &= atoms - 1) latest[std::countr_zero(atoms)] = place;
}

}  // namespace

Monitor::Monitor(const Rule& rule)
    : rule_(rule), holds_(rule.formulas.size()), unseen_{.latest = std::vector<Place>(rule.atoms.size())} {
  for (const Formula& formula : rule.formulas) {
    if (formula.kind >= Formula::Kind::Previously) limits_.push_back(formula.withinNs);
  }
  join(unseen_, *groups_.try_emplace(State(limits_.size(), kNever)).first);
}

void Monitor::keepOwnTimes(Slice& slice, State& state, std::uint64_t timeNs) {
  for (std::size_t i = 0; i < state.size(); ++i) {
    if (limits_[i] == UINT64_MAX || state[i] != timeNs) continue;
    state[i] = kOwnTime;
    slice.ownTimes.resize(state.size(), kNever);
    if (std::exchange(slice.ownTimes[i], timeNs) == kNever) deadlines_.push({timeNs + limits_[i], &slice, i});
  }
}

void Monitor::expire(std::uint64_t timeNs) {
  while (!deadlines_.empty() && deadlines_.top().timeNs < timeNs) {
    const auto [deadline, slice, i] = deadlines_.top();
    deadlines_.pop();
    if (slice->ownTimes[i] + limits_[i] >= timeNs) {
      deadlines_.push({slice->ownTimes[i] + limits_[i], slice, i});
      continue;
    }
    slice->ownTimes[i] = kNever;
    State state = leave(*slice);
    if (state[i] == kOwnTime) state[i] = kNever;
    join(*slice, *groups_.try_emplace(std::move(state)).first);
  }
}

bool Monitor::step(State& state, Atoms atoms, std::uint64_t timeNs) {
  auto memory = state.begin();
  for (const auto& [formula, holds] : std::views::zip(rule_.formulas, holds_)) {
    switch (formula.kind) {
      case Formula::Kind::True: holds = true; break;
      case Formula::Kind::Atom: holds = (atoms >> formula.left & 1) != 0; break;
      case Formula::Kind::Not: holds = !holds_[formula.left]; break;
      case Formula::Kind::And: holds = holds_[formula.left] && holds_[formula.right]; break;
      case Formula::Kind::Previously:
        holds = std::exchange(*memory++, holds_[formula.left] ? 0 : kNever) != kNever;
        break;
      case Formula::Kind::Since:
        if (holds_[formula.right]) {
          *memory = formula.withinNs != UINT64_MAX ? timeNs : 0;
        } else if (!holds_[formula.left] || (*memory != kOwnTime && timeNs - *memory > formula.withinNs)) {
          *memory = kNever;
        }
        holds = *memory++ != kNever;
    }
  }
  return holds_.back();
}

void Monitor::join(Slice& slice, Groups::value_type& group) {
  slice.group = &group;
  slice.position = group.second.size();
  group.second.push_back(&slice);
}

Monitor::State Monitor::leave(Slice& slice) {
  auto& [state, members] = *slice.group;
  if (members.size() == 1) return std::move(groups_.extract(state).key());
  members[slice.position] = members.back();
  members.back()->position = slice.position;
  members.pop_back();
  return state;
}

void Monitor::breach(const Slice& slice, Atoms atoms, const Report& report) const {
  if (&slice == &unseen_ && !rule_.variables.empty()) return;
  std::vector<Place> latest = slice.latest;
  for (const auto& [own, common] : std::views::zip(latest, unseen_.latest)) own = common.number != 0 ? common : own;
  report({slice.value, atoms, latest});
}

void Monitor::stepAll(const Event& event, const Report& report) {
  Groups next;
  while (!groups_.empty()) {
    auto group = groups_.extract(groups_.begin());
    if (!step(group.key(), event.forAll | event.expressions, event.timeNs)) {
      for (const Slice* slice : group.mapped()) breach(*slice, event.forAll, report);
    }
    auto [same, isNew, left] = next.insert(std::move(group));
    if (isNew) continue;
    if (left.mapped().size() > same->second.size()) {  // the larger group stays where its members know it
      auto smaller = next.extract(same);
      same = next.insert(std::exchange(left, std::move(smaller))).position;
    }
    for (Slice* slice : left.mapped()) join(*slice, *same);
  }
  groups_.swap(next);
}

void Monitor::take(const Event& event, const Report& report) {
  expire(event.timeNs);
  std::vector<std::pair<Slice*, State>> named;
  for (const auto& [value, atoms] : event.byValue) {
    const auto [entry, isNew] = slices_.try_emplace(value);
    Slice& slice = entry->second;
    if (isNew) slice = {.value = entry->first, .latest = std::vector<Place>(rule_.atoms.size())};
    State& state = named.emplace_back(&slice, isNew ? unseen_.group->first : leave(slice)).second;
    if (!step(state, atoms | event.forAll | event.expressions, event.timeNs))
      breach(slice, atoms | event.forAll, report);
    note(slice.latest, atoms, event.place);
    keepOwnTimes(slice, state, event.timeNs);
  }
  if (event.forAll != 0) stepAll(event, report);
  note(unseen_.latest, event.forAll, event.place);
  for (auto& [slice, state] : named) join(*slice, *groups_.try_emplace(std::move(state)).first);
}

}  // namespace reel::replay
