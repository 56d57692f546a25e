// The hook interface, as the runtime defines it: the only symbols that it exports.
#pragma once

extern "C" {
#pragma GCC visibility push(default)
// clang-format off
#include "reel/format/hooks.h"
#include "reel/format/cxx_hooks.h"
#define __REEL_HOOKS 1
#include "reel.h"
// clang-format on
#pragma GCC visibility pop
}
