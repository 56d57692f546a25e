#pragma once

#include "rewrite/cxx/declarations.h"

namespace reel::instrumenter::cxx {

struct GlobalHooks {
  std::vector<Edit> edits;   // record each variable once its initialiser has run
  std::string declarations;  // for the end of the unit
  std::map<std::uint32_t, std::string> addresses;
};

/// Adds the project's variables outside functions to the module table.
GlobalHooks hookGlobals(Unit& unit, const Declarations& declarations);

}  // namespace reel::instrumenter::cxx
