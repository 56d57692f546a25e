// Pieces of C that all hooks share. __rT is the stream, __rc the start of the open record, and __rF the shadow frame.
#pragma once

#include <string>
#include <string_view>

namespace reel::instrumenter {

inline constexpr std::string_view kReload = "__rT=__reel_current;__rc=__rT->cursor;";

/// A frame that only rare paths need is never linked, so the optimiser keeps it in registers. They link a copy.
inline constexpr std::string_view kLendFrame = "if(__rN){*__rK=__rF;__reel_link(__rT,&__rK->h,__ri,__rN-1);}";
inline constexpr std::string_view kTakeFrameBack = "if(__rN)__rT->top=__rK->h.parent;";

/// Sends the next entry or return to the runtime, which records the words that are passed.
inline constexpr std::string_view kUnexpected = "if(__reel_current->limit)__reel_current->limit=0;";

/// Declares what keeps a secret function, and all that it calls, out of the records.
inline constexpr std::string_view kMute =
    "__attribute__((__cleanup__(__reel_unmute))) void*__rq=__reel_mute(__builtin_frame_address(0));";
inline constexpr std::string_view kMuteInCxx =
    "__attribute__((__cleanup__(__reel_unmutes))) "
    "void*__rq=__reel::on()?__reel_mute(__builtin_frame_address(0)):nullptr;";

/// Moves the cursor past a record of that size, with a compiler barrier on both sides.
std::string publish(unsigned bytes);

/// The declarations that hooks need, for the top of a translation unit.
std::string hookPrelude();
std::string cxxHookPrelude(bool isCxx14);

/// The symbol that is linked only if the function with this symbol has hooks.
std::string markerFor(std::string_view symbol);

}  // namespace reel::instrumenter
