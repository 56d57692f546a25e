#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

namespace reel::instrumenter {

/// A compiler's command line, with each option and its values kept together and sorted by what they are for.
class CommandLine {
 public:
  enum class Role : std::uint8_t {
    Common,
    Source,
    OtherInput,
    Language,      // -x
    Output,        // -o
    Stage,         // -c, -S
    Dependency,    // -MD and its like
    Preprocessor,  // must not apply again to preprocessed text
    Cosmetic,      // changes what -E prints, or makes our own text an error
    Linker,
  };
  enum class Goal : std::uint8_t { Other, Assembly, Object, Link };

  struct Argument {
    Role role = Role::Common;
    std::vector<std::string> words;
    std::string language;  // of a source, "c" or "c++"; of another input, what -x says
  };

  /// Response files are read in. A driver such as g++ takes files of C for C++.
  CommandLine(const std::vector<std::string>& words, bool isCxxDriver);

  [[nodiscard]] const std::vector<Argument>& arguments() const { return arguments_; }
  /// The words of all arguments with one of these roles, in their order.
  [[nodiscard]] std::vector<std::string> words(std::initializer_list<Role> roles) const;
  [[nodiscard]] Goal goal() const { return goal_; }
  [[nodiscard]] const std::string& output() const { return output_; }
  [[nodiscard]] bool has(std::string_view word) const;
  /// Those that change what the text means, and that Clang knows.
  [[nodiscard]] const std::vector<std::string>& parseFlags() const { return parseFlags_; }

 private:
  std::vector<Argument> arguments_;
  std::vector<std::string> parseFlags_;
  std::string output_;
  Goal goal_ = Goal::Link;
};

}  // namespace reel::instrumenter
