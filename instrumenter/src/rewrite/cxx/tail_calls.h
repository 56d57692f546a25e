// A frame keeps the optimiser from turning a call into a jump, and some recursions are too deep to run without that.
#pragma once

#include "rewrite/cxx/declarations.h"
#include "rewrite/cxx/hook_writer.h"

namespace reel::instrumenter::cxx {

/// Lets each tail call that can lead back to the function leave its frame first, unless it is being recorded and the
/// stack is shallow. The function must have no object of its own.
void hookTailCalls(Context context, const Body& body, Insertions& out);

}  // namespace reel::instrumenter::cxx
