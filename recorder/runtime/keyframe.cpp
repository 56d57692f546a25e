#include "runtime/keyframe.h"

#include <algorithm>
#include <cstring>

#include "runtime/connection.h"
#include "runtime/secrets.h"
#include "runtime/thread.h"

namespace reel::runtime {
namespace {

constexpr std::ptrdiff_t kFrameBudget = std::ptrdiff_t{16} * 1024;
constexpr std::size_t kObjectBudget = std::size_t{4} * 1024;
constexpr std::size_t kLargestObject = 1024;

std::uintptr_t bitsOf(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
__reel_frame* withMark(__reel_frame* link, bool isMarked) {
  return reinterpret_cast<__reel_frame*>((bitsOf(link) & ~1UL) | (isMarked ? 1 : 0));
}
const std::uint64_t* slotsOf(const __reel_frame& frame) { return reinterpret_cast<const std::uint64_t*>(&frame + 1); }

__reel_frame* parentOf(__reel_frame& frame) {
  __reel_frame* parent = follow(frame.parent);
  if (parent == nullptr && frame.parent != nullptr) {
    frame.parent = nullptr;
    frame.check = checkOf(frame);
  }
  return parent;
}

/// Visits only frames that no keyframe has seen, so each costs once however deep the stack is.
void countDepths(__reel_frame* top) {
  unsigned depth = 0;
  __reel_frame* frame = top;
  for (; frame != nullptr && frame->depth == 0; frame = parentOf(*frame)) ++depth;
  if (frame != nullptr) depth += frame->depth;
  for (frame = top; frame != nullptr && frame->depth == 0; frame = withMark(frame->parent, false))
    frame->depth = depth--;
}

template <class Record>
unsigned char* put(unsigned char* out, const Record& record) {
  return static_cast<unsigned char*>(mempcpy(out, &record, sizeof record));
}

unsigned char* writeObjects(unsigned char* out, const __reel_frame* frame, format::KeyframeRecord& keyframe) {
  const unsigned char* end = out + kObjectBudget;
  for (unsigned frameCount = keyframe.frameCount; frameCount > 0; --frameCount, frame = frame->parent) {
    for (std::size_t i = std::min<unsigned>(frame->site >> format::kSiteBits, slotCountOf(*frame) / 2);
         i-- > 0 && out < end;) {
      const std::uint64_t address = slotsOf(*frame)[2 * i];
      const std::size_t size = std::min(slotsOf(*frame)[2 * i + 1], kLargestObject);
      if (address == format::kPoison || (__reel_has_secrets != 0 && openBytesAt(address, size) != size)) continue;
      unsigned char* bytes = out + sizeof(format::RangeRecord);
      const auto* object = reinterpret_cast<const unsigned char*>(address);
      if (isOnOwnStack(object) && isOnOwnStack(object + size)) {
        std::memcpy(bytes, object, size);
      } else if (readCarefully(bytes, object, size) != size) {
        continue;
      }
      put(out, format::RangeRecord{format::Tag::Saw, address, size});
      out = bytes + size;
      ++keyframe.objectCount;
    }
  }
  return out;
}

}  // namespace

__reel_frame* follow(__reel_frame* link) {
  __reel_frame* frame = withMark(link, false);
  __reel_frame probe{};
  // The stack of a fiber may have been unmapped.
  if (frame == nullptr || (!isOnOwnStack(frame) && readCarefully(&probe, frame, sizeof probe) != sizeof probe))
    return nullptr;
  return recorder::isWhole(*frame, frame) ? frame : nullptr;
}

unsigned depthOf(__reel_stream& stream) {
  stream.top = follow(stream.top);
  countDepths(stream.top);
  return stream.top != nullptr ? stream.top->depth : 0;
}

unsigned char* writeKeyframe(unsigned char* out, __reel_stream& stream, KeyframeOptions options) {
  format::KeyframeRecord keyframe{.unwinds = options.unwinds, .depth = depthOf(stream)};
  unsigned char* next = out + sizeof keyframe;
  for (__reel_frame* frame = stream.top; frame != nullptr;) {
    next = put(next, format::FrameRecord{frame->function >> 8, recorder::siteOf(*frame), slotCountOf(*frame)});
    next = static_cast<unsigned char*>(mempcpy(next, slotsOf(*frame), slotCountOf(*frame) * sizeof(std::uint64_t)));
    ++keyframe.frameCount;
    __reel_frame* parent = parentOf(*frame);
    // A parent at another depth is a stranger that has taken the place of a frame that was unwound.
    const bool isLast = parent != nullptr && (next - out > kFrameBudget || parent->depth + 1 != frame->depth);
    frame->parent = withMark(parent, isLast);
    frame = isLast ? nullptr : parent;
  }
  if (options.withObjects) next = writeObjects(next, stream.top, keyframe);
  put(out, keyframe);
  return next;
}

}  // namespace reel::runtime
