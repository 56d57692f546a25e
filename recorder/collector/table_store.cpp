#include "collector/table_store.h"

#include <fnmatch.h>

#include <algorithm>

#include "reel/format/module_table.h"

namespace reel::recorder {
namespace {

bool matches(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

}  // namespace

Result<void> TableStore::add(const format::TableEntry& table) {
  const std::scoped_lock lock(mutex_);
  if (chosen_.contains(table.hash)) return {};
  auto chosen = choose(table);
  if (!chosen) return failure(chosen);
  chosen_.emplace(table.hash, std::move(*chosen));
  dump_.append({.content = table});
  return {};
}

Result<TableStore::Chosen> TableStore::choose(const format::TableEntry& table) const {
  Chosen chosen;
  if (options_.off.empty() && options_.from.empty()) return chosen;
  const auto module = format::unpackModuleTable(table.message);
  if (!module) return failure(module);
  for (std::uint32_t i = 0; i < module->functions.size(); ++i) {
    const format::Function& function = module->functions[i];
    const auto switchesOff = [&](const std::string& pattern) {
      const std::string& path = module->files[function.file].path;
      const bool namesFile = pattern.find_first_of("./") != std::string::npos;
      return namesFile ? matches(pattern, path) || matches("*/" + pattern, path) : matches(pattern, function.name);
    };
    if (std::ranges::any_of(options_.off, switchesOff)) {
      chosen.off.push_back(i);
    } else if (!options_.from.empty() && ("::" + function.name).ends_with("::" + options_.from)) {
      chosen.starts.push_back(i);
    }
  }
  return chosen;
}

std::optional<TableStore::Chosen> TableStore::functionsChosen(std::uint64_t hash) const {
  const std::scoped_lock lock(mutex_);
  const auto found = chosen_.find(hash);
  return found != chosen_.end() ? std::optional(found->second) : std::nullopt;
}

bool TableStore::hasStart() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(chosen_, [](const auto& table) { return !table.second.starts.empty(); });
}

}  // namespace reel::recorder
