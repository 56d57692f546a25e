// What hooks call when their chunk is full, or the stack is not as they left it.
#include <cstdarg>
#include <cstring>
#include <utility>

#include "runtime/connection.h"
#include "runtime/switching.h"
#include "runtime/thread.h"

using namespace reel;
using runtime::Writer;

namespace {

/// The record that follows must be in the same chunk.
void addPasses(std::uint32_t function, int count, std::va_list words) {
  Writer& writer = runtime::writerWithRoom();
  const format::PassesRecord record{.function = function, .wordCount = static_cast<std::uint8_t>(count)};
  auto* out = static_cast<unsigned char*>(mempcpy(writer.stream()->cursor, &record, sizeof record));
  for (int i = 0; i < count; ++i) {
    const unsigned long word = va_arg(words, unsigned long);
    out = static_cast<unsigned char*>(mempcpy(out, &word, sizeof word));
  }
  runtime::publish(*writer.stream(), out);
}

}  // namespace

unsigned __reel_enter(unsigned id) {
  Writer& writer = runtime::writerWithRoom();
  if ((id & format::kAsksRuntime) == 0) return id;
  id &= ~format::kAsksRuntime;
  runtime::admit(writer, id >> 8);
  return id;
}

// NOLINTBEGIN(cert-dcl50-cpp): C calls these, and needs no array for them in its frames.
unsigned __reel_enter_with(unsigned id, int count, ...) {
  id = __reel_enter(id);
  std::va_list words;
  va_start(words, count);
  addPasses(id >> 8, count, words);
  va_end(words);
  return id;
}

void __reel_resume_with(__reel_frame* frame, int count, ...) {
  __reel_resume(frame, nullptr);
  std::va_list words;
  va_start(words, count);
  addPasses(0, count, words);
  va_end(words);
}
// NOLINTEND(cert-dcl50-cpp)

void __reel_check() {
  if (Writer& writer = runtime::currentWriter(); writer.isFull()) writer.nextChunk(format::ChunkEnding::AtCheck);
}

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
  if (runtime::isMuted(stream)) runtime::unmuteThread();  // the jump has left a secret function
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
