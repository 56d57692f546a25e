// The program must find errno and its signal mask as it left them.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdint>

namespace reel::runtime {

class KeepErrno {
 public:
  KeepErrno() = default;
  KeepErrno(const KeepErrno&) = delete;
  KeepErrno& operator=(const KeepErrno&) = delete;
  ~KeepErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

/// A system call that leaves errno alone, and returns its negative.
inline long rawCall(long number, long first = 0, long second = 0, long third = 0, long fourth = 0) {
  asm volatile("movq %4, %%r10; syscall"
               : "+a"(number)
               : "D"(first), "S"(second), "d"(third), "r"(fourth)
               : "rcx", "r10", "r11", "memory");
  return number;
}

/// All but faults, which must still reach their handlers. Returns the mask to restore.
inline std::uint64_t blockSignals() {
  const auto bit = [](int signal) { return std::uint64_t{1} << (signal - 1); };
  const std::uint64_t all = ~(bit(SIGSEGV) | bit(SIGBUS) | bit(SIGSYS) | bit(SIGTRAP));
  std::uint64_t mask = 0;
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &mask, sizeof mask);
  return mask;
}

inline void restoreSignals(std::uint64_t mask) {
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask);
}

/// No signal handler or cancellation sees the runtime's state half changed.
class Uninterrupted {
 public:
  Uninterrupted() = default;
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted() { restoreSignals(mask_); }

 private:
  KeepErrno errno_;
  std::uint64_t mask_ = blockSignals();
};

}  // namespace reel::runtime
