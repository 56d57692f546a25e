#include "collector/table_store.h"

#include <utility>

#include "reel/format/module_table.h"
#include "reel/format/patterns.h"

namespace reel::recorder {

bool FunctionName::matches(const std::string& pattern) const { return format::matchesFunction(pattern, name, *file); }

void TableStore::add(const format::TableEntry& table, bool isShipped) {
  const std::scoped_lock lock(mutex_);
  const auto [known, isNew] = tables_.try_emplace(table.hash);
  if (isNew) known->second = {std::string(table.message.lz4), table.message.size};
  if (isShipped && !std::exchange(known->second.isShipped, true)) journal_.append({.content = table});
}

std::span<const FunctionName> TableStore::functionsOf(std::uint64_t hash) {
  const std::scoped_lock lock(mutex_);
  const auto found = tables_.find(hash);
  if (found == tables_.end()) return {};
  Table& table = found->second;
  const std::string lz4 = std::exchange(table.lz4, {});
  if (const auto module = format::unpackModuleTable({table.size, lz4}); !lz4.empty() && module) {
    std::vector<std::shared_ptr<const std::string>> files;
    files.reserve(module->files.size());
    for (const format::SourceFile& file : module->files)
      files.push_back(std::make_shared<const std::string>(file.path));
    for (const format::Function& function : module->functions)
      table.functions.push_back({function.name, files[function.file]});
  }
  return table.functions;
}

}  // namespace reel::recorder
