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

[[gnu::always_inline]] inline void set(__reel_stream& stream, __reel_cxx_frame* frame, unsigned slot,
                                       std::uint64_t bits) {
  const unsigned bytes = (std::bit_width(bits) + 7) / 8;
  slotsOf(frame)[slot] = bits;
  addShort(stream, (format::kSetTag + bytes) | slot << 8, 3, bits, bytes);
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

[[gnu::noinline]] void takeOver(__reel_cxx_frame* frame) {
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

/// The stream, with room, once it has the frame on top.
[[gnu::always_inline]] inline __reel_stream& streamOf(__reel_cxx_frame* frame) {
  __reel_stream& stream = streamWithRoom();
  if (stream.top == &frame->h && Writer::of(&stream).calls.owner() == frame) [[likely]]
    return stream;
  takeOver(frame);
  return streamWithRoom();
}

/// The same, where the frame's last statement is over.
[[gnu::always_inline]] inline __reel_stream& settledStreamOf(__reel_cxx_frame* frame) {
  __reel_stream& stream = streamOf(frame);
  OpenCalls& calls = Writer::of(&stream).calls;
  if (calls.isIdle()) [[likely]]
    return stream;
  calls.settle(__builtin_dwarf_cfa());
  return streamWithRoom();
}

}  // namespace

__reel_cxx_frame* __reel_begin(void* storage, const __reel_module* module, unsigned function, unsigned slots,
                               unsigned name) noexcept {
  OpenCalls& calls = Writer::of(&streamWithRoom()).calls;
  const bool isCallback = name != 0 && !calls.isIdle() && !calls.arrive(name) && name != format::kExternalName &&
                          (calls.flags() & format::kReachFlags) != 0;
  const unsigned id = module->ids[function];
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
  __reel_stream& stream = settledStreamOf(frame);
  Writer& writer = Writer::of(&stream);
  writer.calls.leave(*frame);
  stream.top = frame->h.parent;
  addShort(stream, static_cast<unsigned>(Tag::Leave), 1);
  // The next records may need no frame, and so would not notice that the caller is in no keyframe of this chunk.
  if (reinterpret_cast<std::uintptr_t>(stream.top) % 2 != 0) writer.keyframe(false);
  return 0;
}

__reel_cxx_frame* __reel_top() noexcept { return currentWriter().calls.owner(); }

int __reel_suspend(__reel_cxx_frame* frame) noexcept {
  __reel_end(frame);
  frame->is_suspended = 1;
  return __reel_calls(format::kHidesBirthsInHeap);
}

int __reel_step(__reel_cxx_frame* frame, unsigned site) noexcept {
  __reel_stream& stream = settledStreamOf(frame);
  frame->h.site = site;
  if (site < format::kStepTag) {
    addShort(stream, format::kStepTag + site, 1);
  } else {
    addShort(stream, static_cast<unsigned>(Tag::Step) | std::uint64_t{site} << 8, 1 + sizeof site);
  }
  return 0;
}

int __reel_set(__reel_cxx_frame* frame, unsigned slot, unsigned long bits) noexcept {
  set(streamOf(frame), frame, slot, bits);
  return 0;
}

int __reel_declare(__reel_cxx_frame* frame, unsigned variable, unsigned slot, const volatile void* object,
                   unsigned long size) noexcept {
  __reel_stream& stream = streamOf(frame);
  format::DeclareRecord record{.variable = static_cast<std::uint16_t>(variable),
                               .size = static_cast<std::uint32_t>(size)};
  record.address = slotsOf(frame)[slot] = reinterpret_cast<std::uintptr_t>(object);
  slotsOf(frame)[slot + 1] = record.size;
  Writer::of(&stream).add(record);
  return 0;
}

int __reel_bind(__reel_cxx_frame* frame, unsigned slot, const volatile void* object, unsigned long size) noexcept {
  __reel_stream& stream = streamOf(frame);
  set(stream, frame, slot, reinterpret_cast<std::uintptr_t>(object));
  // Before the first step it is an argument, which the caller's statement made.
  const unsigned flags = frame->h.site == 0 ? frame->flags : Writer::of(&stream).calls.flags();
  if (flags < format::kHidesBirths || object == nullptr || size == 0) return 0;
  if ((flags & format::kHidesBirths) != 0 && isOnLiveStack(object, size)) return __reel_made(object, size);
  if ((flags & format::kHidesBirthsInHeap) != 0) __reel_may_write(object, static_cast<long>(size));
  return 0;
}
