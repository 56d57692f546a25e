// The hook interface, as the runtime defines it: the only symbols that it exports.
#pragma once

extern "C" {
#pragma GCC visibility push(default)
#include "reel/format/hooks.h"
#pragma GCC visibility pop
}
