#include "reel/replay/call_story.h"

#include <algorithm>

#include "state_parts.h"
#include "trail/scene.h"
#include "values/expression.h"
#include "values/printer.h"

namespace reel::replay {
namespace {

using Found = Walker::Found;

constexpr std::size_t kMostLinesWithValues = 16;
constexpr std::size_t kMostValuesPerLine = 4;
constexpr std::size_t kScalarsPerValue = 6;

std::size_t patienceFor(Effort effort) { return effort == Effort::Near ? 3 : SIZE_MAX; }

template <class Wanted>
std::vector<std::uint32_t> stepsWhere(const Function& function, Wanted wanted) {
  std::vector<std::uint32_t> sites;
  for (std::uint32_t number = function.firstSite; const format::Site& site : function.table->sites) {
    if (site.kind <= format::SiteKind::LineStep && wanted(site, number)) sites.push_back(number);
    ++number;
  }
  return sites;
}

std::vector<std::string> targetsIn(const Function& function, std::span<const std::uint32_t> sites) {
  constexpr std::size_t kMostTargets = 8;
  std::vector<std::string> names;
  for (const std::uint32_t site : sites) {
    const auto root = Term::ofSite(function, site - function.firstSite);
    for (const Term term : root ? root->all() : std::vector<Term>()) {
      const std::string name = term.assigns() ? term.parts()[0].name() : "";
      if (!name.empty() && names.size() < kMostTargets && std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

void addValues(Engine& engine, const Scene& scene, bool isOver, LineStory& story) {
  const auto add = [&](const std::string& name, const Value& value, Instant instant) {
    if (name.empty() || name == "this" || story.values.size() == kMostValuesPerLine ||
        std::ranges::count(story.values, name, [](const auto& entry) { return entry.first; }) != 0)
      return;
    View view(engine, instant);
    story.values.emplace_back(name, show(view, value, kScalarsPerValue));
  };
  const std::vector<Term> terms = scene.root ? scene.root->all() : std::vector<Term>();
  std::vector<Term> targets;
  for (const Term term : terms) {
    if (term.assigns() && (isOver || term.kind() == TermKind::Assignment)) targets.push_back(term.parts()[0]);
  }
  for (const Term target : isOver ? targets : std::vector<Term>()) {
    if (const auto value = scene.assigned(target)) add(target.name(), *value, scene.trace.end);
  }
  for (const Term term : story.values.empty() ? terms : std::vector<Term>()) {
    if ((term.kind() != TermKind::Variable && term.kind() != TermKind::Object) ||
        std::ranges::count(targets, term) != 0)
      continue;
    if (const auto lead = scene.read(term, isOver ? scene.trace.end : scene.start))
      add(lead->name, lead->value, lead->instant);
  }
}

}  // namespace

Attempt<std::map<std::uint32_t, LineStory>> storyOfCall(const State& state, std::size_t frame, Effort effort) {
  Engine& engine = state.parts().view.engine();
  const ThreadStack::Item* item = state.parts().stack.frame(frame);
  Walker walker(engine, patienceFor(effort));
  const Found current = item != nullptr ? walker.currentStepOf(item->spot, item->depth) : Found();
  if (current.kind != Found::Kind::Step) return {};
  const Activation activation{item->state.function, item->depth};
  const format::Site& here = engine.program->site(walker.stepAt(current.spot).site);
  const auto all =
      stepsWhere(*activation.function, [&](const format::Site& site, std::uint32_t) { return site.file == here.file; });
  std::map<std::uint32_t, LineStory> lines{{here.line, {}}};
  if (const auto scene = Scene::of(engine, walker, current)) addValues(engine, *scene, false, lines[here.line]);

  Found found = current;
  std::size_t linesWithValues = 0;
  for (std::vector<std::uint32_t> unseen = all;
       (found = walker.before(found.spot, activation, unseen)).kind == Found::Kind::Step;) {
    const std::uint32_t site = walker.stepAt(found.spot).site;
    std::erase(unseen, site);
    const std::uint32_t line = engine.program->site(site).line;
    const bool isLatest = !lines.contains(line);
    if (isLatest || engine.program->site(site).kind == format::SiteKind::LineStep)
      lines[line].before = walker.momentOf(found.spot);
    const auto scene =
        isLatest && linesWithValues++ < kMostLinesWithValues ? Scene::of(engine, walker, found) : nullptr;
    if (scene) addValues(engine, *scene, true, lines[line]);
  }
  std::optional<Spot> next = current.spot;
  for (std::vector<std::uint32_t> unseen = all; (next = walker.after(*next, activation, unseen));) {
    const std::uint32_t site = walker.stepAt(*next).site;
    std::erase(unseen, site);
    std::optional<Moment>& after = lines[engine.program->site(site).line].after;
    if (!after) after = walker.momentOf(*next);
  }
  if (!lines[here.line].before) lines[here.line].before = walker.momentOf(current.spot);
  if (found.kind == Found::Kind::Entry && !walker.hasGivenUp()) {
    for (const std::uint32_t site : all) lines.try_emplace(engine.program->site(site).line);
  }
  return {std::move(lines), !walker.hasGivenUp()};
}

bool Loop::findShape(const Function& function) {
  for (std::uint32_t number = 0; number < function.table->sites.size(); ++number) {
    const auto root = Term::ofSite(function, number);
    if (!root || root->kind() != TermKind::Condition || root->value() == 0) continue;
    const format::Site& test = function.table->sites[number];
    const bool isFirst = root->value() >= test.line;
    auto own = stepsWhere(function, [&](const format::Site& site, std::uint32_t other) {
      return site.file == test.file &&
             (isFirst ? other >= function.firstSite + number && site.line >= test.line && site.line <= root->value()
                      : other <= function.firstSite + number && site.line >= root->value());
    });
    if (!std::ranges::binary_search(own, site_) || (!sites_.empty() && own.size() >= sites_.size())) continue;
    sites_ = std::move(own);
    head_ = sites_.front();
    testsFirst_ = isFirst;
    location_ = function.locationOf(number);
  }
  return !sites_.empty();
}

/// Returns false if the walker gives up.
bool Loop::findRounds(Walker& walker, const Function& function, Spot current) {
  constexpr std::size_t kFewestChunksKept = 16;
  constexpr std::size_t kMostLoopsKept = 16;
  for (const auto& known : engine_->longLoops) {
    const Part& first = known->parts_.front();
    const Part& last = known->parts_.back();
    if (known->head_ != head_ || known->depth_ != depth_ || current < Spot{first.chunk, first.firstStep} ||
        current >= Spot{last.chunk, last.endStep})
      continue;
    parts_ = known->parts_;
    count_ = known->count_;
    return true;
  }
  Index& index = *engine_->index;
  const Activation activation{&function, depth_};
  const auto outside = stepsWhere(
      function, [&](const format::Site&, std::uint32_t site) { return !std::ranges::binary_search(sites_, site); });
  const Found start = walker.before(current, activation, outside);
  const auto [end, isLeft] = walker.endOf(current, activation, outside);
  if (walker.hasGivenUp()) return false;

  Spot first = start.spot;
  if (start.kind == Found::Kind::Lost) {
    for (first = {current.chunk, 0};
         index.continues(first.chunk) && index.summaries()[first.chunk].shallowestFrame >= depth_;)
      --first.chunk;
  }
  // The counts of a chunk will do, unless another call of the function may be in it.
  bool isReentered = false;
  for (std::uint32_t chunk = first.chunk; chunk <= end.chunk; ++chunk) {
    const ChunkSummary& summary = index.summaries()[chunk];
    Part part{chunk, chunk == first.chunk ? first.step : 0, chunk == end.chunk ? end.step : summary.stepCount,
              summary.shallowestDepth <= depth_ ? summary.counts.countAt(head_) : 0};
    const bool isEdge = chunk == first.chunk || chunk == end.chunk;
    const auto isInner = [&](const Entry& entry) {
      return entry.counter == function.entryCounter && entry.depth > depth_;
    };
    isReentered = isReentered || (summary.counts.countAt(function.entryCounter) != 0 &&
                                  (!isEdge || std::ranges::any_of(index.decoded(chunk)->entries, isInner)));
    if (part.count != 0 && (isEdge || isReentered)) {
      if (!isEdge && !walker.mayEnter(chunk, current.chunk)) return false;
      part.count = stepsIn(part).size();
    }
    count_ += part.count;
    parts_.push_back(part);
  }
  // The test that ends it begins no round.
  const Found last = walker.latestAt(end, depth_);
  if (testsFirst_ && isLeft && count_ != 0 && last.kind == Found::Kind::Step && walker.stepAt(last.spot).site == head_)
    --count_;
  if (parts_.size() < kFewestChunksKept) return true;
  if (engine_->longLoops.size() == kMostLoopsKept) engine_->longLoops.erase(engine_->longLoops.begin());
  engine_->longLoops.push_back(std::make_shared<Loop>(*this));
  return true;
}

Attempt<std::optional<Loop>> Loop::at(const State& state, std::size_t frame, Effort effort) {
  Engine& engine = state.parts().view.engine();
  const ThreadStack::Item* item = state.parts().stack.frame(frame);
  Walker walker(engine, patienceFor(effort));
  const Found current = item != nullptr ? walker.currentStepOf(item->spot, item->depth) : Found();
  if (current.kind != Found::Kind::Step) return {};
  const Function& function = *item->state.function;
  Loop loop;
  loop.engine_ = &engine;
  loop.site_ = walker.stepAt(current.spot).site;
  loop.depth_ = item->depth;
  if (!loop.findShape(function)) return {};
  if (!loop.findRounds(walker, function, current.spot)) return {.isWhole = false};
  if (loop.count_ == 0) return {};
  for (const Part& part : loop.parts_) {
    if (part.chunk < current.spot.chunk) loop.current_ += part.count;
    if (part.chunk == current.spot.chunk)
      loop.current_ += loop.stepsIn({part.chunk, part.firstStep, current.spot.step + 1}).size();
  }
  loop.current_ = std::clamp<std::uint64_t>(loop.current_, 1, loop.count_) - 1;
  loop.variables_ = targetsIn(function, loop.sites_);
  ThreadStack stack(engine, loop.rounds(loop.current_, 1).at(0), state.thread());
  const Names names(engine, stack.frame(0) != nullptr ? &stack.frame(0)->state : nullptr, state.thread());
  std::erase_if(loop.variables_, [&](const std::string& name) { return !evaluate(state.parts().view, names, name); });
  return {std::move(loop)};
}

std::vector<std::uint32_t> Loop::stepsIn(const Part& part) const {
  const auto chunk = engine_->index->decoded(part.chunk);
  std::vector<std::uint32_t> steps;
  for (std::uint32_t step = part.firstStep; step < part.endStep; ++step) {
    if (chunk->steps[step].site == head_ && chunk->steps[step].depth == depth_) steps.push_back(step);
  }
  return steps;
}

std::vector<Moment> Loop::rounds(std::uint64_t first, std::uint64_t most) const {
  most = std::min(most, count_ - std::min(first, count_));
  std::vector<Moment> moments;
  Walker walker(*engine_);
  for (const Part& part : parts_) {
    const auto steps = first < part.count && moments.size() < most ? stepsIn(part) : std::vector<std::uint32_t>();
    for (std::uint64_t i = first; i < steps.size() && moments.size() < most; ++i) {
      const Spot head{part.chunk, steps[i]};
      const auto body =
          testsFirst_ ? walker.after(head, {&engine_->program->functionOfSite(head_), depth_}, sites_) : std::nullopt;
      moments.push_back(walker.momentOf(body && walker.stepAt(*body).site != head_ ? *body : head));
    }
    first -= std::min(first, part.count);
  }
  return moments;
}

Moment Loop::sameLineIn(std::uint64_t round) const {
  const Moment start = rounds(std::min(round, count_ - 1), 1).at(0);
  Walker walker(*engine_);
  const auto [low, high] = std::minmax(head_, site_);
  const std::array sites{low, high};
  const bool isThere = site_ == head_ || site_ == walker.stepAt(walker.spotOf(start)).site;
  const auto next = !isThere
                        ? walker.after(walker.spotOf(start), {&engine_->program->functionOfSite(head_), depth_}, sites)
                        : std::nullopt;
  return next && walker.stepAt(*next).site == site_ ? walker.momentOf(*next) : start;
}

}  // namespace reel::replay
