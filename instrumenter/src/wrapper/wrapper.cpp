#include "reel/instrumenter/wrapper.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "wrapper/compile.h"

namespace reel::instrumenter {

namespace fs = std::filesystem;
using Goal = CommandLine::Goal;
using Role = CommandLine::Role;

namespace {

/// Set while the real compiler runs, in case that is this wrapper again, or ccache in front of it.
constexpr const char* kDepthVariable = "REEL_WRAPPER_DEPTH";
constexpr int kDeepestWrapper = 4;

/// A program has the runtime inside it, and exports it. A shared library uses the program's, or else loads its own.
Words runtimeFor(const CommandLine& line) {
  const fs::path folder = (fs::read_symlink("/proc/self/exe").parent_path() / REEL_RUNTIME_FOLDER).lexically_normal();
  if (line.has("-r")) return {};
  if (line.has("-shared")) {
    return {"-Wl,--push-state,--as-needed",
            folder / "libreel_runtime.so",
            "-Wl,--pop-state",
            "-Xlinker",
            "-rpath",
            "-Xlinker",
            folder};
  }
  const bool isStatic = line.has("-static") || line.has("--static") || line.has("-static-pie");
  return Words{"-Wl,--push-state,--whole-archive", folder / "libreel_runtime.a"} +
         (isStatic ? Words{} : Words{folder / "libreel_longjmp.a"}) +
         Words{"-Wl,--pop-state", "-Wl,--export-dynamic-symbol=__reel_*"};
}

std::string outputFor(const CommandLine& line, const std::string& source) {
  if (!line.output().empty()) return line.output();
  return fs::path(source).filename().replace_extension(line.goal() == Goal::Assembly ? ".s" : ".o");
}

int build(const RealCompiler& compiler, const Toolchain& toolchain, const CommandLine& line) {
  const bool links = line.goal() == Goal::Link;
  Words rest;  // the command for all but the C sources
  bool hasOtherInputs = false;
  int worst = 0;
  for (const CommandLine::Argument& argument : line.arguments()) {
    if (argument.role == Role::CSource) {
      const std::string& source = argument.words.front();
      const std::string output =
          links ? compiler.scratchFile(fmt::format("{}-{}.o", rest.size(), fs::path(source).stem().string()))
                : outputFor(line, source);
      worst = std::max(worst, compileWithHooks(compiler, toolchain, line, source, output));
      if (links) rest.push_back(output);
    } else if (argument.role == Role::OtherInput && !argument.language.empty()) {
      rest = rest + Words{"-x", argument.language, argument.words.front(), "-x", "none"};
    } else if (argument.role != Role::Language) {
      rest = rest + argument.words;
    }
    hasOtherInputs = hasOtherInputs || argument.role == Role::OtherInput;
  }
  if (toolchain.compiler == Compiler::Clang) rest.emplace_back("-Qunused-arguments");
  if (!links) return hasOtherInputs ? std::max(worst, compiler.run(rest)) : worst;
  return worst != 0 ? worst : compiler.run(rest + runtimeFor(line));
}

}  // namespace

int runWrapped(const std::string& compiler, const std::vector<std::string>& arguments) {
  const char* depthText = std::getenv(kDepthVariable);
  const int depth = depthText != nullptr ? static_cast<int>(std::strtol(depthText, nullptr, 10)) : 0;
  const auto real = depth < kDeepestWrapper
                        ? RealCompiler::find(compiler)
                        : badInput("'{}' leads back to this wrapper; set REEL_CC to the real compiler", compiler);
  if (!real) {
    fmt::print(stderr, "reel-cc: error: {}\n", real.error().message);
    return 2;
  }
  setenv(kDepthVariable, std::to_string(depth + 1).c_str(), 1);

  const CommandLine line(arguments);
  const auto inputs = line.words({Role::CSource, Role::OtherInput});
  const bool makesHeaders = std::ranges::any_of(line.arguments(), [](const CommandLine::Argument& argument) {
    return argument.role == Role::OtherInput &&
           (argument.language.ends_with("header") || argument.words.front().ends_with(".h"));
  });
  const bool hasWork = line.goal() == Goal::Link
                           ? !makesHeaders
                           : !line.words({Role::CSource}).empty() && (inputs.size() == 1 || line.output().empty());
  const auto toolchain =
      depth == 0 && line.goal() != Goal::Other && hasWork ? askToolchain(**real, line) : std::nullopt;
  const bool lacksLibc = (line.has("-nostdlib") || line.has("-nodefaultlibs")) && line.goal() == Goal::Link &&
                         !line.has("-r") && !line.has("-shared") && !line.has("-lc");
  if (toolchain && toolchain->isSupported && !lacksLibc) return build(**real, *toolchain, line);
  if (toolchain)
    fmt::print(
        stderr,
        "reel-cc: warning: building without hooks, since Reel records only x86-64 Linux programs that use glibc\n");
  return (*real)->run(arguments);
}

}  // namespace reel::instrumenter
