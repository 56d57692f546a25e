// A function with described effects is called through a stand-in with the same parameters, which records them.
#pragma once

#include <map>
#include <string>

#include "rewrite/cxx/callees.h"

namespace reel::instrumenter::cxx {

class Described {
 public:
  explicit Described(Unit& unit) : unit_(unit) {}

  /// The name to call at `offset`; empty if there is no place for the stand-in before that.
  std::string standInFor(const Callee& callee, const std::string& spelling, unsigned offset, std::size_t argumentCount);

  std::string builtins;     // the stand-ins for the top of the unit
  std::vector<Edit> edits;  // those that follow a declaration

 private:
  struct StandIn {
    std::string name;
    unsigned offset = 0;
  };
  [[nodiscard]] std::string definitionOf(const Callee& callee, const std::string& name, const std::string& real,
                                         std::size_t argumentCount, bool isInLibrary) const;

  Unit& unit_;
  std::map<std::pair<const void*, std::string>, StandIn> standIns_;
};

/// Whether it is a builtin that takes operands of any type.
bool isGeneric(const Callee& callee);

}  // namespace reel::instrumenter::cxx
