// C++ under signal handlers, fibers, callbacks that throw, deep stacks and new processes; then a crash.
// exit: 139
// flags: -w
#include <sched.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

static volatile sig_atomic_t ticks;
static void tick(int) { ticks = ticks + 1; }

static long descend(int depth, std::vector<int>& path) {
  path.push_back(depth);
  if (depth == 0) throw path.size();
  const std::string name = std::to_string(depth);
  return descend(depth - 1, path) + name.size();
}

static ucontext_t home, away;
static int shared;
static void fiber() {
  for (int round = 1;; ++round) {
    shared += round;  // at#2: round == 2; shared == 11
    swapcontext(&away, &home);
  }
}

static int child(void* cell) {
  for (int i = 0; i < 100000; ++i) ++*static_cast<int*>(cell);
  return 0;
}

int main() {
  sigset(SIGALRM, tick);
  itimerval often{{0, 200}, {0, 200}};
  setitimer(ITIMER_REAL, &often, nullptr);
  std::vector<int> path;
  size_t thrown = 0;
  for (int i = 0; i < 8; ++i) {
    try {
      descend(5000, path);
    } catch (size_t size) {
      thrown = size;
    }
  }
  often = {};
  setitimer(ITIMER_REAL, &often, nullptr);  // at: thrown == 40008; path[40007] == 0

  int numbers[] = {3, 1, 2};
  try {
    using Sort = void (*)(void*, size_t, size_t, int (*)(const void*, const void*));
    Sort volatile sort = qsort;
    sort(numbers, 3, sizeof(int), [](const void* a, const void*) -> int { throw *static_cast<const int*>(a); });
  } catch (int) {
    thrown = 1;
  }

  std::vector<char> stack(1 << 18);
  getcontext(&away);
  away.uc_stack = {stack.data(), 0, stack.size()};
  makecontext(&away, fiber, 0);
  for (int i = 0; i < 2; ++i) {
    swapcontext(&home, &away);
    shared += 10;  // at#2: i == 1; shared == 13
  }

  static char childStack[1 << 16];
  int cell = 5;
  const pid_t cloned = clone(child, childStack + sizeof childStack, SIGCHLD, &cell), forked = _Fork();
  if (forked == 0) _exit(child(&cell));
  for (int i = 0; i < 100000; ++i) thrown += i % 2;
  waitpid(cloned, nullptr, 0), waitpid(forked, nullptr, 0);
  std::printf("%zu %d\n", thrown, cell);  // at: thrown == 50001; cell == 5
  std::fflush(stdout);
  int* volatile nowhere = nullptr;
  path.back() = 77;
  return *nowhere;  // at crash: path.back() == 77; nowhere == nullptr
}
// stack crash: main
