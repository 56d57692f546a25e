// Stands in for longjmp in a dynamically linked program, to drop the frames that a jump leaves when it lands in
// unrecorded code, as the errors of Lua and libpng do. A landing in hooked code needs no help.
#include <dlfcn.h>

#include <cstdint>

#include "runtime/connection.h"
#include "runtime/keyframe.h"
#include "runtime/thread.h"

namespace reel::runtime {
namespace {

using Jump = void (*)(const std::uintptr_t*, int);

constinit Jump plainJump = nullptr;
constinit Jump checkedJump = nullptr;

[[gnu::constructor]] void findLibcJumps() {
  plainJump = reinterpret_cast<Jump>(dlsym(RTLD_NEXT, "siglongjmp"));
  checkedJump = reinterpret_cast<Jump>(dlsym(RTLD_NEXT, "__longjmp_chk"));
}

/// glibc keeps the stack pointer in the seventh word, rotated and mixed with the thread's pointer guard.
const void* stackPointerOf(const std::uintptr_t* buffer) {
  std::uintptr_t guard = 0;
  asm("movq %%fs:0x30, %0" : "=r"(guard));
  return reinterpret_cast<const void*>((buffer[6] >> 17 | buffer[6] << 47) ^ guard);
}

__reel_frame* firstFrameAbove(__reel_frame* frame, const void* target) {
  frame = follow(frame);
  while (frame != nullptr && isOnOwnStack(frame) && frame < target) frame = follow(frame->parent);
  return frame;
}

void unwindTo(const void* target) {
  const std::uint32_t level = levelAt(target);
  if (abandonHandlersAbove(level, firstFrameAbove(topAt(level), target))) return;
  __reel_frame* top = __reel_current->top;
  if (top == nullptr) return;
  currentWriter().isJumping = true;
  if (!isOnOwnStack(target)) return;
  __reel_current->top = firstFrameAbove(top, target);
  if (__reel_current->top != top) currentWriter().keyframe(true);
}

[[noreturn]] void jump(const Jump& real, const std::uintptr_t* buffer, int value) {
  if (real == nullptr) findLibcJumps();
  if (connection.memory != nullptr) unwindTo(stackPointerOf(buffer));
  real(buffer, value);
  __builtin_unreachable();
}

}  // namespace
}  // namespace reel::runtime

extern "C" {
[[gnu::weak, gnu::visibility("default")]] void reelLongjmp(const std::uintptr_t* buffer, int value) asm("longjmp");
[[gnu::weak, gnu::visibility("default"), gnu::alias("longjmp")]] void reelBsdLongjmp(const std::uintptr_t*,
                                                                                     int) asm("_longjmp");
[[gnu::weak, gnu::visibility("default"), gnu::alias("longjmp")]] void reelSigLongjmp(const std::uintptr_t*,
                                                                                     int) asm("siglongjmp");
[[gnu::weak, gnu::visibility("default")]] void reelCheckedLongjmp(const std::uintptr_t* buffer,
                                                                  int value) asm("__longjmp_chk");
}

void reelLongjmp(const std::uintptr_t* buffer, int value) {
  reel::runtime::jump(reel::runtime::plainJump, buffer, value);
}
void reelCheckedLongjmp(const std::uintptr_t* buffer, int value) {
  reel::runtime::jump(reel::runtime::checkedJump, buffer, value);
}
