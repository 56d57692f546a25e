#include "values/names.h"

#include <algorithm>
#include <set>

#include "similar_names.h"
#include "values/operators.h"

namespace reel::replay {

using format::Storage;

Value Names::local(const format::Variable& variable) const {
  const Module& module = *ownModule();
  std::vector<std::uint64_t> sizes;
  for (const format::Slot slot : variable.lengthSlots) {
    if (slot >= 0 && frame_->states[slot] == SlotState::Known) sizes.push_back(frame_->values[slot]);
  }
  const Type& written = engine_.types->of(module, variable.type);
  const Type& type = sizes.size() == variable.lengthSlots.size() ? engine_.types->withSizes(written, sizes) : written;
  if (variable.storage == Storage::Global) {
    Value value = global(module, variable.place);
    if (!sizes.empty()) value.type = &type;
    return value;
  }
  const SlotState state = frame_->states[variable.place];
  if (state != SlotState::Known)
    return View::without(type, {state == SlotState::Undefined ? Certainty::Undefined : Certainty::Uninitialised});
  const std::uint64_t bits = frame_->values[variable.place];
  return variable.storage == Storage::Slot ? View::fromBits(type, bits) : Value{.type = &type, .address = bits};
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
    if (!parameter.name.empty()) values.push_back({parameter.name, local(parameter)});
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
    if (seen.insert(function.variables[next].name).second)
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
  const auto variable = std::ranges::find_if(
      table.globals, [&](const format::Global& next) { return !next.isLocal && next.name == name; });
  if (variable != table.globals.end()) return global(module, variable - table.globals.begin());
  for (format::TypeIndex i = 0; i < table.types.size(); ++i) {
    const auto constant = std::ranges::find(table.types[i].enumerators, name, &format::Enumerator::name);
    if (constant != table.types[i].enumerators.end())
      return View::fromBits(engine_.types->of(module, i), constant->value);
  }
  return std::nullopt;
}

std::optional<Value> Names::findElsewhere(std::string_view name) const {
  std::optional<Value> found;
  const Module* owner = nullptr;
  for (const Module& module : engine_.program->modules()) {
    const auto next = findIn(module, name);
    if (!next) continue;
    if (found && (next->address != found->address || next->bytes != found->bytes)) {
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
  std::vector<std::string_view> names;
  names.reserve(values.size());
  for (const NamedValue& value : values) names.emplace_back(value.name);
  return fmt::format("nothing is named '{}' {}{}", name,
                     frame_ != nullptr ? "in " + frame_->function->table->name : "here", suggestion(name, names));
}

Value Names::find(std::string_view name) const {
  const std::vector<NamedValue> inScope = locals();
  if (const auto found = std::ranges::find(inScope, name, &NamedValue::name); found != inScope.end())
    return found->value;
  auto found = frame_ != nullptr ? findIn(*ownModule(), name) : std::nullopt;
  // Another file's variable must not stand in for a local that is only out of scope.
  const bool isOwnLocal =
      frame_ != nullptr && std::ranges::count(frame_->function->table->variables, name, &format::Variable::name) != 0;
  if (!found && !isOwnLocal) found = findElsewhere(name);
  if (!found) throw ExpressionError("{}", whyMissing(name));
  return *found;
}

const Type* Names::findType(std::string_view name) const {
  if (std::ranges::count(locals(), name, &NamedValue::name) != 0 || (frame_ != nullptr && findIn(*ownModule(), name)))
    return nullptr;
  return engine_.types->named(name, ownModule());
}

}  // namespace reel::replay
