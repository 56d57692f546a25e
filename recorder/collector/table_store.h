#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "reel/format/dump_writer.h"
#include "reel/recorder/record.h"

namespace reel::recorder {

/// The module tables of all processes. Each goes into the dump once.
class TableStore {
 public:
  /// The functions of one table that the options name, in order.
  struct Chosen {
    std::vector<std::uint32_t> off;
    std::vector<std::uint32_t> starts;
  };

  TableStore(format::DumpWriter& dump, const RecordOptions& options) : dump_(dump), options_(options) {}

  [[nodiscard]] Result<void> add(const format::TableEntry& table);
  /// Nothing for a table that was never added.
  [[nodiscard]] std::optional<Chosen> functionsChosen(std::uint64_t hash) const;
  /// Whether any function is one that the recording starts from.
  [[nodiscard]] bool hasStart() const;

 private:
  [[nodiscard]] Result<Chosen> choose(const format::TableEntry& table) const;

  format::DumpWriter& dump_;
  const RecordOptions& options_;
  mutable std::mutex mutex_;
  std::map<std::uint64_t, Chosen> chosen_;
};

}  // namespace reel::recorder
