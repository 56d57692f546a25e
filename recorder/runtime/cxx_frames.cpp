// The hooks of C++ that need a frame. Each changes the frame only once it has room for its record, so that a keyframe
// always agrees with the records before it.
#include <bit>
#include <span>
#include <utility>

#include "runtime/connection.h"
#include "runtime/hidden_objects.h"
#include "runtime/keyframe.h"
#include "runtime/secrets.h"
#include "runtime/short_records.h"
#include "runtime/switching.h"
#include "runtime/thread.h"
#include "shared/switches.h"

using namespace reel;
using namespace reel::runtime;
using format::Tag;

namespace {

std::uint64_t* slotsOf(__reel_cxx_frame* frame) { return reinterpret_cast<std::uint64_t*>(frame + 1); }

unsigned bytesIn(std::uint64_t bits) { return (std::bit_width(bits) + 7) / 8; }

[[gnu::always_inline]] inline int set(__reel_stream& stream, __reel_cxx_frame* frame, unsigned slot,
                                      std::uint64_t bits) {
  const unsigned bytes = bytesIn(bits);
  slotsOf(frame)[slot] = bits;
  addShort(stream, (format::kSetTag + bytes) | slot << 8, 3, bits, bytes);
  return 0;
}

/// The stream has room, and the caller's calls need no record.
[[gnu::always_inline]] inline void link(__reel_stream& stream, __reel_cxx_frame* frame, unsigned id, unsigned slots,
                                        unsigned words) {
  Writer::of(&stream).calls.enter(*frame);
  frame->is_suspended = 0;
  frame->h.parent = stream.top;
  frame->h.depth = 0;
  frame->h.check = slots;
  frame->h.check = checkOf(frame->h);
  stream.top = &frame->h;
  slotOf(stream).calmLimit = stream.limit;
  std::memcpy(stream.cursor, &id, sizeof id);
  copyShort(stream.cursor + sizeof id, reinterpret_cast<unsigned char*>(slotsOf(frame) + 1),
            words * sizeof(std::uint64_t));
  publish(stream, stream.cursor + sizeof id + words * sizeof(std::uint64_t));
}

[[gnu::always_inline]] inline __reel_cxx_frame* begin(__reel_stream& stream, void* storage, unsigned id, unsigned slots,
                                                      unsigned words, bool isCallback) {
  auto* frame = static_cast<__reel_cxx_frame*>(storage);
  frame->h.function = id;
  frame->h.site = 0;
  frame->is_callback = isCallback ? 1 : 0;
  slotsOf(frame)[format::kResultSlot] = format::kPoison;
  for (volatile std::uint64_t& slot : std::span(slotsOf(frame), slots).subspan(1 + words))
    slot = format::kPoison;  // few, so one by one
  link(stream, frame, id, slots, words);
  return frame;
}

/// With no frame round it, nothing else remembers that the caller is dark.
void light(__reel_cxx_frame& frame, signed char wasLive) {
  __reel_live = 1;
  if (wasLive < 0) frame.flags = (frame.flags & ~format::kReachFlags) | format::kDarkFlags;
}

/// A function with its hooks off runs dark. One that --off names still records its stores, as library code does.
void skip(std::uint32_t id, unsigned name) {
  const unsigned flags = connection.memory->functions[id].flags;
  const bool isDark = (flags & recorder::kIsKnown) != 0 &&
                      (flags & (recorder::kIsLeftOff | recorder::kIsHeldOff)) != recorder::kIsLeftOff;
  if (isDark && __reel_live == 0) {  // it takes no stream for that
    __reel_live = -1;
    return noteThreads();
  }
  Writer& writer = writerWithRoom();
  if (name != 0) writer.calls.arrive(name);
  __reel_live = 1;
  writer.calls.raise(isDark ? format::kDarkFlags : unsigned{format::kHidesBirths});
  if (isDark) writer.add(id << 8 | static_cast<std::uint32_t>(Tag::Skipped));
}

[[gnu::noinline]] __reel_cxx_frame* beginSlowly(void* storage, const __reel_module* module, unsigned function,
                                                unsigned slots, unsigned words, unsigned name) {
  unsigned word = module->ids[function];
  const std::uint32_t id = module->first_function != 0 ? module->first_function + function : 0;
  if (word == 0 && isInScope() && (connection.memory->functions[id].flags & recorder::kIsKnown) != 0)
    word = id << 8 | static_cast<std::uint32_t>(Tag::Enter);
  if (word == 0) {
    if (__reel_live >= 0) skip(id, name);
    return nullptr;
  }
  const signed char wasLive = __reel_live;
  OpenCalls& calls = writerWithRoom().calls;
  const bool isCallback = name != 0 && !calls.isIdle() && !calls.arrive(name) && name != format::kExternalName &&
                          (calls.flags() & format::kReachFlags) != 0;
  word = __reel_enter(word);
  calls.beforeEntry();
  __reel_cxx_frame* frame = begin(streamWithRoom(), storage, word, slots, words, isCallback);
  light(*frame, wasLive);
  return frame;
}

void takeOver(__reel_cxx_frame* frame) {
  const signed char wasLive = std::exchange(__reel_live, 1);
  if (frame->is_suspended != 0) {
    const unsigned slots = slotCountOf(frame->h);
    frame->stack_end = nullptr;
    currentWriter().calls.beforeEntry();
    link(streamWithRoom(), frame, (frame->h.function & ~0xFFU) | static_cast<unsigned>(Tag::Reenter), slots, 0);
    light(*frame, wasLive);
    for (unsigned slot = 0; slot < slots; ++slot) {
      if (slotsOf(frame)[slot] != format::kPoison) set(streamWithRoom(), frame, slot, slotsOf(frame)[slot]);
    }
    return;
  }
  Writer& writer = currentWriter();
  if (writer.stream()->top != &frame->h) writer.returnTo(&frame->h);
  if (writer.calls.owner() != frame) writer.calls.returnTo(*frame);
}

/// `stackEnd` is null unless the frame's last statement is over.
template <auto Hook, class... Arguments>
[[gnu::noinline]] int afterPreparing(const void* stackEnd, __reel_cxx_frame* frame, Arguments... arguments) {
  OpenCalls& calls = currentWriter().calls;
  if (frame->is_suspended != 0 || __reel_current->top != &frame->h || calls.owner() != frame) takeOver(frame);
  if (stackEnd != nullptr) calls.settle(stackEnd);
  if (stackEnd != nullptr && __reel_has_secrets != 0) sweepStack(stackEnd);
  __reel_stream& stream = streamWithRoom();
  if (calls.isIdle()) slotOf(stream).calmLimit = stream.limit;
  return Hook(stream, frame, arguments...);
}

/// Runs the hook once the stream has room, and the frame on top. The usual path saves no register.
template <auto Hook, bool EndsStatement, class... Arguments>
[[gnu::always_inline]] inline int inFrame(__reel_cxx_frame* frame, Arguments... arguments) {
  __reel_stream& stream = *__reel_current;
  const unsigned char* limit = EndsStatement ? slotOf(stream).calmLimit : stream.limit;
  if (stream.cursor > limit || stream.top != &frame->h) [[unlikely]]
    return afterPreparing<Hook>(EndsStatement ? __builtin_dwarf_cfa() : nullptr, frame, arguments...);
  return Hook(stream, frame, arguments...);
}

[[gnu::always_inline]] inline int end(__reel_stream& stream, __reel_cxx_frame* frame) {
  Writer& writer = Writer::of(&stream);
  writer.calls.leave(*frame);
  stream.top = frame->h.parent;
  // A jump into a C function in between may have left the calls to a frame that is gone.
  const bool isOwnersTurn = frame->caller != nullptr && stream.top == &frame->caller->h;
  if (!isOwnersTurn || !writer.calls.isIdle()) slotOf(stream).calmLimit = nullptr;
  const std::uint64_t result = slotsOf(frame)[format::kResultSlot];
  const unsigned bytes = result == format::kPoison ? 0 : bytesIn(result);
  addShort(stream, result == format::kPoison ? static_cast<unsigned>(Tag::Leave) : format::kReturnTag + bytes, 1,
           result, bytes);
  // The next records may need no frame, and so would not notice that the caller is in no keyframe of this chunk.
  if (reinterpret_cast<std::uintptr_t>(stream.top) % 2 != 0) writer.keyframe(false);
  return 0;
}

[[gnu::noinline]] int endUnusually(__reel_cxx_frame* frame) {
  if (frame->is_suspended != 0) return 0;
  std::uint64_t& result = slotsOf(frame)[format::kResultSlot];
  if (result != format::kPoison && currentWriter().calls.hasReadSecret) result = format::kRedacted;
  if (result != format::kPoison && frame->is_callback != 0) __reel_keeps(reinterpret_cast<void*>(result));
  inFrame<end, true>(frame);
  slotOf(*__reel_current).calmLimit = nullptr;
  if ((frame->flags & format::kGoesDark) != 0) __reel_calls(format::kDarkFlags);
  return 0;
}

[[gnu::noinline]] int setUnlessSecret(__reel_cxx_frame* frame, unsigned slot, std::uint64_t bits) {
  return inFrame<set, false>(frame, slot, currentWriter().calls.hasReadSecret ? format::kRedacted : bits);
}

[[gnu::always_inline]] inline int step(__reel_stream& stream, __reel_cxx_frame* frame, unsigned site) {
  frame->h.site = site;
  if (site < format::kStepTag) [[likely]] {
    addShort(stream, format::kStepTag + site, 1);
  } else {
    addShort(stream, static_cast<unsigned>(Tag::Step) | std::uint64_t{site} << 8, 1 + sizeof site);
  }
  return 0;
}

int declare(__reel_stream& stream, __reel_cxx_frame* frame, unsigned variable, unsigned slot,
            const volatile void* object, unsigned long size) {
  format::DeclareRecord record{.variable = static_cast<std::uint16_t>(variable),
                               .size = static_cast<std::uint32_t>(size)};
  record.address = slotsOf(frame)[slot] = reinterpret_cast<std::uintptr_t>(object);
  slotsOf(frame)[slot + 1] = record.size;
  Writer::of(&stream).add(record);
  if (__reel_has_secrets != 0) __reel_unset(object, size);
  return 0;
}

[[gnu::always_inline]] inline int bindObject(__reel_stream& stream, __reel_cxx_frame* frame, unsigned slot,
                                             const volatile void* object, unsigned long size) {
  set(stream, frame, slot, reinterpret_cast<std::uintptr_t>(object));
  // Before the first step it is an argument, which the caller's statement made.
  if (frame->h.site == 0) return frame->flags < format::kHidesBirths ? 0 : __reel_given(frame, object, size);
  const unsigned flags = Writer::of(&stream).calls.flags();
  return flags < format::kHidesBirths || size == 0 ? 0 : showIfHidden(flags, object, size);
}

}  // namespace

