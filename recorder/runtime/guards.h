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

/// No signal handler or cancellation sees the runtime's state half changed. Faults still reach their handlers.
class Uninterrupted {
 public:
  Uninterrupted() {
    const std::uint64_t all = ~(bit(SIGSEGV) | bit(SIGBUS) | bit(SIGSYS) | bit(SIGTRAP));
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &saved_, sizeof saved_);
  }
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted() { syscall(SYS_rt_sigprocmask, SIG_SETMASK, &saved_, nullptr, sizeof saved_); }

 private:
  static constexpr std::uint64_t bit(int signal) { return std::uint64_t{1} << (signal - 1); }

  KeepErrno errno_;
  std::uint64_t saved_ = 0;
};

}  // namespace reel::runtime
