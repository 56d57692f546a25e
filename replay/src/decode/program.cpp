#include "decode/program.h"

#include <algorithm>

namespace reel::replay {

using format::CallKind;
using format::LibraryAddress;

namespace {

void sortByAddress(std::vector<StaticRange>& ranges) {
  std::ranges::stable_sort(ranges, {}, [](const StaticRange& item) { return item.range.begin; });
}

/// A library that is loaded where another was leaves it open whose constants a moment means.
void dropContested(std::vector<StaticRange>& constants) {
  sortByAddress(constants);
  const auto isSame = [](const StaticRange& a, const StaticRange& b) {
    return a.range.begin == b.range.begin && a.bytes == b.bytes;
  };
  constants.erase(std::unique(constants.begin(), constants.end(), isSame), constants.end());
  for (std::size_t i = 1, widest = 0; i < constants.size(); ++i) {
    if (constants[i].range.begin < constants[widest].range.end) constants[i].bytes = constants[widest].bytes = {};
    if (constants[i].range.end > constants[widest].range.end) widest = i;
  }
  std::erase_if(constants, [](const StaticRange& item) { return item.bytes.empty(); });
}

}  // namespace

Result<std::unique_ptr<Program>> Program::link(const ProcessEntries& entries) {
  std::unique_ptr<Program> program(new Program);
  program->hasCodeWithoutHooks_ = entries.coverage.darkSince != 0;
  program->switchesOn_ = entries.coverage.switchesOn;
  std::vector<Range> shared;
  shared.reserve(entries.coverage.shared.size());
  for (const auto& [address, size] : entries.coverage.shared) shared.push_back(Range::at(address, size));
  program->shared_ = RangeSet(std::move(shared));
  for (const format::ModuleEntry* module : entries.modules) {
    if (const auto added = program->addModule(*module, entries); !added) return failure(added);
  }
  for (const format::ImageEntry* image : entries.images) {
    if (const auto added = program->addImage(*image); !added) return failure(added);
  }
  dropContested(program->constants_);
  for (const format::AddressEntry* address : entries.addresses) program->addAddress(*address);
  program->findVariables();
  program->hasMain_ = program->externalNames_.contains("main");
  for (auto first = program->functions_.begin(); first != program->functions_.end();) {
    const auto end = first + static_cast<std::ptrdiff_t>(first->module->table->functions.size());
    std::unordered_map<std::string_view, const Function*> own;
    for (auto next = first; next != end; ++next) own.emplace(next->table->name, &*next);
    for (; first != end; ++first) program->linkFunction(*first, own);
  }
  return program;
}

Result<void> Program::addModule(const format::ModuleEntry& entry, const ProcessEntries& entries) {
  const auto stored = entries.tables.find(entry.hash);
  if (stored == entries.tables.end()) return {};  // its chunks become gaps
  auto& table = tables_[entry.hash];
  if (!table) {
    auto unpacked = format::unpackModuleTable(stored->second->message);
    if (!unpacked) return failure(unpacked);
    table = std::make_shared<const format::ModuleTable>(std::move(*unpacked));
  }
  const std::uint64_t endId = std::uint64_t{entry.firstFunction} + entry.functionCount;
  if (entry.functionCount != table->functions.size() || endId >> format::kFunctionIdBits != 0) {
    return badInput("the module table of {} does not fit its module", table->name);
  }
  Module& module = modules_.emplace_back(table, &entry);
  modulesById_[entry.firstFunction] = &module;
  module.addresses.resize(table->globals.size());
  for (const format::SourceFile& file : table->files) {
    module.sources.push_back(&sources_.try_emplace({file.path, file.text}, file.path, file.text).first->second);
  }
  hasCodeWithoutHooks_ = hasCodeWithoutHooks_ || (!table->isCxx && !table->unrewritten.empty());

  byId_.resize(std::max<std::size_t>(byId_.size(), endId));
  std::uint32_t id = entry.firstFunction;
  for (const format::Function& function : table->functions) {
    const std::uint32_t name = names_.try_emplace(function.name, names_.size() + 1).first->second;
    byId_[id] = &functions_.emplace_back(
        Function{.table = &function,
                 .module = &module,
                 .name = name,
                 .firstSite = siteCount_,
                 .entryCounter = siteCount_ + static_cast<std::uint32_t>(function.sites.size()),
                 .entryWord = id << 8 | static_cast<std::uint32_t>(format::Tag::Enter),
                 .frameSlots = function.frameSlots,
                 .temporarySlots = function.temporarySlots,
                 .hasObjects =
                     std::ranges::count(function.variables, format::Storage::Object, &format::Variable::storage) != 0});
    if (function.isExternal) externalNames_.emplace(function.name, byId_[id]);
    ++id;
    siteCount_ += function.sites.size() + 1;
  }
  return {};
}

Result<void> Program::addImage(const format::ImageEntry& image) {
  for (const auto& constants : image.constants) {
    std::string& bytes = constantBytes_.emplace_back();
    if (const auto unpacked = format::unpack(constants.bytes, bytes); !unpacked)
      return badInput("the constants of {}: {}", image.path, unpacked.error().message);
    constants_.push_back({.range = Range::at(constants.address, bytes.size()), .isConstant = true, .bytes = bytes});
  }
  for (const auto& symbol : image.symbols) {
    using Kind = format::ImageEntry::Symbol::Kind;
    if (symbol.kind == Kind::Exported) exported_.insert(symbol.address);
    if (symbol.kind == Kind::Type) typeSymbols_[symbol.address] = &symbol;
    if (symbol.kind != Kind::Function) continue;
    const std::string_view name = std::string_view(symbol.name).substr(0, symbol.name.find('.'));  // as in f.lto_priv.0
    symbolAddresses_.emplace(name, symbol.address);
    const auto [known, isNew] = symbolNames_.emplace(symbol.address, name);
    if (!isNew && names_.contains(name)) known->second = name;  // of its aliases, the one that has hooks
  }
  return {};
}

void Program::addAddress(const format::AddressEntry& address) {
  const auto module = modulesById_.find(address.module);
  if (address.thread != 0) {
    threadLocals_[{address.thread, address.module, address.global}] = &address;
  } else if (address.module == 0) {
    described_.insert(address.address);
  } else if (module != modulesById_.end() && address.global < module->second->addresses.size()) {
    module->second->addresses[address.global] = address.address;
  }
}

void Program::findVariables() {
  for (const Module& module : modules_) {
    for (std::size_t i = 0; i < module.addresses.size(); ++i) {
      const format::Global& global = module.table->globals[i];
      if (module.addresses[i] == 0 || !global.isDefined) continue;
      variables_.push_back({Range::at(module.addresses[i], module.table->types[global.type].size), global.isConstant,
                            global.isExternal, exported_.contains(module.addresses[i])});
    }
  }
  std::vector<Range> stacks;
  for (const auto& [key, entry] : threadLocals_) {
    const auto what = static_cast<LibraryAddress>(entry->global);
    if (entry->module != 0) continue;
    if (what == LibraryAddress::Errno)
      variables_.push_back({.range = Range::at(entry->address, sizeof(int)), .isExported = true});
    if (what == LibraryAddress::StackTop) stacks.push_back({entry->address, entry->address});
    if (what == LibraryAddress::StackBottom && !stacks.empty())
      stacks.back().begin = std::min(entry->address, stacks.back().end);
  }
  stacks_ = RangeSet(std::move(stacks));
  sortByAddress(variables_);
  std::uint64_t end = 0;
  std::erase_if(variables_, [&](const StaticRange& variable) {
    if (variable.range.begin < end || variable.range.isEmpty()) return true;
    end = variable.range.end;
    return false;
  });
}

Callee Program::calleeNamed(const std::string& name, bool isInternal) const {
  const auto hooked = names_.find(name);
  if (isInternal || externalNames_.contains(name))
    return {hooked != names_.end() ? hooked->second : 0, Reach::Anything};
  const auto symbol = symbolAddresses_.find(name);
  if (symbol == symbolAddresses_.end()) return {0, widened(Reach::Foreign)};
  return symbolNames_.at(symbol->second) == name ? Callee{0, widened(Reach::Linked)} : calleeAt(symbol->second);
}

Callee Program::calleeAt(std::uint64_t address) const {
  const auto symbol = symbolNames_.find(address);
  if (const auto hooked = symbol != symbolNames_.end() ? names_.find(symbol->second) : names_.end();
      hooked != names_.end()) {
    return {hooked->second, Reach::Anything};
  }
  if (described_.contains(address)) return {0, Reach::Library};
  return {0, widened(symbol != symbolNames_.end() ? Reach::Linked : Reach::Foreign)};
}

void Program::linkFunction(Function& function, const std::unordered_map<std::string_view, const Function*>& own) {
  std::vector<format::Instruction> code = function.table->code;
  for (format::Instruction& instruction : code) {
    if (instruction.op != format::Op::Global || function.module->table->globals[instruction.imm].isThreadLocal)
      continue;
    if (const std::uint64_t address = function.module->addresses[instruction.imm]) {
      instruction = {.op = format::Op::Const, .to = instruction.to, .imm = static_cast<std::int64_t>(address)};
    }
  }
  function.actions = actionsFor(code, function.firstSite);
  for (const format::Call& call : function.table->calls) {
    Callee callee;
    if (call.kind == CallKind::Library) callee.reach = Reach::Library;
    if (call.kind == CallKind::Undescribed) callee.reach = widened(Reach::Foreign);
    if (call.kind == CallKind::Internal || call.kind == CallKind::External)
      callee = calleeNamed(call.callee, call.kind == CallKind::Internal);
    const auto& names = call.kind == CallKind::Internal ? own : externalNames_;
    const auto named = callee.name != 0 ? names.find(call.callee) : names.end();
    const bool isC = named != names.end() && !named->second->table->isTagged();
    function.calls.push_back({&call, isC ? named->second : nullptr, callee, call.site});
  }
}

const Function& Program::functionOfSite(std::uint32_t site) const {
  return *std::prev(std::ranges::upper_bound(functions_, site, {}, &Function::firstSite));
}

const format::Site& Program::site(std::uint32_t site) const {
  const Function& function = functionOfSite(site);
  return function.table->sites[site - function.firstSite];
}

Location Program::locationOf(std::uint32_t site) const {
  if (site >= siteCount_) return {};
  const Function& function = functionOfSite(site);
  return function.locationOf(site - function.firstSite);
}

std::uint64_t Program::functionAddress(std::string_view name) const {
  const auto symbol = symbolAddresses_.find(name);
  return symbol != symbolAddresses_.end() ? symbol->second : 0;
}

std::string_view Program::functionNameAt(std::uint64_t address) const {
  const auto symbol = symbolNames_.find(address);
  return symbol != symbolNames_.end() ? symbol->second : "";
}

std::string_view Program::typeSymbolAt(std::uint64_t address) const {
  // The pointer to a vtable is past its first word, and may be just past its last.
  auto symbol = typeSymbols_.upper_bound(address);
  if (symbol == typeSymbols_.begin()) return {};
  --symbol;
  if (symbol->first == address && symbol->second->name.starts_with("_ZTV") && symbol != typeSymbols_.begin()) --symbol;
  return address - symbol->first <= symbol->second->size ? std::string_view(symbol->second->name) : "";
}

const format::AddressEntry* Program::threadLocal(const Module& module, std::uint32_t global,
                                                 std::uint32_t thread) const {
  const auto found = threadLocals_.find({thread, module.entry->firstFunction, global});
  return found != threadLocals_.end() ? found->second : nullptr;
}

std::vector<Range> Program::threadLocalsOf(std::uint32_t thread) const {
  std::vector<Range> ranges;
  for (auto next = threadLocals_.lower_bound({thread, 0, 0});
       next != threadLocals_.end() && next->second->thread == thread; ++next) {
    const auto module = modulesById_.find(next->second->module);
    if (module == modulesById_.end() || next->second->global >= module->second->addresses.size()) continue;
    const format::ModuleTable& table = *module->second->table;
    ranges.push_back(Range::at(next->second->address, table.types[table.globals[next->second->global].type].size));
  }
  return ranges;
}

std::uint64_t Program::errnoOf(std::uint32_t thread) const {
  const auto found = threadLocals_.find({thread, 0, static_cast<std::uint32_t>(LibraryAddress::Errno)});
  return found != threadLocals_.end() ? found->second->address : 0;
}

}  // namespace reel::replay
