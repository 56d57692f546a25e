#include <algorithm>

#include "state_parts.h"
#include "trail/local.h"
#include "trail/trail.h"
#include "values/children.h"
#include "values/contents.h"
#include "values/printer.h"

namespace reel::replay {
namespace {

using Found = Walker::Found;

constexpr std::uint64_t kMostMembers = 16;

/// Whether the bytes that the object has are those that the write left, as far as both are known.
bool agrees(View& view, const Value& object, const Event& write) {
  const Range common =
      Range::at(*object.address, std::min(object.type->size, kMostComparedBytes)).within(write.range());
  if (common.isEmpty() || object.bitWidth != 0) return true;
  std::uint64_t at = common.begin;
  return std::ranges::all_of(
      view.bytesOf(object, common.begin - *object.address, common.size()), [&](const Byte& byte) {
        return write.byteAt(at++).value_or(byte.value) == byte.value || !hasValue(byte.mark.certainty);
      });
}

const char* noteFor(EventKind kind) {
  switch (kind) {
    case EventKind::Declare: return "declared here, and not written since";
    case EventKind::Allocate: return "allocated here, and not written since";
    case EventKind::Free: return "freed here";
    case EventKind::Release: return "its life ended here";
    case EventKind::Load: return "its initial value";
    default: return "";
  }
}

}  // namespace

void Trail::add(Node parent, Origin origin, std::function<void(Node)> explain) {
  const std::size_t depth = entries_.empty() ? 0 : entries_[parent].depth + 1;
  if (depth != 0 && (entries_.size() >= limits_.origins || depth > limits_.depth)) {
    at(parent).isCutOff = true;
    return;
  }
  if (depth != 0) ++entries_[parent].inputs;
  entries_.push_back({std::move(origin), parent, depth, std::move(explain)});
}

std::string Trail::textOf(const Value& value, Instant instant) {
  View view(engine_, instant);
  return show(view, value, kScalarsPerValue).text;
}

void Trail::addLead(Node parent, Role role, const Lead& lead) {
  const bool isRepeated =
      std::any_of(entries_.begin() + static_cast<std::ptrdiff_t>(std::min(parent + 1, entries_.size())), entries_.end(),
                  [&](const Entry& entry) { return entry.parent == parent && entry.origin.name == lead.name; });
  if (!isRepeated) add(parent, {.role = role, .name = lead.name}, [this, lead](Node node) { explain(node, lead); });
}

Origin Trail::finish() {
  for (Node node = 0; node < entries_.size(); ++node) {
    if (const auto explain = std::move(entries_[node].explain)) explain(node);
  }
  for (Node node = entries_.size() - 1; node > 0; --node) {
    std::vector<Origin>& siblings = at(entries_[node].parent).inputs;
    siblings.insert(siblings.begin(), std::move(at(node)));
  }
  return std::move(at(0));
}

Origin Trail::ofValue(const Lead& lead) {
  addLead(0, Role::Value, lead);
  return finish();
}

Origin Trail::ofLine(const ThreadStack::Item& frame) {
  const Found found = walker_.currentStepOf(frame.spot, frame.depth);
  add(0, {.location = frame.state.function->locationOf(frame.state.site)}, [this, found](Node node) {
    const SharedScene scene = Scene::of(engine_, walker_, found);
    if (!scene) return void(at(node).note = "its step began before the recording, or in a gap");
    place(node, *scene);
    addCause(node, *scene, true);
  });
  return finish();
}

void Trail::place(Node node, const Scene& scene) {
  at(node).moment = scene.moment;
  at(node).thread = scene.thread;
  at(node).location = scene.location();
  entries_[node].site = walker_.stepAt(scene.spot).site;
}

bool Trail::isNew(Node node, Spot write, const std::string& what) {
  if (seen_.emplace(write, what).second) return true;
  at(node).note = "followed elsewhere in this tree";
  return false;
}

bool Trail::isRepetition(Node node) {
  constexpr int kMostRounds = 3;
  int rounds = 1;
  for (Node above = node; above != 0; ++rounds) {
    above = entries_[above].parent;
    if (entries_[above].site != entries_[node].site || at(above).name != at(node).name ||
        at(above).value == at(node).value)
      break;
  }
  // A counter has no input but itself.
  if (rounds < (entries_[entries_[node].parent].inputs == 1 ? 2 : kMostRounds)) return false;
  at(node).note = "and so on";
  return true;
}

/// The condition that let the step run; or else the call that it is in.
void Trail::addCause(Node node, const Scene& scene, bool withCallers) {
  const Activation frame = scene.activation;
  const Spot spot = scene.spot;
  const std::int32_t guard = engine_.program->site(walker_.stepAt(spot).site).guard;
  const std::array sites{frame.function->firstSite + guard};
  const bool isGuarded = guard >= 0 && scene.root && scene.root->kind() != TermKind::Entry;
  Found found = isGuarded ? walker_.before(spot, frame, sites) : Found();
  const Role role = found.kind == Found::Kind::Step ? Role::Condition : Role::Caller;
  if (role == Role::Caller) found = withCallers ? walker_.latestAt(spot, frame.depth - 1) : Found();
  if (found.kind != Found::Kind::Step) return;
  add(node, {.role = role}, [=, this](Node cause) {
    const SharedScene earlier = Scene::of(engine_, walker_, found);
    if (!earlier) return;
    place(cause, *earlier);
    if (!isNew(cause, found.spot, "")) return;
    if (role == Role::Condition && earlier->root)
      gatherAll({cause, earlier, earlier->trace.end}, earlier->root->parts());
    if (withCallers) addCause(cause, *earlier, true);
  });
}

void Trail::explain(Node node, const Lead& lead) {
  at(node).value = textOf(lead.value, lead.instant);
  lead.value.address ? explainMemory(node, lead) : explainLocal(node, lead);
  if (lead.mayBeEarly)
    at(node).note += fmt::format("{}a call in the line above changes it, perhaps before the read",
                                 at(node).note.empty() ? "" : "; ");
}

/// Returns false unless it is a struct or an array.
bool Trail::explainMembers(Node node, const Lead& lead) {
  const Type& type = *lead.value.type;
  if (hasContents(type) || !(type.kind == TypeKind::Struct || (type.isArray() && !type.target->isText))) return false;
  View view(engine_, lead.instant);
  const std::uint64_t count = childCountOf(view, lead.value);
  for (std::uint64_t i = 0; i < std::min(count, kMostMembers); ++i) {
    Lead member = lead;
    NamedValue child = childOf(view, lead.value, i);
    const bool needsBrackets = lead.name.starts_with('*') || lead.name.starts_with('(');
    member.name = fmt::format(fmt::runtime(needsBrackets ? "({}){}{}" : "{}{}{}"), lead.name,
                              type.isArray() || child.name.empty() ? "" : ".", child.name);
    member.value = std::move(child.value);
    if (member.value.address || member.value.variable != nullptr) addLead(node, Role::Value, member);
  }
  at(node).isCutOff = at(node).isCutOff || count > kMostMembers;
  return count != 0;
}

void Trail::explainLocal(Node node, const Lead& lead) {
  if (explainMembers(node, lead)) return;
  View view(engine_, lead.instant);
  const Number now = view.numberOf(lead.value);
  if (now.mark.certainty == Certainty::Uninitialised) return void(at(node).note = "nothing has assigned it");
  const auto [found, set] = Local(walker_, lead.frame, lead.value).lastWrite(lead.spot);
  const SharedScene scene = Scene::of(engine_, walker_, found);
  if (!scene) return void(at(node).note = "it was assigned before the recording, or in a gap");
  const format::Function& function = *lead.frame.function->table;
  const format::Variable& variable = *lead.value.variable;
  const bool isExplained =
      set ? variable.storage != format::Storage::Slot || !hasValue(now.mark.certainty) ||
                view.numberOf(View::fromSlot(*lead.value.type, set->act.value)).integer == now.integer
          : &variable < function.variables.data() + function.parameterCount;
  if (!isExplained) return void(at(node).note = "no recorded step assigned it this value");
  place(node, *scene);
  if (!isNew(node, set ? set->spot : found.spot, fmt::format("{}+{}", variable.name, lead.value.offset))) return;
  if (set) return followWrite(node, scene, lead, set->instant);
  const bool isPiece = variable.storage == format::Storage::Fields;
  followArgument(node, *scene, lead, variable,
                 isPiece ? std::optional(Piece{lead.value.type, lead.value.offset, at(node).value}) : std::nullopt);
}

/// An object of C++ is recorded whole once it is made, and so after the writes of its constructor.
Access Trail::throughBirth(const Access& write, const RangeSet& bytes) {
  if (write.event().kind != EventKind::Born) return write;
  const Found owner = walker_.ownerOf(write.chunk, write.index);
  const auto earlier =
      owner.kind == Found::Kind::Step ? lastAccess(*engine_.index, bytes, kWrites, write.instant.tick) : std::nullopt;
  if (!earlier || earlier->event().depth <= write.event().depth ||
      earlier->instant.tick < engine_.index->instantAt(walker_.momentOf(owner.spot)).tick)
    return write;
  // A callee's own local may have been there, so all bytes must be the same.
  for (const Range range : bytes.ranges()) {
    for (Range rest = range.within(write.event().range()); !rest.isEmpty(); ++rest.begin) {
      if (rest.within(earlier->event().range()) != rest ||
          earlier->event().byteAt(rest.begin) != write.event().byteAt(rest.begin))
        return write;
    }
  }
  return throughBirth(*earlier, bytes);
}

void Trail::explainMemory(Node node, const Lead& lead) {
  const RangeSet bytes = bytesOfObject(engine_, lead.instant, lead.value);
  const auto change = lastChange(engine_, bytes, lead.instant.tick);
  View view(engine_, lead.instant);
  if (!change) {
    const bool isSure = view.bytesOf(lead.value, 0, 1)[0].mark.certainty == Certainty::Exact;
    at(node).note =
        engine_.index->timeline().startsLate() ? "it was written before the recording"
        : isSure && std::ranges::any_of(engine_.program->constants(),
                                        [&](const StaticRange& constants) { return bytes.overlaps(constants.range); })
            ? "a constant"
            : "no recorded code has written it";
    return;
  }
  const Access write = throughBirth(*change, bytes);
  const Event& event = write.event();
  const Range own = Range::at(*lead.value.address, lead.value.type->size);
  const bool isWhole =
      own.within(event.range()) == own && event.kind != EventKind::Born && event.kind != EventKind::Recapture;
  if (!isWhole && explainMembers(node, lead)) return;
  if (isWrite(event.kind) && !agrees(view, lead.value, event))
    return void(at(node).note = "code without records, or a racing thread, wrote this value");
  if (event.site == kNoSite)
    return void(at(node).note =
                    std::ranges::any_of(engine_.program->variables(),
                                        [&](const StaticRange& global) { return bytes.overlaps(global.range); })
                        ? "its initial value"
                        : "it was written outside all recorded functions");
  const SharedScene scene = Scene::of(engine_, walker_, walker_.ownerOf(write.chunk, write.index));
  if (!scene) {
    at(node).moment = engine_.index->momentAt(write.instant.tick);
    at(node).thread = engine_.index->segments()[write.instant.segment].thread;
    at(node).location = engine_.program->locationOf(event.site);
    at(node).note = "the recording lacks the start of that step";
    return;
  }
  place(node, *scene);
  at(node).note = noteFor(event.kind);
  if (event.kind == EventKind::Free) addCause(node, *scene, true);
  if (isWrite(event.kind) && isNew(node, {write.chunk, 0, write.index}, fmt::to_string(own.begin)))
    followWrite(node, scene, lead, write.instant);
}

Result<Origin> whyValue(const State& state, std::size_t frame, const NamedValue& object, TrailLimits limits) {
  if (const auto checked = checkIsObject(object.value); !checked) return failure(checked);
  State::Parts& parts = state.parts();
  Lead lead{object.name, object.value, parts.view.instant()};
  if (const ThreadStack::Item* item = parts.stack.frame(frame))
    lead.frame = {item->state.function, item->depth}, lead.spot = item->spot;
  return Trail(parts.view.engine(), limits).ofValue(lead);
}

Result<Origin> whyHere(const State& state, std::size_t frame, TrailLimits limits) {
  State::Parts& parts = state.parts();
  const ThreadStack::Item* item = parts.stack.frame(frame);
  if (item == nullptr)
    return noAnswer("thread {} is in no recorded function at @{}", state.thread(), state.moment().step);
  return Trail(parts.view.engine(), limits).ofLine(*item);
}

}  // namespace reel::replay
