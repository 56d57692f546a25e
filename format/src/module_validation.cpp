#include "module_validation.h"

#include <algorithm>
#include <utility>

#include "reel/format/records.h"

namespace reel::format {
namespace {

using std::ranges::all_of;

template <class Container>
bool isIn(std::int64_t index, const Container& items) {
  return index >= 0 && std::cmp_less(index, items.size());
}

class FunctionValidator {
 public:
  FunctionValidator(const ModuleTable& table, const Function& function) : table_(table), function_(function) {}

  [[nodiscard]] bool isValid() const {
    const auto valid = [this](const auto& item) { return this->isValid(item); };
    return isIn(function_.file, table_.files) && isIn(function_.resultType, table_.types) &&
           function_.parameterCount <= function_.variables.size() && !function_.sites.empty() &&
           (function_.isTagged() ? isSlot(kResultSlot + function_.entrySlots) && function_.calls.empty()
                                 : takesTag(0) && function_.code.back().op == Op::Return) &&
           all_of(function_.variables, valid) && all_of(function_.sites, valid) && all_of(function_.calls, valid) &&
           all_of(function_.code, valid) && !function_.terms.empty() && areTrees(0, function_.terms.size(), 0);
  }

 private:
  [[nodiscard]] bool isSlot(std::int64_t slot) const {
    return slot != kNoSlot && slot >= -function_.temporarySlots && slot < function_.frameSlots;
  }
  [[nodiscard]] bool isSlotOrNone(Slot slot) const { return slot == kNoSlot || isSlot(slot); }
  [[nodiscard]] bool takesTag(std::int64_t index) const {
    return isIn(index, function_.code) && function_.code[index].op == Op::Record && function_.code[index].b > 0;
  }
  static bool isPassedWord(std::int64_t word) { return word >= 0 && word < kMostPassedWords; }
  static bool isInRecord(Slot offset) { return offset >= 0 && std::cmp_less_equal(offset, kSlackBytes); }

  [[nodiscard]] bool areTrees(std::size_t first, std::size_t end, unsigned depth) const {
    for (std::size_t i = first; i < end; i += function_.terms[i].size) {
      const Term& term = function_.terms[i];
      if (depth > 2 * kDeepestTerm || term.size == 0 || term.size > end - i || term.kind > TermKind::Unknown ||
          (term.kind == TermKind::Variable && !isIn(term.value, function_.variables)) ||
          !areTrees(i + 1, i + term.size, depth + 1))
        return false;
    }
    return true;
  }

  [[nodiscard]] bool isValid(const Variable& variable) const {
    const bool placed = variable.storage == Storage::Global
                            ? isIn(variable.place, table_.globals)
                            : isSlot(std::int64_t{variable.place} + (variable.storage == Storage::Object ? 1 : 0));
    return placed && variable.storage <= Storage::Fields &&
           (variable.fieldOffsets.empty() ||
            isSlot(static_cast<std::int64_t>(variable.place + variable.fieldOffsets.size() - 1))) &&
           (variable.typeSlot == kNoSlot || (variable.typeSlot >= 0 && isSlot(variable.typeSlot))) &&
           isIn(variable.type, table_.types) && variable.outer >= kNoVariable &&
           variable.outer < &variable - function_.variables.data() &&
           all_of(variable.lengthSlots, [this](Slot slot) { return isSlot(slot); });
  }

  [[nodiscard]] bool isValid(const Site& site) const {
    const bool isPlaced = isIn(site.file, table_.files) &&
                          (site.scope == kNoVariable || isIn(site.scope, function_.variables)) &&
                          isIn(site.term, function_.terms) && (site.guard == -1 || isIn(site.guard, function_.sites));
    if (function_.isTagged()) return isPlaced;
    return isPlaced && isIn(site.instruction, function_.code) &&
           (site.kind != SiteKind::Call || function_.code[site.instruction].op == Op::Call) &&
           (site.kind != SiteKind::Check || function_.code[site.instruction].op == Op::Check);
  }

  [[nodiscard]] bool isValid(const Call& call) const {
    return call.kind <= CallKind::Undescribed && isIn(call.site, function_.sites) &&
           isIn(call.resultType, table_.types) && (call.kind != CallKind::Indirect || isSlot(call.target)) &&
           all_of(call.arguments, [this](const Argument& argument) {
             return isIn(argument.type, table_.types) && isSlotOrNone(argument.slot);
           });
  }