__reel_cxx_frame* __reel_begin(void* storage, const __reel_module* module, unsigned function, unsigned slots,
                               unsigned words, unsigned name) noexcept {
  __reel_stream& stream = *__reel_current;
  const unsigned id = module->ids[function];
  static_cast<__reel_cxx_frame*>(storage)->stack_end = __builtin_dwarf_cfa();
  if (static_cast<int>(id) <= 0 || stream.cursor > stream.limit || Writer::of(&stream).calls.holdsUpEntry())
      [[unlikely]]
    return beginSlowly(storage, module, function, slots, words, name);
  return begin(stream, storage, id, slots, words, false);
}

int __reel_end(__reel_cxx_frame* frame) noexcept {
  return (frame->is_suspended | frame->is_callback | (frame->flags & format::kGoesDark) | __reel_has_secrets) == 0
             ? inFrame<end, true>(frame)
             : endUnusually(frame);
}

__reel_cxx_frame* __reel_top() noexcept { return currentWriter().calls.owner(); }

int __reel_suspend(__reel_cxx_frame* frame) noexcept {
  __reel_end(frame);
  frame->is_suspended = 1;
  return __reel_calls(format::kHidesBirthsInHeap);
}

int __reel_step(__reel_cxx_frame* frame, unsigned site) noexcept { return inFrame<step, true>(frame, site); }

int __reel_set(__reel_cxx_frame* frame, unsigned slot, unsigned long bits) noexcept {
  if (__reel_has_secrets != 0) [[unlikely]]
    return setUnlessSecret(frame, slot, bits);
  return inFrame<set, false>(frame, slot, bits);
}

int __reel_declare(__reel_cxx_frame* frame, unsigned variable, unsigned slot, const volatile void* object,
                   unsigned long size) noexcept {
  return inFrame<declare, false>(frame, variable, slot, object, size);
}

int __reel_bind(__reel_cxx_frame* frame, unsigned slot, const volatile void* object, unsigned long size) noexcept {
  return inFrame<bindObject, false>(frame, slot, object, size);
}
