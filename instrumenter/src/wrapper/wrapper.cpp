#include "reel/instrumenter/wrapper.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <set>
#include <utility>

#include "wrapper/compile.h"
#include "wrapper/link.h"

namespace reel::instrumenter {

namespace fs = std::filesystem;
using Goal = CommandLine::Goal;
using Role = CommandLine::Role;

namespace {

/// Set while the real compiler runs, in case that is this wrapper again, or ccache in front of it.
constexpr const char* kDepthVariable = "REEL_WRAPPER_DEPTH";
constexpr int kDeepestWrapper = 4;

bool isHeader(const CommandLine::Argument& argument) {
  return argument.role == Role::OtherInput &&
         (argument.language.ends_with("header") ||
          llvm::is_contained({".h", ".hh", ".hpp", ".hxx", ".H"},
                             fs::path(argument.words.front()).extension().string()));
}

std::string outputFor(const CommandLine& line, const std::string& source) {
  if (!line.output().empty()) return line.output();
  return fs::path(source).filename().replace_extension(line.goal() == Goal::Assembly ? ".s" : ".o");
}

int build(const RealCompiler& compiler, const std::map<std::string, Toolchain>& toolchains, const CommandLine& line,
          bool isCxxDriver) {
  const bool links = line.goal() == Goal::Link;
  Words rest;  // the command for all but the sources
  bool hasOtherInputs = false;
  int worst = 0;
  for (const CommandLine::Argument& argument : line.arguments()) {
    if (argument.role == Role::Source) {
      const std::string& source = argument.words.front();
      const std::string output =
          links ? compiler.scratchFile(fmt::format("{}-{}.o", rest.size(), fs::path(source).stem().string()))
                : outputFor(line, source);
      worst = std::max(worst, compileWithHooks(compiler, toolchains.at(argument.language), line, source, output));
      if (links) rest.push_back(output);
    } else if (argument.role == Role::OtherInput && !argument.language.empty()) {
      rest = rest + Words{"-x", argument.language, argument.words.front(), "-x", "none"};
    } else if (argument.role != Role::Language) {
      rest = rest + argument.words;
    }
    hasOtherInputs = hasOtherInputs || argument.role == Role::OtherInput;
  }
  if (toolchains.begin()->second.compiler == Compiler::Clang) rest.emplace_back("-Qunused-arguments");
  if (!links) return hasOtherInputs ? std::max(worst, compiler.run(rest)) : worst;
  return worst != 0 ? worst : linkWithRuntime(compiler, line, rest, isCxxDriver);
}

}  // namespace

int runWrapped(std::string compiler, std::vector<std::string> arguments, bool isCxxDriver) {
  std::string cache;
  if (isCache(compiler) && !arguments.empty()) {
    cache = std::exchange(compiler, arguments.front());
    arguments.erase(arguments.begin());
  }
  const char* depthText = std::getenv(kDepthVariable);
  const int depth = depthText != nullptr ? static_cast<int>(std::strtol(depthText, nullptr, 10)) : 0;
  const auto real =
      depth < kDeepestWrapper
          ? RealCompiler::find(compiler, cache)
          : badInput("'{}' leads back to this wrapper; set REEL_CC or REEL_CXX to the real compiler", compiler);
  if (!real) {
    fmt::print(stderr, "reel-cc: error: {}\n", real.error().message);
    return 2;
  }
  setenv(kDepthVariable, std::to_string(depth + 1).c_str(), 1);

  isCxxDriver = isCxxDriver || fs::path(compiler).filename().string().find("++") != std::string::npos;
  CommandLine line(arguments, isCxxDriver);
  const bool makesHeaders = std::ranges::any_of(line.arguments(), isHeader);
  if (makesHeaders || !line.words({Role::Source}).empty()) {
    arguments = Words{"-idirafter", runtimeFolder() / "include"} + arguments;
    line = CommandLine(arguments, isCxxDriver);
  }
  const auto inputs = line.words({Role::Source, Role::OtherInput});
  const bool hasWork = line.goal() == Goal::Link
                           ? !makesHeaders
                           : !line.words({Role::Source}).empty() && (inputs.size() == 1 || line.output().empty());
  if (depth != 0 || line.goal() == Goal::Other || !hasWork) return (*real)->run(arguments);
  std::set<std::string> languages;
  for (const CommandLine::Argument& argument : line.arguments()) {
    if (argument.role == Role::Source) languages.insert(argument.language);
  }
  if (languages.empty()) languages.emplace(isCxxDriver ? "c++" : "c");
  std::map<std::string, Toolchain> toolchains;
  for (const std::string& language : languages) {
    const auto toolchain = askToolchain(**real, line, language);
    if (!toolchain) return (*real)->run(arguments);
    toolchains.emplace(language, *toolchain);
  }
  const bool lacksLibc = (line.has("-nostdlib") || line.has("-nodefaultlibs")) && line.goal() == Goal::Link &&
                         !line.has("-r") && !line.has("-shared") && !line.has("-lc");
  const bool isSupported = std::ranges::all_of(toolchains, [](const auto& entry) { return entry.second.isSupported; });
  if (isSupported && !lacksLibc) return build(**real, toolchains, line, isCxxDriver);
  fmt::print(stderr,
             "reel-cc: warning: building without hooks, since Reel records only x86-64 Linux programs that use glibc, "
             "and C++11 or later with libstdc++\n");
  return (*real)->run(arguments);
}

}  // namespace reel::instrumenter
