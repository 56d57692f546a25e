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
};

/// Nothing if the compiler refuses the flags.
std::optional<Toolchain> askToolchain(const RealCompiler& compiler, const CommandLine& line,
                                      const std::string& language);

/// Compiles one source to `output`, with hooks wherever the compiler accepts them. Its diagnostics and exit status
/// are those that the compiler gives for the source as it was.
int compileWithHooks(const RealCompiler& compiler, const Toolchain& toolchain, const CommandLine& line,
                     const std::string& source, const std::string& output);

}  // namespace reel::instrumenter
