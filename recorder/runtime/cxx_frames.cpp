// The hooks of C++ that need a frame. Each changes the frame only once it has room for its record, so that a keyframe
// always agrees with the records before it.
#include <algorithm>
#include <bit>

#include "runtime/keyframe.h"
#include "runtime/short_records.h"
#include "runtime/thread.h"

using namespace reel;
using namespace reel::runtime;
using format::Tag;

namespace {

std::uint64_t* slotsOf(__reel_cxx_frame* frame) { return reinterpret_cast<std::uint64_t*>(frame + 1); }

[[gnu::always_inline]] inline int set(__reel_stream& stream, __reel_cxx_frame* frame, unsigned slot,
                                      std::uint64_t bits) {
  const unsigned bytes = (std::bit_width(bits) + 7) / 8;
  slotsOf(frame)[slot] = bits;
  addShort(stream, (format::kSetTag + bytes) | slot << 8, 3, bits, bytes);
  return 0;
}

[[gnu::always_inline]] inline void link(__reel_cxx_frame* frame, unsigned slots, Tag tag) {
  Writer::of(&streamWithRoom()).calls.enter(*frame);
  __reel_stream& stream = streamWithRoom();
  frame->is_suspended = 0;
  frame->h.parent = stream.top;
  frame->h.depth = 0;
  frame->h.check = slots;
  frame->h.check = checkOf(frame->h);
  stream.top = &frame->h;
  addShort(stream, (frame->h.function & ~0xFFU) | static_cast<unsigned>(tag), sizeof frame->h.function);
}

void takeOver(__reel_cxx_frame* frame) {
  if (frame->is_suspended != 0) {
    const unsigned slots = slotCountOf(frame->h);
    link(frame, slots, Tag::Reenter);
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
void prepare(__reel_cxx_frame* frame, const void* stackEnd) {
  takeOver(frame);
  if (OpenCalls& calls = currentWriter().calls; stackEnd != nullptr && !calls.isIdle()) calls.settle(stackEnd);
  streamWithRoom();
}

template <auto Hook, class... Arguments>
[[gnu::noinline]] int afterPreparing(const void* stackEnd, __reel_cxx_frame* frame, Arguments... arguments) {
  prepare(frame, stackEnd);
  return Hook(*__reel_current, frame, arguments...);
}

/// Runs the hook once the stream has room, and the frame on top. The usual path saves no register.
template <auto Hook, bool EndsStatement, class... Arguments>
[[gnu::always_inline]] inline int inFrame(__reel_cxx_frame* frame, Arguments... arguments) {
  __reel_stream& stream = *__reel_current;
  const auto isReady = [&](const OpenCalls& calls) {
    return calls.owner() == frame && (!EndsStatement || calls.isIdle());
  };
  if (__builtin_expect(stream.cursor <= stream.limit && stream.top == &frame->h && isReady(Writer::of(&stream).calls),
                       1))
    return Hook(stream, frame, arguments...);
  return afterPreparing<Hook>(EndsStatement ? __builtin_dwarf_cfa() : nullptr, frame, arguments...);
}

[[gnu::always_inline]] inline int end(__reel_stream& stream, __reel_cxx_frame* frame) {
  Writer& writer = Writer::of(&stream);
  writer.calls.leave(*frame);
  stream.top = frame->h.parent;
  addShort(stream, static_cast<unsigned>(Tag::Leave), 1);
  // The next records may need no frame, and so would not notice that the caller is in no keyframe of this chunk.
  if (reinterpret_cast<std::uintptr_t>(stream.top) % 2 != 0) writer.keyframe(false);
  return 0;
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
  return 0;
}

[[gnu::noinline]] int showIfHidden(unsigned flags, const volatile void* object, unsigned long size) {
  if ((flags & format::kHidesBirths) != 0 && isOnLiveStack(object, size)) return __reel_made(object, size);
  if ((flags & format::kHidesBirthsInHeap) != 0) __reel_may_write(object, static_cast<long>(size));
  return 0;
}

[[gnu::always_inline]] inline int bind(__reel_stream& stream, __reel_cxx_frame* frame, unsigned slot,
                                       const volatile void* object, unsigned long size) {
  set(stream, frame, slot, reinterpret_cast<std::uintptr_t>(object));
  // Before the first step it is an argument, which the caller's statement made.
  const unsigned flags = frame->h.site == 0 ? frame->flags : Writer::of(&stream).calls.flags();
  return flags < format::kHidesBirths || size == 0 ? 0 : showIfHidden(flags, object, size);
}

}  // namespace

__reel_cxx_frame* __reel_begin(void* storage, const __reel_module* module, unsigned function, unsigned slots,
                               unsigned name) noexcept {
  OpenCalls& calls = Writer::of(&streamWithRoom()).calls;
  const bool isCallback = name != 0 && !calls.isIdle() && !calls.arrive(name) && name != format::kExternalName &&
                          (calls.flags() & format::kReachFlags) != 0;
  unsigned id = module->ids[function];
  if ((id & format::kStartsRecording) != 0) id = __reel_enter(id);
  if (id == 0) {  // it still records its stores, as library code does
    calls.raise(format::kHidesBirths);
    return nullptr;
  }
  auto* frame = static_cast<__reel_cxx_frame*>(storage);
  frame->h.function = id;
  frame->h.site = 0;
  frame->is_callback = isCallback ? 1 : 0;
  std::fill_n(slotsOf(frame), slots, format::kPoison);
  link(frame, slots, Tag::Enter);
  return frame;
}

int __reel_end(__reel_cxx_frame* frame) noexcept {
  if (frame->is_suspended != 0) return 0;
  if (frame->is_callback != 0 && slotsOf(frame)[format::kResultSlot] != format::kPoison)
    __reel_keeps(reinterpret_cast<void*>(slotsOf(frame)[format::kResultSlot]));
  return inFrame<end, true>(frame);
}

__reel_cxx_frame* __reel_top() noexcept { return currentWriter().calls.owner(); }

int __reel_suspend(__reel_cxx_frame* frame) noexcept {
  __reel_end(frame);
  frame->is_suspended = 1;
  return __reel_calls(format::kHidesBirthsInHeap);
}

int __reel_step(__reel_cxx_frame* frame, unsigned site) noexcept { return inFrame<step, true>(frame, site); }

int __reel_set(__reel_cxx_frame* frame, unsigned slot, unsigned long bits) noexcept {
  return inFrame<set, false>(frame, slot, bits);
}

int __reel_declare(__reel_cxx_frame* frame, unsigned variable, unsigned slot, const volatile void* object,
                   unsigned long size) noexcept {
  return inFrame<declare, false>(frame, variable, slot, object, size);
}

int __reel_bind(__reel_cxx_frame* frame, unsigned slot, const volatile void* object, unsigned long size) noexcept {
  return inFrame<bind, false>(frame, slot, object, size);
}
