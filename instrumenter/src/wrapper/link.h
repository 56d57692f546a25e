#pragma once

#include "wrapper/command_line.h"
#include "wrapper/real_compiler.h"

namespace reel::instrumenter {

/// It has the runtime's libraries, and reel.h in its folder `include`.
std::filesystem::path runtimeFolder();

/// Runs the link that `words` describe, with the runtime. If it strips the result, the tables stay in OUTPUT.debug.
int linkWithRuntime(const RealCompiler& compiler, const CommandLine& line, Words words, bool isCxxDriver);

}  // namespace reel::instrumenter
