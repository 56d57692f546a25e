// Stamps put the threads in one order. Replay calls two accesses racy when the stretches between their threads'
// stamps overlap, so a stamp that is missing makes a value marked, and never wrong.
#include <sched.h>
#include <sys/single_threaded.h>

#include <utility>

#include "runtime/guards.h"
#include "runtime/thread.h"

using namespace reel;
using runtime::currentWriter;

namespace {

/// An atomic operation and its stamps take place under one of these, which holds the number of its thread.
struct alignas(64) Lock {
  std::atomic<std::uint32_t> owner;
};
constinit std::array<Lock, 64> locks;

/// Null if a signal handler's own thread has it.
std::atomic<std::uint32_t>* lockFor(const volatile void* pointer) {
  constexpr unsigned kSpins = 100;
  constexpr unsigned kPatience = 100'000;  // then its owner has died or jumped away, and it is ours
  std::atomic<std::uint32_t>& owner = locks[reinterpret_cast<std::uintptr_t>(pointer) / 16 % locks.size()].owner;
  const std::uint32_t self = runtime::threadNumber();
  for (unsigned tries = 0; owner != self; ++tries) {
    std::uint32_t expected = tries < kPatience ? 0 : owner.load();
    if (owner == expected && owner.compare_exchange_strong(expected, self)) return &owner;
    if (tries < kSpins) {
      __builtin_ia32_pause();
    } else {
      const runtime::KeepErrno guard;
      sched_yield();
    }
  }
  return nullptr;
}

}  // namespace

void __reel_stamp() {
  currentWriter().calls.recordTouched();
  currentWriter().stamp();
}

void __reel_order() {
  if (__libc_single_threaded == 0) __reel_stamp();
}

void __reel_rest() {
  __reel_stamp();
  currentWriter().rest();
}

void __reel_order_and_rest() {
  if (__libc_single_threaded == 0) __reel_rest();
}

void __reel_atomic_begin(const volatile void* pointer, long size) {
  runtime::Writer& writer = currentWriter();
  static_cast<void>(*static_cast<const volatile char*>(pointer));  // a bad pointer faults while no lock is held
  if (__libc_single_threaded == 0) writer.heldLock = lockFor(pointer);
  __reel_order();
  // It may be a local of C++ library code, whose birth has no record.
  if (writer.calls.owner() != nullptr && runtime::isOnLiveStack(pointer, size)) __reel_made(pointer, size);
  writer.addBytes(format::Tag::Read, const_cast<const void*>(pointer), size);
}

void __reel_atomic_end(const volatile void* pointer, long size) {
  __reel_writes(pointer, size);
  __reel_order();
  if (auto* lock = std::exchange(currentWriter().heldLock, nullptr)) lock->store(0, std::memory_order_release);
}
