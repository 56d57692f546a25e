// The help's examples, the man page and shell completion. The last two are made from the parser's own tables.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace reel::cli {

struct CommandHelp {
  struct Option {
    std::vector<std::string> names;  // none for a positional one
    std::string usage;
    std::string description;
  };
  std::string name;
  std::string description;
  std::vector<Option> options;
};

/// A line for each. An empty name is `reel` itself.
std::string examplesOf(std::string_view command);

void printManual(std::string_view description, std::span<const CommandHelp> commands);
/// The commands, or else the options of one, each on a line.
void printCompletions(std::span<const CommandHelp> commands, std::string_view command);

}  // namespace reel::cli
