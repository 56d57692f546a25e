#pragma once

#include "rewrite/parse.h"
#include "rewrite/unit.h"

namespace reel::instrumenter::cxx {

/// Adds hooks to a translation unit of C++.
Rewritten rewriteUnit(Unit& unit);

/// Through C++17, libstdc++ leaves the members of std::string to its compiled part, which has no hooks. This blanks
/// the declarations that say so.
std::string withOwnStrings(std::string text);

}  // namespace reel::instrumenter::cxx
