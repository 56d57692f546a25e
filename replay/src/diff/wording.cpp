#include "diff/wording.h"

#include <algorithm>
#include <ranges>

#include "notices.h"
#include "reel/replay/state.h"
#include "trail/terms.h"
#include "values/view.h"

namespace reel::replay {
namespace {

using Item = Trace::Item;
using Kind = Item::Kind;

constexpr std::size_t kShownLetters = 60;

struct Subject {
  std::string name;
  const Type* type = nullptr;  // without one, it is a plain number
};

bool isText(std::string_view bytes) {
  bytes = bytes.substr(0, bytes.find_last_not_of('\0') + 1);
  return bytes.size() > 1 && std::ranges::all_of(bytes, [](char letter) {
           return (letter >= ' ' && letter <= '~') || letter == '\n' || letter == '\t';
         });
}

std::string withoutAddresses(std::string text) {
  constexpr std::size_t kFewestDigits = 6;
  for (std::size_t at = 0; (at = text.find("0x", at)) != std::string::npos;) {
    at += 2;
    const std::size_t digits = std::min(text.find_first_not_of("0123456789abcdefABCDEF", at), text.size()) - at;
    if (digits >= kFewestDigits) text.replace(at, digits, "...");
  }
  return text;
}

/// From a little before the first letter in which they differ.
void quote(Both<std::string_view> texts, Difference& difference) {
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(texts[0], texts[1]).in1 - texts[0].begin());
  const std::size_t skipped = same - std::min(same, kShownLetters / 2);
  const auto part = [&](std::string_view text) {
    return fmt::format("{}{:?}{}", skipped != 0 ? "..." : "", text.substr(skipped, kShownLetters),
                       text.size() > skipped + kShownLetters ? "..." : "");
  };
  difference.good.text = part(texts[0]);
  difference.bad.text = part(texts[1]);
}

std::vector<Term> termsAt(const Recording& recording, Moment step) {
  const std::uint32_t site = recording.engine().index->stepAt(step).site;
  const Function& function = recording.engine().program->functionOfSite(site);
  return Term::ofSite(function, site - function.firstSite).transform(&Term::all).value_or({});
}

/// Variables whose scopes are apart may share a slot, and then it is the one that the step names.
std::optional<Subject> variableIn(Engine& engine, const Function& function, std::span<const Term> terms,
                                  std::uint32_t slot) {
  const auto hasSlot = [&](const format::Variable* variable) {
    return variable != nullptr &&
           (variable->storage == format::Storage::Slot || variable->storage == format::Storage::Fields) &&
           slot - variable->place < std::max<std::size_t>(variable->fieldOffsets.size(), 1);
  };
  auto candidates = std::ranges::to<std::vector>(terms | std::views::transform(&Term::variable));
  for (const format::Variable& variable : function.table->variables) candidates.push_back(&variable);
  const auto found = std::ranges::find_if(candidates, hasSlot);
  if (found == candidates.end()) return std::nullopt;
  const format::Variable& variable = **found;
  Subject subject{variable.name,
                  variable.typeSlot == format::kNoSlot ? &engine.types->of(*function.module, variable.type) : nullptr};
  std::uint64_t bit = variable.fieldOffsets.empty() ? 0 : 8U * variable.fieldOffsets[slot - variable.place];
  while (subject.type != nullptr && subject.type->isRecord()) {
    const auto members = subject.type->members | std::views::reverse;
    const auto member = std::ranges::find_if(members, [&](const Type::Member& one) { return one.bitOffset <= bit; });
    if (member == members.end()) break;
    subject = {fmt::format("{}.{}", subject.name, member->name), member->type};
    bit -= member->bitOffset;
  }
  return subject;
}

std::optional<Subject> objectIn(const State& state, std::span<const Term> terms, const Item& item) {
  const auto bytes = state.bytesAt(item.place, std::min<std::uint64_t>(item.size, sizeof item.value));
  const auto unset = std::ranges::count(bytes, Certainty::Uninitialised, [](Byte byte) { return byte.mark.certainty; });
  if (item.kind == Kind::Read && unset != 0 && unset != std::ssize(bytes)) return std::nullopt;
  std::vector<Term> objects;
  for (const Term term : terms) {
    if (item.kind == Kind::Write && term.assigns()) objects.push_back(term.parts().front());
    if (item.kind == Kind::Read && (term.kind() == TermKind::Object || term.variable() != nullptr))
      objects.push_back(term);
  }
  bool isUnnamed = item.kind == Kind::Read;
  for (const Term object : objects) {
    const auto value = state.evaluate(object.name());
    isUnnamed = isUnnamed || !value || (!value->address && value->variable == nullptr);
    if (!value || value->address != item.place || value->size() != item.size) continue;
    if (value->type->isRecord()) return std::nullopt;
    return Subject{object.name(), value->bitWidth == 0 ? value->type : nullptr};
  }
  const bool callsLibrary = std::ranges::contains(terms, TermKind::Library, &Term::kind);
  if (!isUnnamed || (item.kind == Kind::Write && callsLibrary)) return std::nullopt;
  return Subject{fmt::format("the value that it {}", item.kind == Kind::Read ? "reads" : "writes")};
}

std::optional<Subject> subjectOf(const Recording& recording, const State& state, const Function& function,
                                 const Item& item) {
  Engine& engine = recording.engine();
  const std::vector<Term> terms = termsAt(recording, state.moment());
  switch (item.kind) {
    case Kind::Result:
      return Subject{"the result of " + function.table->name,
                     &engine.types->of(*function.module, function.table->resultType)};
    case Kind::Argument: {
      const auto& call = *reinterpret_cast<const format::Call*>(item.place);
      return Subject{fmt::format("argument {} of {}", item.size + 1, call.callee.empty() ? "the call" : call.callee),
                     &engine.types->of(*function.module, call.arguments[item.size].type)};
    }
    case Kind::Set: {
      const bool isOwn = function.has(engine.index->stepAt(state.moment()).site) && state.depth() == item.depth;
      auto subject = variableIn(engine, function, isOwn ? terms : std::vector<Term>(), item.size);
      if (subject && !isOwn) subject->name = fmt::format("argument {} of {}", subject->name, function.table->name);
      return subject;
    }
    default:
      return item.kind != Kind::Made && item.size <= sizeof item.value ? objectIn(state, terms, item) : std::nullopt;
  }
}

}  // namespace

