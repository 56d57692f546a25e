#include "wrapper/toolchain.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace reel::instrumenter {

using Role = CommandLine::Role;

namespace {

constexpr std::array kMacros{"__STDC_VERSION__",
                             "__cplusplus",
                             "__STRICT_ANSI__",
                             "__cpp_sized_deallocation",
                             "__clang_patchlevel__",
                             "__x86_64__",
                             "__LP64__",
                             "__gnu_linux__",
                             "__GNUC__",
                             "_OPENMP",
                             "__OPTIMIZE__",
                             "__FAST_MATH__"};

/// A header with a line for each macro that is defined: its name in quotes, and its value.
std::string probeText() {
  std::string text;
  for (const char* name : kMacros) text += fmt::format("#ifdef {0}\n\"{0}\"={0}\n#endif\n", name);
  return text;
}

/// Takes out what a header has become, from the line that marks its start to the one that marks the return from it.
std::optional<std::string> cutHeader(std::string& text, const std::string& name) {
  const std::size_t start = text.find("/" + name + "\" 1");
  const std::size_t back = text.find("\n#", text.find('\n', text.rfind("/" + name + "\"")));
  if (start == std::string::npos || back == std::string::npos) return std::nullopt;
  const std::size_t begin = text.rfind('\n', start) + 1;
  std::string header = text.substr(begin, text.find('\n', back + 1) + 1 - begin);
  text.erase(begin, header.size());
  return header;
}

Toolchain toolchainOf(llvm::StringRef macros, const CommandLine& line, const std::string& language) {
  const auto valueOf = [&](std::string_view name) {
    return macros.split(fmt::format("\"{}\"=", name)).second.split('\n').first.trim();
  };
  const auto has = [&](std::string_view name) { return !valueOf(name).empty(); };
  const llvm::StringRef version = valueOf("__STDC_VERSION__");
  const char* year = version < "199901" ? "89"
                     : version < "2011" ? "99"
                     : version < "2017" ? "11"
                     : version < "2018" ? "17"
                     : version < "2024" ? "23"
                                        : "2y";
  const llvm::StringRef cxxVersion = valueOf("__cplusplus");
  const char* cxxYear = cxxVersion < "2012"   ? "11"
                        : cxxVersion < "2015" ? "14"
                        : cxxVersion < "2018" ? "17"
                        : cxxVersion < "2021" ? "20"
                        : cxxVersion < "2024" ? "23"
                                              : "26";
  Words dialect{fmt::format("-std={}{}{}", has("__STRICT_ANSI__") ? "c" : "gnu", cxxVersion.empty() ? "" : "++",
                            cxxVersion.empty() ? year : cxxYear)};
  if (!cxxVersion.empty())
    dialect.emplace_back(has("__cpp_sized_deallocation") ? "-fsized-deallocation" : "-fno-sized-deallocation");
  const bool hasSupportedLibrary = cxxVersion.empty() || (cxxVersion >= "2011" && !line.has("-stdlib=libc++"));
  return Toolchain{
      has("__clang_patchlevel__") ? Compiler::Clang : Compiler::Gcc,
      language,
      dialect,
      hasSupportedLibrary && has("__x86_64__") && has("__LP64__") && has("__gnu_linux__") && has("__GNUC__"),
      has("_OPENMP"),
      has("__OPTIMIZE__"),
      has("__OPTIMIZE__") && !has("__FAST_MATH__") &&
          std::strtol(valueOf("__GNUC__").str().c_str(), nullptr, 10) >= 12};
}

}  // namespace

std::string preprocess(const RealCompiler& compiler, const Words& flags, const std::string& language,
                       const std::string& source, const std::string& input) {
  const std::string file = compiler.scratchFile("plain.i");
  const int status = compiler.run(flags + Words{kDefinesHooks, "-w", "-E", "-x", language, source, "-o", file},
                                  {.input = input, .errors = "/dev/null"});
  return status == 0 ? readFile(file) : "";
}

std::optional<Toolchain> askToolchain(const RealCompiler& compiler, const CommandLine& line,
                                      const std::string& language) {
  const std::string name = "reel-probe.h";
  const Words probe{"-include", compiler.scratchFile(name)};
  if (!writeFile(probe.back(), probeText())) return std::nullopt;
  const auto first = std::ranges::find_if(line.arguments(), [&](const CommandLine::Argument& argument) {
    return argument.role == Role::Source && argument.language == language &&
           std::filesystem::is_regular_file(argument.words.front());
  });
  if (first != line.arguments().end()) {
    std::string text =
        preprocess(compiler, line.words({Role::Common, Role::Preprocessor}) + probe, language, first->words.front());
    if (const auto macros = cutHeader(text, name)) {
      Toolchain toolchain = toolchainOf(*macros, line, language);
      toolchain.source = first->words.front();
      toolchain.text = std::move(text);
      return toolchain;
    }
  }
  const std::string macros = preprocess(compiler, line.words({Role::Common}) + probe, language, "/dev/null");
  return macros.empty() ? std::nullopt : std::optional(toolchainOf(macros, line, language));
}

}  // namespace reel::instrumenter
