// What orders threads inside libstdc++.
#include "libstdcxx/wrap.h"
#include "reel/format/records.h"

namespace reel::libstdcxx {
namespace {

template <class Call>
void blocking(const void* thread, Call call) {
  if (isRecording()) __reel_rest();
  call();
  if (!isRecording()) return;
  __reel_ran_library();
  __reel_writes(thread, sizeof(long));
  __reel_stamp();
}

}  // namespace

REEL_WRAP(int, Acquire, "__cxa_guard_acquire", (void* guard)) {
  const int mustInitialise = realAcquire(guard);
  if (isRecording()) __reel_order();
  return mustInitialise;
}

// The initialisation of a library's own static has no hook.
REEL_WRAP(void, Release, "__cxa_guard_release", (void* guard)) {
  if (isRecording()) {
    __reel_ran_library();
    __reel_order();
  }
  realRelease(guard);
}

REEL_WRAP(void, Start, "_ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE",
          (void* thread, void* state, void* unused)) {
  blocking(thread, [&] { realStart(thread, state, unused); });
}

REEL_WRAP(void, Join, "_ZNSt6thread4joinEv", (void* thread)) {
  if (isRecording()) __reel_arrive(format::kAnyName);  // std::async calls it through a pointer
  blocking(thread, [&] { realJoin(thread); });
}

REEL_WRAP(void, Detach, "_ZNSt6thread6detachEv", (void* thread)) {
  blocking(thread, [&] { realDetach(thread); });
}

REEL_WRAP(void, Wait, "_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE", (void* condition, void* lock)) {
  blocking(nullptr, [&] { realWait(condition, lock); });
}

}  // namespace reel::libstdcxx
