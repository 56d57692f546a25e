#include "collector/table_store.h"

#include <fnmatch.h>

#include <algorithm>

#include "reel/format/module_table.h"

namespace reel::recorder {

Result<void> TableStore::add(const format::TableEntry& table) {
  const std::scoped_lock lock(mutex_);
  if (off_.contains(table.hash)) return {};
  auto off = findOff(table);
  if (!off) return failure(off);
  off_.emplace(table.hash, std::move(*off));
  dump_.append({.content = table});
  return {};
}

Result<std::vector<std::uint32_t>> TableStore::findOff(const format::TableEntry& table) const {
  std::vector<std::uint32_t> off;
  if (offPatterns_.empty()) return off;
  const auto module = format::unpackModuleTable(table.message);
  if (!module) return failure(module);
  for (std::uint32_t i = 0; i < module->functions.size(); ++i) {
    const format::Function& function = module->functions[i];
    const auto matches = [&](const std::string& pattern) {
      const char* path = module->files[function.file].path.c_str();
      const bool namesFile = pattern.find_first_of("./") != std::string::npos;
      return namesFile ? fnmatch(pattern.c_str(), path, 0) == 0 || fnmatch(("*/" + pattern).c_str(), path, 0) == 0
                       : fnmatch(pattern.c_str(), function.name.c_str(), 0) == 0;
    };
    if (std::ranges::any_of(offPatterns_, matches)) off.push_back(i);
  }
  return off;
}

std::optional<std::vector<std::uint32_t>> TableStore::functionsOff(std::uint64_t hash) const {
  const std::scoped_lock lock(mutex_);
  const auto found = off_.find(hash);
  return found != off_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace reel::recorder
