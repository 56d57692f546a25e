#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "trail/trail.h"
#include "values/contents.h"
#include "values/printer.h"

namespace reel::replay {
namespace {

constexpr std::uint64_t kMostSearchedElements = 4096;
constexpr std::size_t kMostUnnamedReads = 4;

bool isObject(Term term) { return term.kind() == TermKind::Variable || term.kind() == TermKind::Object; }

/// Of the lead in the whole, if the two have bytes in common. It is negative where the lead begins first.
std::optional<std::int64_t> offsetIn(const Value& whole, const Value& part) {
  if (whole.address.has_value() != part.address.has_value() || whole.variable != part.variable ||
      (!whole.address && whole.variable == nullptr))
    return std::nullopt;
  const Range outer = Range::at(whole.address.value_or(whole.offset), whole.type->size);
  const Range inner = Range::at(part.address.value_or(part.offset), part.type->size);
  return outer.within(inner).isEmpty() ? std::nullopt : std::optional<std::int64_t>(inner.begin - outer.begin);
}

/// As in ".lines[3].qty", as far as members and elements lead.
std::string pathIn(const Type& whole, std::uint64_t offset, std::uint64_t size) {
  if (whole.size <= size || hasContents(whole)) return {};
  if (whole.isArray() && whole.target->size != 0)
    return fmt::format("[{}]{}", offset / whole.target->size, pathIn(*whole.target, offset % whole.target->size, size));
  for (const Type::Member& member : whole.members) {
    const std::uint64_t inner = offset - member.bitOffset / 8;
    if (inner >= member.type->size) continue;
    const bool isNamed = member.kind == format::FieldKind::Member && !member.name.empty();
    return (isNamed ? "." + std::string(member.name) : "") + pathIn(*member.type, inner, size);
  }
  return {};
}

/// Operators and constructors of the library count as arithmetic.
bool isPlumbing(std::string_view name) {
  const std::size_t colons = name.rfind("::");
  const std::string_view last = colons != std::string_view::npos ? name.substr(colons + 2) : name;
  return last.starts_with("operator") || (colons != std::string_view::npos && name.substr(0, colons).ends_with(last));
}

}  // namespace

Lead Trail::pieceOf(Lead whole, const std::optional<Piece>& piece) {
  const Type& type = *whole.value.type;
  if (!piece || !(type.isRecord() || type.isArray()) || piece->offset + piece->type->size > type.size ||
      piece->type->size == type.size)
    return whole;
  const std::string path = pathIn(type, piece->offset, piece->type->size);
  whole.name = (whole.name.starts_with('*') && !path.empty() ? "(" + whole.name + ")" : whole.name) + path;
  whole.value = View::partOf(whole.value, *piece->type, 8 * piece->offset);
  return whole;
}

bool Trail::areEqual(const Lead& a, const Lead& b) {
  if (a.value.type->size != b.value.type->size) return false;
  if (hasContents(*a.value.type)) return textOf(a.value, a.instant) == textOf(b.value, b.instant);
  const std::uint64_t size = std::min(a.value.type->size, kMostComparedBytes);
  const auto first = View(engine_, a.instant).bytesOf(a.value, 0, size);
  const auto second = View(engine_, b.instant).bytesOf(b.value, 0, size);
  const auto isKnown = [](const Byte& byte) { return hasValue(byte.mark.certainty); };
  return std::ranges::any_of(first, isKnown) && std::ranges::equal(first, second, [&](const Byte& x, const Byte& y) {
           return isKnown(x) ? isKnown(y) && x.value == y.value : true;
         });
}

void Trail::followWrite(Node node, const SharedScene& scene, const Lead& lead, Instant written) {
  if (!scene->root || isRepetition(node)) return;
  const std::size_t count = entries_.size();
  const Quest quest{node, scene, written};
  if (scene->root->kind() == TermKind::Entry) {
    const format::Function& function = *scene->activation.function->table;
    for (const Term parameter : scene->root->parts()) {
      const auto whole = parameter.variable() != nullptr ? scene->target(parameter, scene->start) : std::nullopt;
      if (const auto offset = whole ? offsetIn(*whole, lead.value) : std::nullopt; offset >= 0)
        return followArgument(node, *scene, lead, *parameter.variable(),
                              Piece{lead.value.type, static_cast<std::uint64_t>(*offset), at(node).value});
    }
    if (!followAssignments({node, scene, scene->start}, lead))
      at(node).note = fmt::format("it had this value when {} began", function.name);
    return;
  }
  if (!followAssignments(quest, lead)) followLibraryWrite(quest, lead);
  const bool hasValues = std::any_of(entries_.begin() + static_cast<std::ptrdiff_t>(count), entries_.end(),
                                     [](const Entry& entry) { return entry.origin.role == Role::Value; });
  if (hasValues || at(node).isCutOff || !at(node).note.empty()) return;
  at(node).note = "a constant";
  addCause(node, *scene, false);
}

bool Trail::followAssignments(const Quest& quest, const Lead& lead) {
  const Scene& scene = *quest.scene;
  std::vector<Term> unplaced;
  bool isFound = false;
  const auto follow = [&](Term assignment, std::optional<Piece> piece) {
    const std::vector<Term> parts = assignment.parts();
    Quest value = quest;
    value.piece = std::move(piece);
    if (assignment.kind() == TermKind::Update) gather(value, parts[0]);
    gather(value, parts[1]);
    if (assignment.kind() == TermKind::Assignment)
      gatherAll({quest.node, quest.scene, quest.until, Role::Index}, parts[0].parts());
    isFound = true;
  };
  for (const Term term : scene.root->all()) {
    if (!term.assigns()) continue;
    const auto target = scene.target(term.parts()[0], scene.trace.end);
    if (!target || (!target->address && target->variable == nullptr)) unplaced.push_back(term);
    const auto offset = target ? offsetIn(*target, lead.value) : std::nullopt;
    const bool isPiece = offset >= 0 && lead.value.type->size < target->type->size;
    if (offset)
      follow(term,
             isPiece ? std::optional(Piece{lead.value.type, static_cast<std::uint64_t>(*offset), at(quest.node).value})
                     : std::nullopt);
  }
  const bool callsLibrary =
      std::ranges::any_of(scene.root->parts(), [](Term part) { return part.kind() == TermKind::Library; });
  if (!isFound && unplaced.size() == 1 && !callsLibrary) follow(unplaced.front(), std::nullopt);
  return isFound;
}

/// As memcpy does, or push_back with its argument.
bool Trail::followCopy(const Quest& quest, const Lead& lead, Term call) {
  const auto write =
      lastAccess(*engine_.index, RangeSet({Range::at(*lead.value.address, 1)}), kWrites, quest.until.tick + 1);
  if (!write) return false;
  const std::uint64_t offset = *lead.value.address - write->event().address;
  const std::string_view name = call.text();
  const bool takesPointers = name.find("cpy") != std::string_view::npos ||
                             name.find("memmove") != std::string_view::npos || name.ends_with("bcopy") ||
                             name.ends_with("dup");
  std::vector<Lead> sources;
  const std::vector<Term> operands = call.parts();
  for (Term operand : std::span(operands).subspan(1)) {
    // An array stands for itself, and so does what has its address taken.
    const bool isAddress = operand.kind() == TermKind::Address && !operand.parts().empty();
    const Term named = isAddress ? operand.parts().front() : operand;
    auto source = isObject(named) ? quest.scene->read(named, quest.until) : std::nullopt;
    if (!source || isAddress != (takesPointers && (isAddress || !source->value.type->isPointer()))) continue;
    if (takesPointers && !isAddress) {
      View view(engine_, source->instant);
      const Number pointer = view.numberOf(source->value);
      const Type& target = engine_.types->completed(source->value.type->target);
      const Type& element = target.size != 0 ? target : engine_.types->basic(TypeKind::Character, 1);
      if (!hasValue(pointer.mark.certainty)) continue;
      source->value = {.type = &engine_.types->arrayOf(element, (offset + lead.value.type->size) / element.size + 1),
                       .address = static_cast<std::uint64_t>(pointer.integer)};
    }
    source->instant = quest.until;
    *source = pieceOf(*source, Piece{lead.value.type, offset});
    if (source->value.address != lead.value.address && areEqual(lead, *source)) sources.push_back(*source);
  }
  if (sources.size() == 1) addLead(quest.node, Role::Value, sources.front());
  return sources.size() == 1;
}

/// From a block that the same step frees, as realloc does, and a vector that grows.
bool Trail::followMove(const Quest& quest, const Lead& lead) {
  Index& index = *engine_.index;
  const Scene& scene = *quest.scene;
  const auto birth = lastAccess(index, RangeSet({Range::at(*lead.value.address, 1)}), kLives, quest.until.tick);
  if (!birth || birth->event().kind != EventKind::Allocate || birth->instant.tick < scene.start.tick) return false;
  const std::uint64_t offset = *lead.value.address - birth->event().data;
  bool isFound = false;
  forEachAccess(index, RangeSet({{0, UINT64_MAX}}), kLives, scene.start.tick, [&](const Access& access) {
    if (access.instant.tick >= scene.trace.end.tick) return false;
    const Event& freed = access.event();
    if (freed.kind != EventKind::Free || offset >= freed.size ||
        index.segments()[access.instant.segment].thread != scene.thread)
      return true;
    Lead old = lead;
    old.value.address = freed.address + offset;
    old.instant = scene.start;
    old.name = lead.name.substr(0, lead.name.find(", before")) + ", before the move";
    if ((isFound = areEqual(lead, old))) addLead(quest.node, Role::Value, old);
    return !isFound;
  });
  return isFound;
}

void Trail::followLibraryWrite(const Quest& quest, const Lead& lead) {
  std::vector<Term> calls;
  for (const Term term : quest.scene->root->all()) {
    const bool hasNoRecords = term.kind() == TermKind::Library ||
                              (term.kind() == TermKind::Call &&
                               std::ranges::none_of(quest.scene->callsOf(term), [](const StepTrace::Call* call) {
                                 return call->begin.act.kind == Act::Kind::Enter;
                               }));
    if (hasNoRecords && (calls.empty() || calls.back().endsBefore(term))) calls.push_back(term);
  }
  if (lead.value.address && followMove(quest, lead)) return void(at(quest.node).note = "moved to a new block");
  if (calls.empty() && quest.scene->activation.function->table->isTagged())
    at(quest.node).note = "written by code without steps";
  if (calls.empty()) return gatherAll(quest, quest.scene->root->parts());
  std::vector<std::string_view> names;
  for (const Term call : calls) {
    if (lead.value.address && !call.parts().empty() && followCopy(quest, lead, call))
      return void(at(quest.node).note = fmt::format("copied by {}", call.text()));
    names.push_back(call.text().empty() ? "a call through a pointer" : call.text());
  }
  at(quest.node).note = fmt::format("written by {}", fmt::join(names, " or "));
  for (const Term call : calls) {
    const std::vector<Term> operands = call.parts();
    for (const Term operand : std::span(operands).subspan(std::min<std::size_t>(operands.size(), 1))) {
      const Term named =
          operand.kind() == TermKind::Address && !operand.parts().empty() ? operand.parts().front() : operand;
      const auto object = isObject(named) ? quest.scene->read(named, quest.until) : std::nullopt;
      if (!object || !offsetIn(object->value, lead.value)) gather(quest, operand);
    }
  }
}

void Trail::followArgument(Node node, const Scene& callee, const Lead& lead, const format::Variable& parameter,
                           std::optional<Piece> piece) {
  const std::vector<Term> parameters = Term::entryOf(*callee.activation.function).parts();
  const std::size_t position = std::ranges::find(parameters, &parameter, &Term::variable) - parameters.begin();
  const SharedScene caller = Scene::of(engine_, walker_, walker_.latestAt(callee.spot, callee.activation.depth - 1));
  std::vector<Term> operands;
  Instant until = callee.start;
  for (const Term term : caller && caller->root ? caller->root->all() : std::vector<Term>()) {
    if (term.kind() != TermKind::Call || position >= term.parts().size()) continue;
    for (const StepTrace::Call* call : caller->callsOf(term)) {
      if (call->begin.act.kind != Act::Kind::Enter || walker_.momentOf(call->begin.spot) != callee.moment) continue;
      operands.push_back(term.parts()[position]);
      until = call->begin.instant;
    }
  }
  if (operands.empty()) return void(at(node).note = "an argument from code without records");
  place(node, *caller);
  if (operands.size() > 1) {
    // Of several calls in one line, this is one whose operand had this value.
    const auto compare = [&](Term operand) {
      const auto given = isObject(operand) ? caller->read(operand, until) : std::nullopt;
      const bool isComparable = given && pieceOf(*given, piece).value.type->size == lead.value.type->size;
      return isComparable ? std::optional(areEqual(lead, pieceOf(*given, piece))) : std::nullopt;
    };
    std::erase_if(operands, [&](Term operand) { return compare(operand) == false; });
  }
  const auto isConstant = [](Term operand) { return operand.kind() == TermKind::Computed && operand.parts().empty(); };
  if (!operands.empty() && std::ranges::all_of(operands, isConstant)) {
    at(node).note = "a constant";
    return addCause(node, *caller, false);
  }
  if (operands.size() != 1) return void(at(node).note = "an argument of one of the calls in this line");
  // The object of a call is given as it is written, and `this` is its address.
  const auto object = position == 0 && isObject(operands[0]) ? caller->read(operands[0], until) : std::nullopt;
  if (object && object->value.type->isRecord()) return void(at(node).note = "the address of " + object->name);
  gather({node, caller, until, Role::Value, std::move(piece)}, operands[0]);
}

void Trail::gatherAll(Quest quest, std::span<const Term> terms) {
  quest.piece.reset();
  for (const Term term : terms) gather(quest, term);
}

void Trail::gather(const Quest& quest, Term term) {
  const std::vector<Term> parts = term.parts();
  switch (term.kind()) {
    case TermKind::Variable:
    case TermKind::Object: return gatherObject(quest, term);
    case TermKind::Element: return gatherElement(quest, term);
    case TermKind::Call:
    case TermKind::Library: return gatherCall(quest, term);
    case TermKind::Assignment:
    case TermKind::Sequence: return parts.empty() ? void() : gather(quest, parts.back());
    case TermKind::Address: {
      // A pointer to text stands for that text.
      const auto object =
          !parts.empty() && isObject(parts[0]) ? quest.scene->read(parts[0], quest.until) : std::nullopt;
      if (object && object->value.type->isArray() && object->value.type->target->isText)
        return addLead(quest.node, quest.role, *object);
      if (parts.size() > 1) return gatherAll(quest, std::span(parts).subspan(1));
      if (object) add(quest.node, {.role = quest.role, .name = "&" + object->name, .note = "an address"}, nullptr);
      return;
    }
    case TermKind::Choice: {
      if (parts.size() != 3) return;
      const std::optional<bool> outcome = quest.scene->outcomeOf(term);
      if (outcome != false) gather(quest, parts[1]);
      if (outcome != true) gather(quest, parts[2]);
      return gatherAll(quest, std::span(parts).first(1));
    }
    case TermKind::Aggregate: {
      const auto after =
          std::ranges::find_if(parts, [&](Term member) { return quest.piece && member.value() > quest.piece->offset; });
      if (!quest.piece || after == parts.begin() ||
          (after != parts.end() && after->value() < quest.piece->offset + quest.piece->type->size))
        return gatherAll(quest, parts);
      Quest inner = quest;
      inner.piece->offset -= after[-1].value();
      for (const Term value : after[-1].parts()) gather(inner, value);
      return;
    }
    case TermKind::Unknown: at(quest.node).note = "the trail is lost in this expression"; return;
    default: return gatherAll(quest, parts);
  }
}

void Trail::gatherObject(const Quest& quest, Term term) {
  const SharedScene scene = quest.scene;
  const Quest selectors{quest.node, scene, quest.until, Role::Index};
  if (const auto whole = scene->read(term, quest.until)) {
    const Lead lead = pieceOf(*whole, quest.piece);
    if (term.parts().empty()) return addLead(quest.node, quest.role, lead);
    return add(quest.node, {.role = quest.role, .name = lead.name}, [=, this](Node node) {
      explain(node, lead);
      gatherAll({node, scene, selectors.until, Role::Index}, term.parts());
    });
  }
  // Its address cannot be worked out, so the reads of the step stand in for it.
  const std::string name = term.name();
  add(quest.node, {.role = quest.role, .name = name.empty() ? "an object" : name, .note = "its address is not known"},
      [=, this](Node node) {
        std::size_t count = 0;
        for (auto read = scene->trace.reads.rbegin(); read != scene->trace.reads.rend() && count < kMostUnnamedReads;
             ++read) {
          if (read->instant.tick >= selectors.until.tick || read->range.size() > sizeof(long) ||
              !std::has_single_bit(read->range.size()))
            continue;
          const Type& type = engine_.types->basic(TypeKind::Integer, read->range.size(), false);
          addLead(node, Role::Value,
                  {fmt::format("*({} *){:#x}", type.name, read->range.begin),
                   {.type = &type, .address = read->range.begin},
                   read->instant});
          at(node).note = "it is among these reads of the line";
          ++count;
        }
        if (count == 0) gatherAll({node, scene, selectors.until, Role::Index}, term.parts());
      });
}

/// The one element that has the value, or else the whole range.
void Trail::gatherElement(const Quest& quest, Term term) {
  const std::vector<Term> parts = term.parts();
  const auto range = !parts.empty() && isObject(parts[0]) ? quest.scene->read(parts[0], quest.until) : std::nullopt;
  std::vector<Lead> matches;
  if (range) {
    View view(engine_, range->instant);
    const auto contents = contentsOf(view, range->value);
    const Type& type = *range->value.type;
    const std::uint64_t count = contents
                                    ? (contents->element && hasValue(contents->mark.certainty) ? contents->count : 0)
                                : type.isArray() ? type.count
                                                 : 0;
    for (std::uint64_t i = 0; count <= kMostSearchedElements && i < count && matches.size() < 2; ++i) {
      Lead element = *range;
      element.name += fmt::format("[{}]", i);
      element.value =
          contents ? contents->element(i) : View::partOf(range->value, *type.target, 8 * i * type.target->size);
      element = pieceOf(element, quest.piece);
      if (element.value.address && show(view, element.value, kScalarsPerValue).text == at(quest.node).value)
        matches.push_back(element);
    }
  }
  matches.size() == 1 ? addLead(quest.node, quest.role, matches.front()) : gatherAll(quest, parts);
}

void Trail::gatherCall(const Quest& quest, Term term) {
  const SharedScene scene = quest.scene;
  std::vector<const StepTrace::Call*> calls = scene->callsOf(term);
  std::erase_if(calls, [&](const StepTrace::Call* call) { return call->begin.instant.tick > quest.until.tick; });
  const bool hasRecords = !calls.empty() && calls.front()->begin.act.kind == Act::Kind::Enter;
  if (hasRecords && !(isPlumbing(term.text()) && term.text().find("operator") == std::string_view::npos)) {
    for (const StepTrace::Call* call : calls) gatherResult(quest, *call);
    return;
  }
  if (isPlumbing(term.text())) return gatherAll(quest, term.parts());
  Origin origin{.role = quest.role,
                .name = fmt::format("{}()", term.text().empty() ? "a function" : term.text()),
                .note = term.kind() == TermKind::Library ? "from the library" : "from code without records"};
  if (calls.size() == 1 && calls[0]->end && calls[0]->begin.act.call->resultType != format::kVoidType) {
    const Type& type = engine_.types->of(*scene->activation.function->module, calls[0]->begin.act.call->resultType);
    origin.value = textOf(View::fromSlot(type, calls[0]->end->act.value), calls[0]->end->instant);
  }
  const Instant until = calls.size() == 1 ? calls[0]->begin.instant : quest.until;
  add(quest.node, std::move(origin), [=, this](Node node) {
    place(node, *scene);
    gatherAll({node, scene, until}, term.parts());
  });
}

void Trail::gatherResult(const Quest& quest, const StepTrace::Call& call) {
  if (!call.end || call.begin.act.kind != Act::Kind::Enter ||
      !seen_.emplace(call.begin.spot, fmt::to_string(quest.node)).second)
    return;
  const Function& callee = *call.begin.act.function;
  const Deed end = *call.end;
  add(quest.node, {.role = quest.role, .name = callee.table->name + "()"},
      [=, this, &callee, piece = quest.piece](Node node) {
        const Type& type = engine_.types->of(*callee.module, callee.table->resultType);
        if (piece && type.isRecord()) at(node).name += pathIn(type, piece->offset, piece->type->size);
        const bool isRecorded = end.act.slot != format::kNoSlot && !type.isRecord() && type.size != 0;
        at(node).value = isRecorded ? textOf(View::fromSlot(type, end.act.value), end.instant)
                         : piece    ? piece->text
                                    : "";
        const SharedScene scene = Scene::of(engine_, walker_, walker_.latestAt(end.spot, end.act.at.depth));
        if (!scene || !scene->root) return;
        place(node, *scene);
        const std::size_t count = entries_.size();
        for (const Term value : scene->root->parts()) gather({node, scene, end.instant, Role::Value, piece}, value);
        if (entries_.size() != count || at(node).isCutOff || !at(node).note.empty()) return;
        at(node).note = "a constant";
        addCause(node, *scene, false);
      });
}

}  // namespace reel::replay
