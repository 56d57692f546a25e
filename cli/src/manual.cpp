#include "manual.h"

#include <fmt/format.h>

#include <array>
#include <ranges>

namespace reel::cli {
namespace {

constexpr std::array<std::string_view, 3> kFirstSteps{"reel-cc -O2 session_cache.c -o cache", "reel record -- ./cache",
                                                      "reel view cache.reel"};
constexpr auto kExamples = std::to_array<std::string_view>({
    "reel record -o cache.reel -- ./cache",
    "reel record -o last.reel --ring 64M -- ./cache",
    "reel recover --dir .",
    "reel ctl 4711 dump 'after the alarm'",
    "reel pack cache.reel --symbols . -o whole.reel",
    "reel tune cache.reel --budget 5%",
    "reel wrap gcc -O2 -c session_cache.c",
    "reel view cache.reel --at 'log_out#last'",
    "reel dap",
    "reel info cache.reel",
    "reel print cache.reel --at crash user 'cache->latest == session'",
    "reel stack cache.reel --at 'log_out#last'",
    "reel hits cache.reel serve --if 'user == 17' --print action",
    "reel calls cache.reel --function 'log_*'",
    "reel exceptions cache.reel --type 'std::*'",
    "reel output cache.reel error",
    "reel history cache.reel --at crash 'cache->latest' --limit 5",
    "reel why cache.reel --at crash session",
    "reel step cache.reel --at crash out --back",
    "reel next cache.reel --at crash --write 'cache->latest' --back",
    "reel profile cache.reel --sort total",
    "reel export cache.reel --to lcov > cache.info",
    "reel diff last.reel cache.reel",
    "reel check cache.reel cache.rules",
    "reel verify cache.reel",
    "reel events cache.reel 'request*'",
    "reel sensors cache.reel",
});

std::string roffOf(std::string_view text) {
  std::string roff = "\\&";
  for (const char letter : text)
    roff += letter == '-' ? "\\-" : letter == '\'' ? "\\(aq" : letter == '\\' ? "\\e" : std::string{letter};
  return roff;
}

void printExamples(std::string_view command) {
  fmt::print(".PP\n.EX\n");
  for (const auto line : std::views::split(examplesOf(command), '\n')) {
    if (!line.empty()) fmt::print("{}\n", roffOf(std::string_view(line)));
  }
  fmt::print(".EE\n");
}

}  // namespace

std::string examplesOf(std::string_view command) {
  std::string text;
  for (const std::string_view line : command.empty() ? kFirstSteps : std::span<const std::string_view>(kExamples)) {
    if (command.empty() || fmt::format("{} ", line).starts_with(fmt::format("reel {} ", command)))
      text += fmt::format("  {}\n", line);
  }
  return text;
}

void printManual(std::string_view description, std::span<const CommandHelp> commands) {
  fmt::print(R"(.TH REEL 1 "" "Reel " "User Commands"
.SH NAME
reel, reel\-cc, reel\-c++ \- a recording debugger for C and C++
.SH SYNOPSIS
.B reel
.I COMMAND
.RI [ ARGUMENT ]...
.br
.BR reel\-cc " | " reel\-c++
.IR "COMPILER ARGUMENT" ...
.SH DESCRIPTION
{}
Build with
.B reel\-cc
and
.B reel\-c++
in place of the compilers, record a run, and open its dump on any machine.
)",
             roffOf(description));
  printExamples("");
  fmt::print(".SH COMMANDS\n");
  for (const CommandHelp& command : commands) {
    fmt::print(".SS reel {}\n{}.\n", command.name, roffOf(command.description));
    for (const CommandHelp::Option& option : command.options)
      fmt::print(".TP\n\\fB{}\\fR\n{}\n", roffOf(option.usage), roffOf(option.description));
    printExamples(command.name);
  }
  fmt::print(R"(.SH ENVIRONMENT
.TP
.BR REEL_CC ", " REEL_CXX
The real compilers; without them, cc and c++.
.TP
.B REEL_CONFIG
The reel.toml to use, in place of the nearest above the source file.
.TP
.B REEL_RECORD
The options of reel record, for a program that is started without it.
.SH EXIT STATUS
0 when done, 1 when the answer is no, and 2 for bad usage or an unreadable file.
reel record has the status of its program.
.SH SEE ALSO
The manual in share/doc/reel, under the prefix that Reel is installed in.
)");
}

void printCompletions(std::span<const CommandHelp> commands, std::string_view command) {
  for (const CommandHelp& one : commands) {
    if (command.empty()) fmt::print("{}\n", one.name);
    if (one.name != command) continue;
    for (const std::string& name : one.options | std::views::transform(&CommandHelp::Option::names) | std::views::join)
      fmt::print("{}\n", name);
  }
}

}  // namespace reel::cli
