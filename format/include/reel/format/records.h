// The bytes of a chunk. Inside a C function they are untagged, and its instructions say what they mean. In C++, while a
// call is under way, and outside all frames, each record starts with a Tag. The runtime includes this, so it needs no
// library.
#pragma once

#include <cstdint>

namespace reel::format {

/// Changes with every change to instructions, records or the hook interface.
inline constexpr std::uint32_t kEncoding = 6;

enum class Tag : std::uint8_t {
  Enter = 1,  // 3 bytes of function id; the tag and id open the function's first record, or its entry's words follow
  Called,     // as Enter, without an id: the function that the caller names, with the words that it passes
  Passes,     // PassesRecord and its words, for a Called or Resume that replay could not work out
  Resume,     // the call is over; opens the caller's next record
  CleanedUp,  // Resume, after a cleanup function; an unwinding thread writes it at other calls too
  Returned,   // the callee is back, and its effects follow
  TailCall,   // the caller is gone, and the callee returns in its place
  Errno,      // ErrnoRecord
  Keyframe,   // KeyframeRecord, then its frames, innermost first: FrameRecord and slots; then its objects: Saw
  Stamp,      // StampRecord
  Switched,   // hooks have been switched on since this stream's last entry, so the call under way may have had none
  Event,      // EventRecord, its name, and its value
  // Those of C++.
  Reenter,     // as Enter, for a coroutine that goes on
  Leave,       // the function returns, unwinds or suspends
  Step,        // 4 bytes: the site
  Declare,     // DeclareRecord
  Unrecorded,  // UnrecordedRecord, for code that runs, or has run
  Writing,     // a library function is about to write, and its effects follow
  Skipped,     // 3 bytes: the id of a function that is called with its hooks off
  Exposed,     // ExposedRecord
  // All from here on are a RangeRecord. The first seven are followed by its bytes.
  Wrote,
  Provided,    // as Wrote, in memory that belongs to a library
  Recaptured,  // as Wrote, for bytes that the callee may have left alone
  Read,
  Saw,      // bytes that the runtime looked at, and the program did not
  Born,     // an object that no record has given life to, as it was initialised
  Filled,   // one byte follows, which stands for all
  Changed,  // written, and not recorded
  Hidden,   // written, and secret
  Allocated,
  Freed,      // size 0: the whole block that starts here
  Resized,    // the block that starts here has a new size
  Inherited,  // this new block got the contents of the one that was just freed
  Escaped,    // unrecorded code may keep this pointer
  Lent,       // the callee changes these bytes between its callbacks
  Reclaimed,  // the end of Lent
  Popped,     // the frames that had these bytes have returned
  Loaded,     // an image was mapped here
  Shared,     // another process or a device can write here
};

/// The commonest records have a number added to one of these tags, and addresses of kShortAddressBytes.
inline constexpr std::uint8_t kSetTag = 0x30;         // + n: a slot in 2 bytes, and the n low bytes of its value
inline constexpr std::uint8_t kShortRangeTag = 0x39;  // + the tag of a RangeRecord: an address, and a size in 1 byte
inline constexpr std::uint8_t kReturnTag = 0x67;      // + n: Leave, with the n low bytes of a result
inline constexpr std::uint8_t kLoadTag = 0x70;        // + n: an address, and the n + 1 bytes that were read there
inline constexpr std::uint8_t kStoreTag = 0x78;       // + n: the same, for a write
inline constexpr std::uint8_t kStepTag = 0x80;        // + the site
inline constexpr unsigned kShortAddressBytes = 6;
static_assert(static_cast<std::uint8_t>(Tag::Shared) < kReturnTag - kShortRangeTag);

/// What a call may do that no record shows.
enum class Reach : std::uint8_t {
  Nothing,
  Library,   // write the library's own memory
  Foreign,   // also what has escaped to it
  Linked,    // also every global that is not static: it is in the same file as hooked code
  Anything,  // project code without hooks
};

/// What a statement of C++ does that no hook of its own shows.
enum CallFlags : std::uint8_t {
  kReachFlags = 7,          // the Reach of the unrecorded code that it calls
  kHidesBirths = 8,         // it puts objects on the stack, which are recorded when project code is given them
  kHidesBirthsInHeap = 16,  // the same anywhere, as in a coroutine's frame
  kMakesString = 32,        // unrecorded code makes a std::string, whose text the next one to be recorded may have
  kHandlesSecrets = 64,     // the text and the objects that it copies may be secret
  kGoesDark = 128,          // until it is over, library code records nothing either
};

/// Of a statement that calls project code which has no hooks at all, or has them off.
inline constexpr unsigned kDarkFlags = static_cast<unsigned>(Reach::Anything) | kHidesBirths | kGoesDark;

/// What the hooks of C++ note before a call or a write, for the runtime to deal with after it.
enum class NoteKind : std::uint8_t {
  Touched,  // these bytes are about to be written
  String,   // so is this std::string
  Buffer,   // so are elements of this size, as many as the Count beside it says
  Count,
  Kept,     // the callee is given this pointer, and may write these bytes
  Shown,    // the same, to something constant
  MayKeep,  // as Kept, if the callee that is expected turns out to have no hooks
  MayShow,
  Expected,  // a function of this name is about to be entered, unless it has no hooks
};
/// The name of every function that a pointer can lead to.
inline constexpr unsigned kAnyName = 1;
/// The same, where only another unit could take its address.
inline constexpr unsigned kExternalName = 2;

/// What a secret part of an object leads to, which is secret too.
enum class SecretKind : std::uint8_t {
  Bytes,
  Guess,     // the same, in a template that only some statements use for a type with secrets
  Text,      // a pointer to char; or with no size, an array of unknown length
  String,    // a std::string
  Pointers,  // any word in it may point into a block
};

enum ModuleFlags : std::uint8_t {
  kIsCxx = 1,
  kNamesSecrets = 2,
  kChecksSecrets = 4,  // its hooks ask before they record memory
  kDropsHooks = 8,     // reel.toml has left some of its functions without any
};

struct [[gnu::packed]] EventRecord {
  enum class Kind : std::uint8_t {
    // Those of reel.h, by the type of their value.
    Nothing,
    Integer,
    Real,
    Text,
    Hidden,
    // The name is "1" or "2", and the value is the text. Where it may be secret, each line of it is a '*'.
    Output,
    HiddenOutput,
    // The name is the type's mangled one, and the value an ExceptionValue and any message.
    Throw,
    Rethrow,
    Catch,
  };
  Tag tag = Tag::Event;
  Kind kind = Kind::Nothing;
  std::uint8_t nameSize = 0;
  std::uint16_t valueSize = 0;
};

struct ExceptionValue {
  std::uint64_t header = 0;  // the unwinder's, by which a catch finds its throw
  std::uint64_t object = 0;
};

/// A variable of a C++ function begins its life.
struct [[gnu::packed]] DeclareRecord {
  Tag tag = Tag::Declare;
  std::uint16_t variable = 0;
  std::uint64_t address : 8 * kShortAddressBytes = 0;
  std::uint32_t size = 0;
};

/// An argument leads into the part of the stack where the caller may have objects that no record has shown.
struct [[gnu::packed]] ExposedRecord {
  Tag tag = Tag::Exposed;
  std::uint64_t pointer : 8 * kShortAddressBytes = 0;
  std::uint64_t begin : 8 * kShortAddressBytes = 0;
  std::uint64_t end : 8 * kShortAddressBytes = 0;
};

struct UnrecordedRecord {
  Tag tag = Tag::Unrecorded;
  Reach reach = Reach::Nothing;
};

struct [[gnu::packed]] ErrnoRecord {
  Tag tag = Tag::Errno;
  std::int32_t value = 0;
};

struct [[gnu::packed]] PassesRecord {
  Tag tag = Tag::Passes;
  std::uint32_t function = 0;  // 0 for a result
  std::uint8_t wordCount = 0;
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
  std::uint64_t timeNs = 0;  // 0 where the clock was not read
};

struct [[gnu::packed]] RangeRecord {
  Tag tag = Tag::Wrote;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
};

enum class ChunkEnding : std::uint8_t {
  Open,       // the process ended, or a dump was taken, while it was being filled
  InCall,     // closed while a call was under way, or outside all frames
  AtCheck,    // closed at a Check instruction
  Faulted,    // as Open, and its own thread got the fatal signal
  Abandoned,  // a jump left the frames behind
  Last,       // its thread ended
};

enum class LibraryAddress : std::uint8_t {
  Described,  // a function whose effects are known, also when it is called through a pointer
  Errno,
  StackTop,
  StackBottom,
};

/// A slot of the shadow frame holds this while its variable has no value. It is no canonical address, and no
/// narrower type extends to it.
inline constexpr std::uint64_t kPoison = 0xA5E1D3C7B2F09D6BULL;
/// And this, for a value that is secret.
inline constexpr std::uint64_t kRedacted = kPoison - 2;

/// In the frame of a C++ function.
inline constexpr std::int16_t kResultSlot = 0;

inline constexpr std::uint32_t kChunkBytes = 256 * 1024;
/// Hooks write at most this much between two checks of the chunk's limit.
inline constexpr std::uint32_t kSlackBytes = 16 * 1024;

/// The shadow frame's `site` has the site below these bits, and the count of objects in scope above.
inline constexpr unsigned kSiteBits = 20;
/// The shadow frame's `check` has its slot count below these bits, and a hash of its link above.
inline constexpr unsigned kSlotCountBits = 12;
inline constexpr unsigned kFunctionIdBits = 23;
/// In the word of a function's id: its entry must call the runtime.
inline constexpr std::uint32_t kAsksRuntime = 1U << 31;

}  // namespace reel::format
