#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "reel/format/result.h"
#include "reel/instrumenter/configuration.h"

namespace reel::instrumenter {

enum class Compiler : std::uint8_t { Gcc, Clang };

struct RewriteOptions {
  std::string name;  // of the source file
  Compiler compiler = Compiler::Gcc;
  std::vector<std::string> parseFlags;  // for Clang: those that change what the text means
  Configuration configuration;
  bool isCxx = false;
  bool audit = false;
  bool usesOpenMp = false;
  bool optimises = false;
  bool lightensTwins = false;               // the compiler can optimise one function less, and keep all its other flags
  std::map<unsigned, std::string> refused;  // functions to leave as they are, by their HookedFunction::id, and why
};

struct HookedFunction {
  unsigned id = 0;
  std::string file;  // as the compiler names it
  unsigned firstLine = 0;
  unsigned lastLine = 0;
};

struct Rewritten {
  std::string text;  // preprocessed, with hooks and the module table
  std::vector<HookedFunction> hooked;
  std::vector<std::string> warnings;  // one for each function that stays as it was
  std::string mistake;                // in reel.toml; then there is no text
};

/// Adds hooks to one translation unit, as the real compiler preprocessed it.
[[nodiscard]] Result<Rewritten> rewrite(const std::string& preprocessed, const RewriteOptions& options);

}  // namespace reel::instrumenter
