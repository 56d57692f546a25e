// The bytes of a chunk. Inside a function they are untagged, and its instructions say what they mean. While a call is
// under way, and outside all frames, each record starts with a Tag. The runtime includes this, so it needs no library.
#pragma once

#include <cstdint>

namespace reel::format {

/// Changes with every change to instructions, records or the hook interface.
inline constexpr std::uint32_t kEncoding = 1;

enum class Tag : std::uint8_t {
  Enter = 1,  // 3 bytes of function id; the tag and id open the function's first record
  Resume,     // the call is over; opens the caller's next record
  CleanedUp,  // Resume, after a cleanup function; an unwinding thread writes it at other calls too
  Returned,   // the callee is back, and its effects follow
  TailCall,   // the caller is gone, and the callee returns in its place
  Errno,      // 4 bytes: the thread's errno
  Keyframe,   // KeyframeRecord, then its frames, innermost first: FrameRecord and slots; then its objects: Saw
  Stamp,      // StampRecord
  // All from here on are a RangeRecord. The first six are followed by its bytes.
  Wrote,
  Provided,    // as Wrote, in memory that belongs to a library
  Recaptured,  // as Wrote, for bytes that the callee may have left alone
  Read,
  Saw,      // bytes that the runtime looked at, and the program did not
  Filled,   // one byte follows, which stands for all
  Changed,  // written, and not recorded
  Allocated,
  Freed,      // size 0: the whole block that starts here
  Resized,    // the block that starts here has a new size
  Inherited,  // this new block got the contents of the one that was just freed
  Escaped,    // unrecorded code may keep this pointer
  Lent,       // the callee changes these bytes between its callbacks
  Reclaimed,  // the end of Lent
  Loaded,     // an image was mapped here
  Shared,     // another process or a device can write here
};

struct [[gnu::packed]] KeyframeRecord {
  Tag tag = Tag::Keyframe;
  std::uint8_t unwinds = 0;      // 1 after longjmp: the frames above these are gone for good
  std::uint32_t depth = 0;       // frames on the stack
  std::uint16_t frameCount = 0;  // of which so many follow
  std::uint16_t objectCount = 0;
};

struct [[gnu::packed]] FrameRecord {
  std::uint32_t function = 0;
  std::uint32_t site = 0;
  std::uint16_t slotCount = 0;
};

/// Stamps come from one counter per process, so they order all its threads.
struct [[gnu::packed]] StampRecord {
  Tag tag = Tag::Stamp;
  std::uint64_t stamp = 0;
  std::uint64_t timeNs = 0;
};

struct [[gnu::packed]] RangeRecord {
  Tag tag = Tag::Wrote;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
};

enum class ChunkEnding : std::uint8_t {
  Open,       // the process ended while it was being filled
  InCall,     // closed while a call was under way, or outside all frames
  AtCheck,    // closed at a Check instruction
  Faulted,    // as Open, and its own thread got the fatal signal
  Abandoned,  // a jump left the frames behind
  Last,       // its thread ended
};

enum class LibraryAddress : std::uint8_t {
  Described,  // a function whose effects are known, also when it is called through a pointer
  Errno,
};

/// A slot of the shadow frame holds this while its variable has no value. It is no canonical address, and no
/// narrower type extends to it.
inline constexpr std::uint64_t kPoison = 0xA5E1D3C7B2F09D6BULL;

inline constexpr std::uint32_t kChunkBytes = 256 * 1024;
/// Hooks write at most this much between two checks of the chunk's limit.
inline constexpr std::uint32_t kSlackBytes = 16 * 1024;

/// The shadow frame's `site` has the site below these bits, and the count of objects in scope above.
inline constexpr unsigned kSiteBits = 20;
/// The shadow frame's `check` has its slot count below these bits, and a hash of its link above.
inline constexpr unsigned kSlotCountBits = 12;
inline constexpr unsigned kFunctionIdBits = 24;

}  // namespace reel::format
