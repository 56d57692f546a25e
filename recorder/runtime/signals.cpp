#include "runtime/signals.h"

#include <csignal>

#include "runtime/connection.h"
#include "runtime/dumps.h"
#include "runtime/thread.h"

// glibc exports its own sigaction under this name too.
extern "C" int __sigaction(int, const struct sigaction*, struct sigaction*);  // NOLINT(readability-identifier-naming)

namespace reel::runtime {
namespace {

using Action = struct sigaction;
using Handler = void (*)(int, siginfo_t*, void*);

/// What the program asked for.
struct Wish {
  std::atomic<Handler> handler;
  int flags;
};
constinit std::array<Wish, NSIG> wishes{};
constinit bool isWatching = false;

bool isFatalFault(int signal) {
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL || signal == SIGTRAP ||
         signal == SIGABRT || signal == SIGSYS;
}

void noteFault(int signal, const siginfo_t& info) {
  const bool hasAddress = info.si_code > 0 && info.si_code != SI_KERNEL;
  connection.memory->fault = {static_cast<std::uint32_t>(signal), threadNumber(), hasAddress ? 1U : 0U,
                              reinterpret_cast<std::uintptr_t>(info.si_addr)};
}

void onFatalSignal(int signal, siginfo_t* info, void* /*context*/) {
  if (getpid() == connection.pid) {
    // A handler that gives up and raises the signal again has seen the address.
    if (info->si_code > 0 || connection.memory->fault.signal != static_cast<std::uint32_t>(signal))
      noteFault(signal, *info);
    connection.memory->isFaultFatal = 1;
    keepMemory();
  }
  const Action plain{};
  __sigaction(signal, &plain, nullptr);
  syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), signal, info);  // arrives as this handler returns
}

void trampoline(int signal, siginfo_t* info, void* context) {
  const Handler handler = wishes[signal].handler;
  if (isFatalFault(signal)) noteFault(signal, *info);
  enterHandler(__builtin_frame_address(0));
  handler(signal, info, context);
  leaveHandler();
}

int setAction(int signal, const Action* wanted, Action* old) {
  if (!isWatching || signal <= 0 || signal >= NSIG) return __sigaction(signal, wanted, old);
  // The child of a vfork shares our memory, and not our handlers.
  const bool wraps = wanted != nullptr && getpid() == connection.pid;
  Wish& wish = wishes[signal];
  const Handler oldHandler = wish.handler;
  const int oldFlags = wish.flags;
  Action real = wanted != nullptr ? *wanted : Action{};
  if (wraps && real.sa_handler != SIG_IGN && (real.sa_handler != SIG_DFL || isFatalFault(signal))) {
    wish.flags = real.sa_flags;
    if (real.sa_handler != SIG_DFL) wish.handler = real.sa_sigaction;
    real.sa_flags |= SA_SIGINFO | (real.sa_handler == SIG_DFL ? SA_ONSTACK : 0);
    real.sa_sigaction = real.sa_handler == SIG_DFL ? onFatalSignal : trampoline;
  }
  if (__sigaction(signal, wanted != nullptr ? &real : nullptr, old) != 0) return -1;
  if (old != nullptr && (old->sa_sigaction == trampoline || old->sa_sigaction == onFatalSignal)) {
    constexpr int kOurs = SA_SIGINFO | SA_ONSTACK;
    old->sa_flags = (old->sa_flags & ~kOurs) | (oldFlags & kOurs);
    old->sa_sigaction = old->sa_sigaction == trampoline ? oldHandler : nullptr;
  }
  return 0;
}

/// libc's signal() would not come through our sigaction(), and knows what siginterrupt() asked for.
sighandler_t setHandler(sighandler_t (*libcSignal)(int, sighandler_t), int signal, sighandler_t handler) {
  if (!isWatching) return libcSignal(signal, handler);
  Action old{};
  Action now{};
  int error = 0;
  {
    const Uninterrupted guard;
    if (setAction(signal, nullptr, &old) != 0 || libcSignal(signal, handler) == SIG_ERR) error = errno;
    if (error == 0 && __sigaction(signal, nullptr, &now) == 0) setAction(signal, &now, nullptr);
  }
  if (error != 0) errno = error;
  return error != 0 ? SIG_ERR : old.sa_handler;
}

sighandler_t setOnce(int signal, sighandler_t handler) {
  Action wanted{};
  Action old{};
  wanted.sa_handler = handler;
  wanted.sa_flags = static_cast<int>(SA_RESETHAND | SA_NODEFER);
  return setAction(signal, &wanted, &old) == 0 ? old.sa_handler : SIG_ERR;
}

sighandler_t setOrHold(int signal, sighandler_t handler) {
  Action wanted{};
  Action old{};
  wanted.sa_handler = handler;
  sigset_t one{};
  sigset_t blocked{};
  if (sigaddset(&one, signal) != 0 || setAction(signal, handler == SIG_HOLD ? nullptr : &wanted, &old) != 0 ||
      sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &one, &blocked) != 0)
    return SIG_ERR;
  return sigismember(&blocked, signal) != 0 ? SIG_HOLD : old.sa_handler;
}

}  // namespace

void watchSignals() {
  isWatching = true;
  for (int signal = 1; signal < NSIG; ++signal) {
    Action present{};
    if (__sigaction(signal, nullptr, &present) == 0 && (present.sa_handler != SIG_DFL || isFatalFault(signal)))
      setAction(signal, &present, nullptr);
  }
}

}  // namespace reel::runtime

// They are weak, so that a program may have its own.
extern "C" {
#pragma GCC visibility push(default)
[[gnu::weak]] int reelSigaction(int signal, const struct sigaction* wanted, struct sigaction* old) asm("sigaction");
[[gnu::weak]] sighandler_t reelSignal(int signal, sighandler_t handler) asm("signal");
[[gnu::weak]] sighandler_t reelSysvSignal(int signal, sighandler_t handler) asm("__sysv_signal");
[[gnu::weak, gnu::alias("__sysv_signal")]] sighandler_t reelNamedSysvSignal(int, sighandler_t) asm("sysv_signal");
[[gnu::weak]] sighandler_t reelSigset(int signal, sighandler_t handler) asm("sigset");
[[gnu::weak, gnu::alias("signal")]] sighandler_t reelBsdSignal(int, sighandler_t) asm("bsd_signal");
#pragma GCC visibility pop
}

int reelSigaction(int signal, const struct sigaction* wanted, struct sigaction* old) {
  return reel::runtime::setAction(signal, wanted, old);
}
sighandler_t reelSignal(int signal, sighandler_t handler) {
  return reel::runtime::setHandler(ssignal, signal, handler);
}
sighandler_t reelSigset(int signal, sighandler_t handler) { return reel::runtime::setOrHold(signal, handler); }
sighandler_t reelSysvSignal(int signal, sighandler_t handler) { return reel::runtime::setOnce(signal, handler); }
