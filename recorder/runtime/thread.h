// What the runtime keeps for the calling thread: one stream for itself, and one for each level of signal handler.
#pragma once

#include <cstdint>

#include "runtime/writer.h"

extern "C" void* __libc_stack_end;  // NOLINT(readability-identifier-naming): glibc's name

namespace reel::runtime {

/// Once, before any hook runs.
void prepareThreads();

/// The calling thread's number; 0 if it has run no hook.
std::uint32_t threadNumber();

[[gnu::cold]] Writer& attachWriter();
/// The writer for the code that is running, made if need be.
inline Writer& currentWriter() {
  void* writer = slotOf(*__reel_current).writer;
  return writer != nullptr ? *static_cast<Writer*>(writer) : attachWriter();
}
/// The same, with room for kSlackBytes.
Writer& writerWithRoom();

/// The stack that the thread was born with, which stays mapped.
struct OwnStack {
  std::uintptr_t top = 0;
  std::size_t bytes = 0;
};
[[gnu::tls_model("initial-exec")]] extern constinit thread_local OwnStack ownStack;

inline bool isOnOwnStack(const void* address) {
  return ownStack.top - reinterpret_cast<std::uintptr_t>(address) < ownStack.bytes;
}

/// Whether the bytes are in a frame of the calling thread.
inline bool isOnLiveStack(const volatile void* address, std::size_t size) {
  const auto start = reinterpret_cast<std::uintptr_t>(address);
  const void* deepest = __builtin_dwarf_cfa();
  return start >= reinterpret_cast<std::uintptr_t>(deepest) && start <= ownStack.top && size <= ownStack.top - start &&
         isOnOwnStack(deepest);
}

/// What fork() calls, for other ways to make a process.
void beforeFork();
void afterForkInParent();
void afterForkInChild();

void postThreadName();
void postThreadName(unsigned long thread, const char* name);

/// Until the second of these, the thread's records go nowhere. Returns false if they do so already.
bool muteThread();
void unmuteThread();
bool isMuted(const __reel_stream* stream);

/// A handler may interrupt a record half written, so it writes to another stream. `frame` is on its stack.
void enterHandler(const void* frame);
void leaveHandler();

/// A jump goes on at `top`, in the stream of this level. Returns whether it left any handlers behind.
bool abandonHandlersAbove(std::uint32_t level, __reel_frame* top);
/// The level of handler in which a longjmp from here to this stack address goes on.
std::uint32_t levelAt(const void* target);
__reel_frame* topAt(std::uint32_t level);

}  // namespace reel::runtime
