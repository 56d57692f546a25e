#pragma once

#include "rewrite/cxx/declarations.h"
#include "rewrite/cxx/hook_writer.h"

namespace reel::instrumenter::cxx {

/// Gives a body of project code its frame, its steps and the hooks in its expressions. Throws Unsupported.
format::Function addSteps(Context context, const Body& body, const Survey& survey, Insertions& out);

}  // namespace reel::instrumenter::cxx
