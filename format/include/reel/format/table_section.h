// Module tables in an object file. The linker joins the sections of all objects, so each table has a header.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reel/format/dump_entries.h"
#include "reel/format/module_table.h"

namespace reel::format {

/// Tools take it for debug information, by its name.
inline constexpr std::string_view kTableSection = ".debug_reel";

struct SectionPiece {
  std::uint64_t hash = 0;
  std::string bytes;
};

SectionPiece toSectionPiece(const ModuleTable& table);

/// The tables point into `section`.
[[nodiscard]] Result<std::vector<TableEntry>> tablesInSection(std::string_view section);

}  // namespace reel::format
