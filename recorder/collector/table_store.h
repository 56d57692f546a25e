#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "collector/journal.h"

namespace reel::recorder {

struct FunctionName {
  std::string name;
  std::shared_ptr<const std::string> file;

  [[nodiscard]] bool matches(const std::string& pattern) const;
  [[nodiscard]] bool isNamed(const std::string& tail) const { return ("::" + name).ends_with("::" + tail); }
};

/// The module tables of all processes. Each goes into the journal once.
class TableStore {
 public:
  explicit TableStore(Journal& journal) : journal_(journal) {}

  /// One that `isShipped` goes into dumps. Any other is from a stripped program's debug file, and gives only names.
  void add(const format::TableEntry& table, bool isShipped);
  /// Empty for a table that was never added. The list lasts as long as the store.
  [[nodiscard]] std::span<const FunctionName> functionsOf(std::uint64_t hash);

 private:
  struct Table {
    std::string lz4;  // until the names are needed
    std::uint32_t size = 0;
    bool isShipped = false;
    std::vector<FunctionName> functions;
  };

  Journal& journal_;
  std::mutex mutex_;
  std::map<std::uint64_t, Table> tables_;
};

}  // namespace reel::recorder
