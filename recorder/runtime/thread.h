// What the runtime keeps for the calling thread: one stream for itself, and one for each level of signal handler.
#pragma once

#include <cstdint>

#include "runtime/writer.h"

namespace reel::runtime {

/// Once, before any hook runs.
void prepareThreads();

/// The calling thread's number; 0 if it has run no hook.
std::uint32_t threadNumber();

/// The writer for the code that is running, made if need be.
Writer& currentWriter();
/// The same, with room for kSlackBytes.
[[gnu::cold]] Writer& writerWithRoom();

/// Whether the address is on the stack that the thread was born with, which stays mapped.
bool isOnOwnStack(const void* address);
/// Whether the bytes are in a frame of the calling thread.
bool isOnLiveStack(const volatile void* address, std::size_t size);

/// What fork() calls, for other ways to make a process.
void beforeFork();
void afterForkInParent();
void afterForkInChild();

void postThreadName();
void postThreadName(unsigned long thread, const char* name);

/// A handler may interrupt a record half written, so it writes to another stream. `frame` is on its stack.
void enterHandler(const void* frame);
void leaveHandler();

/// A jump goes on at `top`, in the stream of this level. Returns whether it left any handlers behind.
bool abandonHandlersAbove(std::uint32_t level, __reel_frame* top);
/// The level of handler in which a longjmp from here to this stack address goes on.
std::uint32_t levelAt(const void* target);
__reel_frame* topAt(std::uint32_t level);

}  // namespace reel::runtime
