// clone() and _Fork() run no fork handlers, and without ours a child would write over its parent's records.
#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#include "runtime/connection.h"
#include "runtime/thread.h"

namespace reel::runtime {
namespace {

using Fork = pid_t (*)();
using Clone = int (*)(int (*)(void*), void*, int, void*, void*, void*, void*);

constinit Clone libcClone = nullptr;
constinit Fork libcFork = nullptr;

[[gnu::constructor]] void findLibcForks() {
  libcClone = reinterpret_cast<Clone>(dlsym(RTLD_NEXT, "clone"));
  libcFork = reinterpret_cast<Fork>(dlsym(RTLD_NEXT, "_Fork"));
}

struct Start {
  int (*function)(void*);
  void* argument;
};

int startChild(void* start) {
  afterForkInChild();
  return static_cast<Start*>(start)->function(static_cast<Start*>(start)->argument);
}

}  // namespace
}  // namespace reel::runtime

// clone() is variadic, which makes no difference for arguments of a word each.
extern "C" {
[[gnu::weak, gnu::visibility("default")]] int reelClone(int (*function)(void*), void* stack, int flags, void* argument,
                                                        void* parentId, void* storage, void* childId) asm("clone");
[[gnu::weak, gnu::visibility("default")]] pid_t reelFork() asm("_Fork");
}

using namespace reel::runtime;

int reelClone(int (*function)(void*), void* stack, int flags, void* argument, void* parentId, void* storage,
              void* childId) {
  if (libcClone == nullptr) findLibcForks();
  if (connection.memory == nullptr || (flags & (CLONE_VM | CLONE_FILES | CLONE_SETTLS | CLONE_VFORK)) != 0)
    return libcClone(function, stack, flags, argument, parentId, storage, childId);
  Start start{function, argument};
  beforeFork();
  const int child = libcClone(startChild, stack, flags, &start, parentId, storage, childId);
  afterForkInParent();
  return child;
}

pid_t reelFork() {
  if (libcFork == nullptr) findLibcForks();
  if (connection.memory == nullptr) return libcFork();
  beforeFork();
  const pid_t child = libcFork();
  child == 0 ? afterForkInChild() : afterForkInParent();
  return child;
}
