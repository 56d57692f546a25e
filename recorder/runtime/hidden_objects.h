// Locals of library code, and some temporaries, are initialised with no record. Their bytes still have what replay knew
// of an earlier object there, so project code must not come upon them unawares.
#pragma once

#include "shared/hooks.h"

namespace reel::runtime {

/// Records the object if `flags` say that it may be such a one.
int showIfHidden(unsigned flags, const volatile void* object, unsigned long size);

}  // namespace reel::runtime
