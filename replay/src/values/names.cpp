#include "values/names.h"

#include <algorithm>
#include <set>

#include "similar_names.h"
#include "values/classes.h"
#include "values/operators.h"

namespace reel::replay {

using format::Storage;

namespace {

/// Each slot has more bytes than its field, and the next takes their place.
Value fromFields(const Type& type, const format::Variable& variable, const FrameState& frame) {
  Value value{.type = &type, .variable = &variable};
  for (std::uint32_t slot = variable.place; const std::uint16_t offset : variable.fieldOffsets) {
    value.bytes.resize(offset);
    for (unsigned i = 0; i < sizeof(std::uint64_t); ++i)
      value.bytes.push_back({static_cast<std::uint8_t>(frame.slots[slot] >> 8 * i), markOf(frame.slots[slot])});
    ++slot;
  }
  return value;
}

}  // namespace

Value Names::local(const format::Variable& variable) const {
  const Module& module = *ownModule();
  std::vector<std::uint64_t> sizes;
  for (const format::Slot slot : variable.lengthSlots) {
    if (slot >= 0 && isKnown(frame_->slots[slot])) sizes.push_back(frame_->slots[slot]);
  }
  const Type& usual = engine_.types->of(module, variable.type);
  const Type* own = variable.typeSlot == format::kNoSlot ? &usual
                    : isAbsent(variable) ? nullptr
                                         : engine_.types->ofSymbolAt(frame_->slots[variable.typeSlot], &module);
  if (own == nullptr) return View::without(engine_.types->basic(TypeKind::Void, 0), {Certainty::NotRecorded});
  const Type& written = *own;
  const Type& type = sizes.size() == variable.lengthSlots.size() ? engine_.types->withSizes(written, sizes) : written;
  if (variable.storage == Storage::Global) {
    Value value = global(module, variable.place);
    if (!sizes.empty()) value.type = &type;
    return value;
  }
  if (variable.storage == Storage::Fields) return fromFields(type, variable, *frame_);
  const std::uint64_t bits = frame_->slots[variable.place];
  // In C++, a jump may have passed its declaration; and the compiler may have laid a closure out in its own way.
  const bool isUnplaced = variable.storage != Storage::Slot && module.table->isCxx &&
                          (!isKnown(bits) || (variable.storage == Storage::Object && type.kind != TypeKind::Opaque &&
                                              frame_->slots[variable.place + 1] != type.size));
  if (isUnplaced) return View::without(type, {Certainty::NotRecorded});
  if (variable.storage != Storage::Slot)
    return isKnown(bits) ? Value{.type = &type, .address = bits} : View::without(type, markOf(bits));
  Value value = View::fromSlot(type, bits);
  value.variable = &variable;
  return value;
}

bool Names::isAbsent(const format::Variable& variable) const {
  return variable.typeSlot != format::kNoSlot && !isKnown(frame_->slots[variable.typeSlot]);
}

Value Names::global(const Module& module, std::uint32_t index) const {
  const format::Global& variable = module.table->globals[index];
  const auto inModule = [&](const Module& owner, std::uint32_t position) {
    const format::AddressEntry* own =
        variable.isThreadLocal ? engine_.program->threadLocal(owner, position, thread_) : nullptr;
    const std::uint64_t address = own != nullptr ? own->address : owner.addresses[position];
    const Type& type = engine_.types->of(owner, owner.table->globals[position].type);
    return address != 0 ? Value{.type = &type, .address = address} : View::without(type, {Certainty::NotRecorded});
  };
  Value best = inModule(module, index);
  // Another module may know its address, or the length of its array.
  for (auto other = engine_.program->modules().begin();
       variable.isExternal && (!best.address || best.type->size == 0) && other != engine_.program->modules().end();
       ++other) {
    const auto& globals = other->table->globals;
    const auto same = std::ranges::find_if(
        globals, [&](const format::Global& next) { return next.isExternal && next.name == variable.name; });
    if (same == globals.end()) continue;
    const Value found = inModule(*other, same - globals.begin());
    if (found.address && (!best.address || found.address == best.address)) best = found;
  }
  return best;
}

std::vector<NamedValue> Names::arguments() const {
  std::vector<NamedValue> values;
  for (std::uint32_t i = 0; frame_ != nullptr && i < frame_->function->table->parameterCount; ++i) {
    const format::Variable& parameter = frame_->function->table->variables[i];
    if (!parameter.name.empty() && !isAbsent(parameter)) values.push_back({parameter.name, local(parameter)});
  }
  return values;
}

std::vector<NamedValue> Names::locals() const {
  std::vector<NamedValue> values;
  if (frame_ == nullptr) return values;
  const format::Function& function = *frame_->function->table;
  std::set<std::string_view> seen{""};
  for (std::int32_t next = function.sites[frame_->site].scope; next != format::kNoVariable;
       next = function.variables[next].outer) {
    if (!isAbsent(function.variables[next]) && seen.insert(function.variables[next].name).second)
      values.push_back({function.variables[next].name, local(function.variables[next])});
  }
  std::ranges::reverse(values);
  return values;
}

std::vector<NamedValue> Names::globals() const {
  std::vector<NamedValue> values;
  const Module* module = ownModule();
  for (std::uint32_t i = 0; module != nullptr && i < module->addresses.size(); ++i) {
    const format::Global& variable = module->table->globals[i];
    if (!variable.isLocal) values.push_back({variable.name, global(*module, i)});
  }
  return values;
}

std::optional<Value> Names::findIn(const Module& module, std::string_view name) const {
  const format::ModuleTable& table = *module.table;
  // Of the names that end so, the one from the innermost namespace or class round the function.
  const bool isAbsolute = name.starts_with("::");
  const std::string_view tail = name.substr(isAbsolute ? 2 : 0);
  const std::string_view function = frame_ != nullptr ? std::string_view(frame_->function->table->name) : "";
  std::vector<std::tuple<std::string, std::string, Value>> enumerators;
  std::optional<Value> best;
  std::string bestName;
  std::string rival;
  std::size_t bestRank = 0;
  const auto consider = [&](const std::string& qualified, std::string_view scope, const auto& value) {
    const std::size_t rank = function.starts_with(scope) ? scope.size() + 1 : 0;
    if (best && rank == bestRank && qualified != bestName) rival = qualified;
    if (best && rank <= bestRank) return;
    std::tie(best, bestName, bestRank, rival) = std::tuple(value(), qualified, rank, "");
  };
  for (std::uint32_t i = 0; i < table.globals.size(); ++i) {
    const std::string& qualified = table.globals[i].name;
    if (!table.globals[i].isLocal && (isAbsolute ? qualified == tail : isNamedBy(qualified, tail)))
      consider(qualified, std::string_view(qualified).substr(0, qualified.size() - tail.size()),
               [&] { return global(module, i); });
  }
  for (format::TypeIndex i = 0; !best && i < table.types.size(); ++i) {
    const std::string& owner = table.types[i].name;
    for (const format::Enumerator& constant : table.types[i].enumerators) {
      const std::string scope = owner.substr(0, owner.rfind("::") == std::string::npos ? 0 : owner.rfind("::") + 2);
      if (tail.ends_with(constant.name) &&
          (isNamedBy(owner + "::" + constant.name, tail) || isNamedBy(scope + constant.name, tail)))
        enumerators.emplace_back(owner + "::" + constant.name, scope,
                                 View::fromBits(engine_.types->of(module, i), constant.value));
    }
  }
  for (const auto& [qualified, scope, value] : enumerators)
    consider(qualified, scope, [&value = value] { return value; });
  if (!rival.empty()) throw ExpressionError("'{}' could be {} or {}", name, bestName, rival);
  return best;
}

std::optional<Value> Names::findElsewhere(std::string_view name) const {
  std::optional<Value> found;
  const Module* owner = nullptr;
  for (const Module& module : engine_.program->modules()) {
    const auto next = findIn(module, name);
    if (!next) continue;
    if (found && (next->address != found->address || next->word != found->word || next->bytes != found->bytes)) {
      throw ExpressionError("'{}' is not in scope here, and both {} and {} have one", name, owner->table->name,
                            module.table->name);
    }
    found = next;
    owner = &module;
  }
  if (const std::uint64_t address = engine_.program->errnoOf(thread_); !found && name == "errno" && address != 0) {
    return Value{.type = &engine_.types->basic(TypeKind::Integer, sizeof(int)), .address = address};
  }
  if (const std::uint64_t address = engine_.program->functionAddress(name); !found && address != 0) {
    return Value{.type = &engine_.types->basic(TypeKind::Function, 0), .address = address};
  }
  return found;
}

std::string Names::whyMissing(std::string_view name) const {
  if (frame_ != nullptr) {
    const format::Function& function = *frame_->function->table;
    if (std::ranges::find(function.variables, name, &format::Variable::name) != function.variables.end()) {
      return fmt::format("'{}' is not in scope at line {} of {}", name, function.sites[frame_->site].line,
                         function.name);
    }
  }
  std::vector<NamedValue> values = locals();
  std::ranges::move(globals(), std::back_inserter(values));
  values.insert(values.end(), extras_.begin(), extras_.end());
  std::vector<std::string_view> names;
  names.reserve(values.size());
  for (const NamedValue& value : values) names.emplace_back(value.name);
  return fmt::format("nothing is named '{}' {}{}", name,
                     frame_ != nullptr ? "in " + frame_->function->table->name : "here", suggestion(name, names));
}

const format::Variable* Names::inScope(std::string_view name) const {
  if (frame_ == nullptr) return nullptr;
  const format::Function& function = *frame_->function->table;
  for (std::int32_t next = function.sites[frame_->site].scope; next != format::kNoVariable;
       next = function.variables[next].outer) {
    if (function.variables[next].name == name && !isAbsent(function.variables[next])) return &function.variables[next];
  }
  return nullptr;
}

std::optional<Value> Names::findLocal(View& view, std::string_view name) const {
  if (const auto extra = std::ranges::find(extras_, name, &NamedValue::name); extra != extras_.end())
    return extra->value;
  if (const format::Variable* variable = inScope(name)) return local(*variable);
  const format::Variable* self = inScope("this");
  if (self == nullptr || !local(*self).type->isPointer()) return std::nullopt;
  std::vector<std::string_view> passed;
  return findMember(view, view.dereference(local(*self)), name, passed);
}

Value Names::findGlobal(std::string_view name) const {
  auto found = frame_ != nullptr ? findIn(*ownModule(), name) : std::nullopt;
  // Another file's variable must not stand in for a local that is only out of scope.
  const bool isOwnLocal =
      frame_ != nullptr && std::ranges::count(frame_->function->table->variables, name, &format::Variable::name) != 0;
  if (!found && !isOwnLocal) found = findElsewhere(name);
  if (!found) throw UnknownName("{}", whyMissing(name));
  return *found;
}

const Type* Names::findType(std::string_view name) const {
  const Type* type = engine_.types->named(name, ownModule());
  const bool isHidden =
      type != nullptr && (inScope(name) != nullptr || (frame_ != nullptr && findIn(*ownModule(), name)));
  return isHidden ? nullptr : type;
}

}  // namespace reel::replay