std::string textOfNotice(const Item& item) {
  const Notice notice(*reinterpret_cast<const Event*>(item.value));
  const std::string_view message = notice.value.substr(std::min(notice.value.size(), sizeof(format::ExceptionValue)));
  std::string text = notice.kind >= Notice::Kind::Throw ? fmt::format("{}: {}", typeOfException(notice), message)
                     : notice.kind >= Notice::Kind::Output
                         ? std::string(notice.value)
                         : fmt::format("{}: {}", notice.name, valueOfNamedEvent(notice));
  return withoutAddresses(std::move(text));
}

bool describeValues(const Recording& bad, Moment step, const Function& function, Both<Item> items,
                    Difference& difference) {
  if (items[1].kind == Kind::Notice) {
    const Notice::Kind kind = Notice(*reinterpret_cast<const Event*>(items[1].value)).kind;
    difference.subject = kind >= Notice::Kind::Throw    ? "the exception"
                         : kind >= Notice::Kind::Output ? "the output"
                                                        : "the event";
    quote({textOfNotice(items[0]), textOfNotice(items[1])}, difference);
    return true;
  }
  const auto state = State::at(bad, step);
  const auto subject = state ? subjectOf(bad, *state, function, items[1]) : std::nullopt;
  if (!subject) {
    if (items[1].kind != Kind::Write || !isText(items[0].bytes()) || !isText(items[1].bytes())) return false;
    if (withoutAddresses(std::string(items[0].bytes())) == withoutAddresses(std::string(items[1].bytes())))
      return false;
    difference.subject = "the text that it writes";
    quote({items[0].bytes(), items[1].bytes()}, difference);
    return true;
  }
  const auto textOf = [&](std::uint64_t bits) -> std::string {
    const Type* type = subject->type;
    if (type != nullptr && type->isPointer()) return bits == 0 ? "nullptr" : "an address";
    return type != nullptr && (type->isInteger() || type->isFloat()) ? state->show(View::fromBits(*type, bits)).text
                                                                     : fmt::to_string(static_cast<std::int64_t>(bits));
  };
  difference.subject = subject->name;
  difference.good.text = textOf(items[0].value);
  difference.bad.text = textOf(items[1].value);
  return difference.good.text != difference.bad.text;
}

std::string describeWay(const Recording& recording, const Item& item) {
  const Program& program = *recording.engine().program;
  switch (item.kind) {
    case Kind::Step: return "goes on to " + recording.placeOf(program.locationOf(item.place));
    case Kind::Enter: return "calls " + program.functionOfSite(item.place).table->name;
    case Kind::Leave: return "leaves the function";
    default: return "ends";
  }
}

}  // namespace reel::replay
