#pragma once

#include <string>

#include "wrapper/toolchain.h"

namespace reel::instrumenter {

/// Compiles one source to `output`, with hooks wherever the compiler accepts them. Its diagnostics and exit status
/// are those that the compiler gives for the source as it was.
int compileWithHooks(const RealCompiler& compiler, const Toolchain& toolchain, const CommandLine& line,
                     const std::string& source, const std::string& output);

}  // namespace reel::instrumenter
