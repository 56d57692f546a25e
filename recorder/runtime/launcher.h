// REEL_RECORD: the program starts its own collector.
#pragma once

#include "shared/session.h"

namespace reel::runtime {

/// Starts `reel collect`, as no child of ours, with a socket of this name. Returns false if it cannot.
bool launchCollector(const recorder::SessionWord& name, const recorder::SessionWord& secret);

}  // namespace reel::runtime
