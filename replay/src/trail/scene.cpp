#include "trail/scene.h"

#include <algorithm>

#include "trail/accesses.h"
#include "values/expression.h"
#include "values/operators.h"

namespace reel::replay {
namespace {

std::string_view lastNameIn(std::string_view qualified) {
  const std::size_t colons = qualified.rfind("::");
  return colons != std::string_view::npos ? qualified.substr(colons + 2) : qualified;
}

bool holds(const format::Variable& variable, format::Slot slot) {
  const std::size_t count =
      variable.storage == format::Storage::Object ? 2 : std::max<std::size_t>(variable.fieldOffsets.size(), 1);
  return variable.storage != format::Storage::Global && (slot == variable.typeSlot || slot - variable.place < count);
}

}  // namespace

std::shared_ptr<Scene> Scene::of(Engine& engine, Walker& walker, Walker::Found found) {
  if (found.kind == Walker::Found::Kind::Lost) return nullptr;
  std::shared_ptr<Scene> scene(new Scene(engine));
  scene->moment = walker.momentOf(found.spot);
  if (scene->moment.step >= engine.index->timeline().stepCount()) return nullptr;
  scene->thread = engine.index->entryOf(found.spot.chunk).thread;
  ThreadStack stack(engine, scene->moment, scene->thread);
  const ThreadStack::Item* top = stack.frame(0);
  if (top == nullptr) return nullptr;
  scene->frame_ = top->state;
  scene->activation = {top->state.function, top->depth};
  scene->spot = top->spot;
  scene->trace.end = scene->start = engine.index->instantAt(scene->moment);
  const bool isEntry = found.kind == Walker::Found::Kind::Entry;
  scene->root = isEntry ? Term::entryOf(*top->state.function) : Term::ofSite(*top->state.function, top->state.site);
  if (!isEntry) scene->trace = walker.trace(scene->spot);
  return scene;
}

Location Scene::location() const {
  const Function& function = *frame_.function;
  if (!root || root->kind() != TermKind::Entry) return function.locationOf(frame_.site);
  return {function.module->sources[function.table->file], function.table->line, function.table->name};
}

std::optional<Value> Scene::valueOf(Term term, const FrameState& frame, Instant instant) const {
  const Names names(engine_, &frame, thread);
  if (term.variable() != nullptr) return names.local(*term.variable());
  View view(engine_, instant);
  const auto value = term.text().empty() ? noAnswer("") : evaluate(view, names, term.text());
  return value ? std::optional(*value) : std::nullopt;
}

bool Scene::isAssignedBefore(Term term, const format::Variable& variable) const {
  return root && std::ranges::any_of(root->all(), [&](Term other) {
           return other.kind() == TermKind::Assignment && other.assigns() && other.endsBefore(term) &&
                  other.parts()[0].variable() == &variable;
         });
}

std::optional<Lead> Scene::read(Term term, Instant until) const {
  Lead lead{.name = term.name(), .instant = start, .frame = activation, .spot = spot};
  // As in `int a = f(), b = a;`.
  FrameState frame = frame_;
  const auto& variables = frame.function->table->variables;
  for (const Deed& set : trace.sets) {
    for (const format::Variable& variable : variables) {
      if (!holds(variable, set.act.slot) || set.instant.tick > until.tick || !isAssignedBefore(term, variable))
        continue;
      frame.slots[set.act.slot] = set.act.value;
      if (&variable != term.variable()) continue;
      lead.spot = set.spot;
      ++lead.spot.act;
    }
  }
  if (term.variable() != nullptr && isAssignedBefore(term, *term.variable())) lead.instant = until;
  const auto value = valueOf(term, frame, lead.instant);
  if (!value || (!value->address && value->variable == nullptr)) return std::nullopt;
  lead.value = *value;
  if (!value->address) return lead;
  const RangeSet bytes({Range::at(*value->address, value->type->size)});
  const auto own = std::ranges::find_if(trace.reads, [&](const StepTrace::Read& read) {
    return read.instant.tick < until.tick && bytes.overlaps(read.range);
  });
  if (own != trace.reads.end()) {
    lead.instant = own->instant;
  } else if (!trace.calls.empty() && lead.instant.tick < until.tick) {
    const auto change = lastChange(engine_, bytes, until.tick, kWrites);
    lead.mayBeEarly = change && change->instant.tick >= start.tick && change->event().depth > activation.depth;
  }
  return lead;
}

std::optional<Value> Scene::target(Term term, Instant written) const {
  if (const auto value = term.variable() == nullptr ? valueOf(term, frame_, start) : std::nullopt;
      value && (value->address || value->variable != nullptr))
    return value;
  FrameState frame = frame_;
  for (const Deed& set : trace.sets) {
    if (term.variable() != nullptr && holds(*term.variable(), set.act.slot) && isKnown(set.act.value))
      frame.slots[set.act.slot] = set.act.value;
  }
  return valueOf(term, frame, written);
}

std::optional<Value> Scene::assigned(Term term) const {
  const auto value = target(term, trace.end);
  if (!value || value->variable == nullptr) return value && value->address ? value : std::nullopt;
  FrameState frame = frame_;
  for (const Deed& set : trace.sets) {
    if (holds(*value->variable, set.act.slot) && set.act.value != format::kPoison)
      frame.slots[set.act.slot] = set.act.value;
  }
  const bool isSet =
      std::ranges::any_of(trace.sets, [&](const Deed& set) { return holds(*value->variable, set.act.slot); });
  return isSet ? valueOf(term, frame, trace.end) : std::nullopt;
}

std::optional<bool> Scene::outcomeOf(Term choice) const {
  const std::vector<Term> parts = choice.parts();
  const auto hasRun = [&](Term arm) {
    return std::ranges::any_of(arm.all(),
                               [&](Term term) { return term.kind() == TermKind::Call && !callsOf(term).empty(); });
  };
  if (hasRun(parts[1]) != hasRun(parts[2])) return hasRun(parts[1]);
  const bool followsChange =
      root && std::ranges::any_of(root->all(), [&](Term other) { return other.assigns() && other.endsBefore(choice); });
  const auto value = followsChange ? std::nullopt : valueOf(choice, frame_, start);
  View view(engine_, start);
  try {
    const Number truth = value ? truthOf(view, *value) : Number{.mark = {Certainty::NotRecorded}};
    return truth.mark.certainty == Certainty::Exact ? std::optional(truth.integer != 0) : std::nullopt;
  } catch (const ExpressionError&) {
    return std::nullopt;
  }
}

std::vector<const StepTrace::Call*> Scene::callsOf(Term term) const {
  const auto nameOf = [](const StepTrace::Call& call) -> std::string_view {
    const Act& act = call.begin.act;
    return act.kind == Act::Kind::Enter ? act.function->table->name : act.call->callee;
  };
  const auto isNamedBy = [&](const StepTrace::Call& call, Term caller) {
    return (caller.kind() == TermKind::Call || caller.kind() == TermKind::Library) && !caller.text().empty() &&
           lastNameIn(nameOf(call)) == lastNameIn(caller.text()) &&
           (caller.kind() == TermKind::Call || call.begin.act.kind == Act::Kind::CallOut);
  };
  const std::vector<Term> all = root ? root->all() : std::vector<Term>();
  std::vector<const StepTrace::Call*> calls;
  for (const StepTrace::Call& call : trace.calls) {
    // A virtual call leads to another class's function of that name, and a pointer to one that no other term names.
    const bool isTaken = std::ranges::any_of(all, [&](Term other) {
      return isNamedBy(call, other) &&
             (term.text().empty() || (other.text() == nameOf(call) && term.text() != nameOf(call)));
    });
    const bool isDestructor = lastNameIn(nameOf(call)).starts_with('~');
    if (!isTaken && (term.text().empty() ? !isDestructor : isNamedBy(call, term))) calls.push_back(&call);
  }
  return calls;
}

}  // namespace reel::replay