  [[nodiscard]] bool isValid(const Instruction& in) const {
    if (in.type > Scalar::U64) return false;
    switch (in.op) {
      case Op::Step: return isIn(in.imm, function_.sites) && isInRecord(in.b);
      case Op::Record: return isInRecord(in.b);
      case Op::Const:
      case Op::Poison: return isSlot(in.to);
      case Op::Pass: return isPassedWord(in.to) && isSlotOrNone(in.b);
      case Op::Passed: return isSlot(in.to) && isPassedWord(in.imm);
      case Op::Global: return isSlot(in.to) && isIn(in.imm, table_.globals);
      case Op::Move: return isSlot(in.to) && isSlot(in.a);
      case Op::Take: return isSlot(in.to) && isInRecord(in.b);
      case Op::Index: return isSlot(in.to) && isSlot(in.a) && isSlot(in.b);
      case Op::Load: return isSlot(in.to) && isSlot(in.a) && isInRecord(in.b);
      case Op::Store: return isSlot(in.a) && isSlot(in.b);
      case Op::LoadBlock:
      case Op::StoreBlock: return isInRecord(in.to) && isSlot(in.a) && isInRecord(in.b);
      case Op::Clobber:
      case Op::Declare:
      case Op::Release: return isSlot(in.a) && isSlotOrNone(in.b);
      case Op::Audit: return isSlot(in.a) && isInRecord(in.b);
      case Op::Conceal: return isSlot(in.to) && isSlotOrNone(in.a) && isInRecord(in.b);
      case Op::Jump: return isIn(in.imm, function_.code);
      case Op::Branch: return isIn(in.imm, function_.code) && isSlotOrNone(in.a) && isInRecord(in.b);
      case Op::Dispatch:
        return isIn(in.imm, function_.code) && isIn(&in - function_.code.data() + in.imm, function_.code);
      case Op::Check: return isIn(in.imm, function_.sites);
      case Op::Call: return isIn(in.imm, function_.calls) && takesTag(&in - function_.code.data() + 1);
      case Op::Return: return isSlotOrNone(in.a);
      default: return in.op < Op::Return && isSlot(in.to) && isSlot(in.a) && isSlotOrNone(in.b);
    }
  }

  const ModuleTable& table_;
  const Function& function_;
};

/// The types whose bytes are among this one's.
template <class Visit>
void forEachPart(const Type& type, Visit visit) {
  for (const Field& field : type.fields) visit(field.type);
  if (type.kind == TypeKind::Alias || type.kind == TypeKind::Complex || type.kind == TypeKind::Array ||
      type.kind == TypeKind::VariableArray)
    visit(type.target);
}

/// Takes away each type that no remaining one contains, which leaves only cycles and their parts.
bool anyContainsItself(const std::vector<Type>& types) {
  std::vector<std::size_t> holders(types.size());
  for (const Type& type : types) forEachPart(type, [&](TypeIndex part) { ++holders[part]; });
  std::vector<TypeIndex> taken;
  for (TypeIndex i = 0; i < types.size(); ++i) {
    if (holders[i] == 0) taken.push_back(i);
  }
  for (std::size_t next = 0; next < taken.size(); ++next) {
    forEachPart(types[taken[next]], [&](TypeIndex part) {
      if (--holders[part] == 0) taken.push_back(part);
    });
  }
  return taken.size() != types.size();
}

}  // namespace

bool isConsistent(const ModuleTable& table) {
  const auto isValidType = [&](const Type& type) {
    return type.kind <= TypeKind::Other && isIn(type.target, table.types) &&
           (type.kind != TypeKind::Alias || type.target < &type - table.types.data()) &&
           all_of(type.typeArguments, [&](TypeIndex argument) { return isIn(argument, table.types); }) &&
           all_of(type.fields,
                  [&](const Field& field) { return isIn(field.type, table.types) && field.bitWidth <= 128; });
  };
  return !table.types.empty() && all_of(table.types, isValidType) && !anyContainsItself(table.types) &&
         all_of(table.globals, [&](const Global& global) { return isIn(global.type, table.types); }) &&
         all_of(table.unrewritten, [&](const Unrewritten& left) { return isIn(left.file, table.files); }) &&
         all_of(table.functions,
                [&](const Function& function) { return FunctionValidator(table, function).isValid(); });
}

}  // namespace reel::format
