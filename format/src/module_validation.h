#pragma once

#include "reel/format/module_table.h"

namespace reel::format {

/// Whether every index, slot and jump of the table is in range.
bool isConsistent(const ModuleTable& table);

}  // namespace reel::format
