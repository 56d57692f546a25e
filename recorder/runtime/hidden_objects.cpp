#include "runtime/hidden_objects.h"

#include <algorithm>
#include <cstring>

#include "runtime/thread.h"

using namespace reel;
using namespace reel::runtime;

namespace {

/// The top of the machine frame that the function is in, which it may share with callers that it was inlined into.
std::uintptr_t topOfMachineFrame(const __reel_cxx_frame* frame) {
  if (frame == nullptr) return ownStack.top;
  // A coroutine's frame is in the heap.
  const auto inside = reinterpret_cast<std::uintptr_t>(isOnLiveStack(frame, 1) ? frame : __reel_top()->stack_end);
  while (frame != nullptr && reinterpret_cast<std::uintptr_t>(frame->stack_end) <= inside) frame = frame->caller;
  return frame != nullptr && isOnOwnStack(frame->stack_end) ? reinterpret_cast<std::uintptr_t>(frame->stack_end)
                                                            : ownStack.top;
}

[[gnu::noinline]] void expose(const __reel_cxx_frame& frame, std::uintptr_t pointer) {
  constexpr std::uintptr_t kUsualObjectBytes = 32;
  const auto begin = reinterpret_cast<std::uintptr_t>(frame.stack_end);
  const std::uintptr_t end = topOfMachineFrame(frame.caller);
  if (pointer >= end) return;
  Writer& writer = currentWriter();
  writer.add(format::ExposedRecord{.pointer = pointer, .begin = begin, .end = end});
  if (__reel_has_secrets == 0)
    writer.addBytes(format::Tag::Saw, reinterpret_cast<void*>(pointer), std::min(kUsualObjectBytes, end - pointer));
}

}  // namespace

int reel::runtime::showIfHidden(unsigned flags, const volatile void* object, unsigned long size) {
  if ((flags & format::kHidesBirths) != 0 && isOnLiveStack(object, size)) return __reel_made(object, size);
  if ((flags & format::kHidesBirthsInHeap) != 0) __reel_may_write(object, static_cast<long>(size));
  return 0;
}

int __reel_passed(__reel_cxx_frame* frame, const volatile void* object, unsigned long size) noexcept {
  if ((frame->flags & format::kHidesBirths) == 0 || frame->stack_end == nullptr || !isOnLiveStack(object, size))
    return 0;
  const auto deepest = reinterpret_cast<std::uintptr_t>(frame->stack_end);
  const auto start = reinterpret_cast<std::uintptr_t>(object);
  for (std::uintptr_t word = 0, offset = 0; offset + sizeof word <= size; offset += sizeof word) {
    std::memcpy(&word, reinterpret_cast<const void*>(start + offset), sizeof word);
    if (word - deepest < ownStack.top - deepest && word - start >= size) expose(*frame, word);
  }
  return 0;
}

int __reel_given(__reel_cxx_frame* frame, const volatile void* object, unsigned long size) noexcept {
  if (size == 0) return 0;
  showIfHidden(frame->flags, object, size);
  return __reel_passed(frame, object, size);
}
