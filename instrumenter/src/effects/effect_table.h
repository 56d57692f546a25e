#pragma once

#include <toml++/toml.h>

#include "reel/instrumenter/effects.h"

namespace reel::instrumenter {

/// Reads the table [effects] of a file.
[[nodiscard]] Result<void> addEffects(EffectTable& table, const toml::table& section, const std::string& file,
                                      bool isBuiltIn);

/// An error as compilers print it.
inline Result<void> mistake(const std::string& file, const toml::source_region& where, std::string_view cause) {
  return badInput("{}:{}: error: {}", file, where.begin.line, cause);
}

}  // namespace reel::instrumenter
