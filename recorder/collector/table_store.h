#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "reel/format/dump_writer.h"

namespace reel::recorder {

/// Puts each module table into the dump once, however many processes load it, and knows which functions are on.
class TableStore {
 public:
  TableStore(format::DumpWriter& dump, std::vector<std::string> offPatterns)
      : dump_(dump), offPatterns_(std::move(offPatterns)) {}

  [[nodiscard]] Result<void> add(const format::TableEntry& table);
  /// The indices of the functions whose hooks stay off; nothing if the table is unknown.
  [[nodiscard]] std::optional<std::vector<std::uint32_t>> functionsOff(std::uint64_t hash) const;

 private:
  [[nodiscard]] Result<std::vector<std::uint32_t>> findOff(const format::TableEntry& table) const;

  format::DumpWriter& dump_;
  std::vector<std::string> offPatterns_;
  mutable std::mutex mutex_;
  std::map<std::uint64_t, std::vector<std::uint32_t>> off_;
};

}  // namespace reel::recorder
