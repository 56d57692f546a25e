#pragma once

#include <optional>
#include <string>

#include "reel/instrumenter/rewrite.h"
#include "wrapper/command_line.h"
#include "wrapper/real_compiler.h"

namespace reel::instrumenter {

/// What the real compiler says of itself, under the user's flags.
struct Toolchain {
  Compiler compiler = Compiler::Gcc;
  std::string language;
  Words dialect;  // the flags that make Clang read the language as it does
  bool isSupported = false;
  bool usesOpenMp = false;
  bool optimises = false;
  bool lightensTwins = false;
  /// The source that it was asked with, preprocessed, which saves a run of the compiler.
  std::string source;
  std::string text;
};

/// With this, reel.h is more than nothing.
inline constexpr const char* kDefinesHooks = "-D__REEL_HOOKS";

/// Empty if the compiler fails. `input` is its standard input, unless that is empty.
std::string preprocess(const RealCompiler& compiler, const Words& flags, const std::string& language,
                       const std::string& source, const std::string& input = {});

/// Nothing if the compiler refuses the flags.
std::optional<Toolchain> askToolchain(const RealCompiler& compiler, const CommandLine& line,
                                      const std::string& language);

}  // namespace reel::instrumenter
