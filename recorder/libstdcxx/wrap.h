// The effects of libstdc++'s compiled functions. format/wrapped_symbols.h lists them for the linker's --wrap.
#pragma once

#include "shared/hooks.h"

inline bool isRecording() { return __reel_on != 0 && __reel_live >= 0; }

/// Declares the real function as realNAME, and begins the definition of what the program calls in its place. It is
/// weak, so that a program may wrap the function itself.
#define REEL_WRAP(Result, name, symbol, parameters)                    \
  Result real##name parameters asm("__real_" symbol);                  \
  [[gnu::weak]] Result wrapped##name parameters asm("__wrap_" symbol); \
  Result wrapped##name parameters
