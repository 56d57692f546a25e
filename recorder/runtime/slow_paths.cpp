// What hooks call when their chunk is full, or the stack is not as they left it.
#include <utility>

#include "runtime/thread.h"

using namespace reel;
using runtime::Writer;

void __reel_enter() {
  Writer& writer = runtime::currentWriter();
  if (writer.isFull()) writer.nextChunk(format::ChunkEnding::InCall);
}

void __reel_check() { runtime::currentWriter().nextChunk(format::ChunkEnding::AtCheck); }

int __reel_resume(__reel_frame* frame, const unsigned char* before) {
  Writer& writer = runtime::currentWriter();
  __reel_stream& stream = *writer.stream();
  const bool wasUnrecorded = stream.cursor == before;
  if (stream.top != frame) {
    writer.returnTo(frame);
  } else if (!wasUnrecorded) {
    writer.addReturned();
  }
  if (wasUnrecorded) {
    __reel_returned();
    __reel_order();
  }
  return wasUnrecorded ? 1 : 0;
}

void __reel_landed(__reel_stream* stream, __reel_frame* frame, unsigned site, int result) {
  const bool isFirstReturn =
      std::exchange(frame->site, site) == site && result == 0 && stream == __reel_current && stream->top == frame;
  if (runtime::abandonHandlersAbove(Writer::of(stream).level(), frame)) return;
  Writer& writer = runtime::currentWriter();
  if (isFirstReturn) {
    writer.isJumping = false;
    writer.addReturned();
    return;
  }
  const bool unwinds = runtime::isOnOwnStack(frame) && runtime::isOnOwnStack(writer.stream()->top);
  writer.stream()->top = frame;
  // Any other jump, such as that of a cancellation, may have come in mid-step.
  if (std::exchange(writer.isJumping, false)) {
    writer.keyframe(unwinds);
  } else {
    writer.nextChunk(format::ChunkEnding::Abandoned);
  }
}

// The frames that are left may live on in their fiber, and the next frames are not theirs.
void __reel_leaves_stack() {
  Writer& writer = runtime::currentWriter();
  writer.stream()->top = nullptr;
  writer.isJumping = true;
  writer.keyframe(false);
}
