// Heads of statements, labels, attributes, and what ends with a scope.
#include <csetjmp>
#include <cstdio>
#include <functional>
#include <new>
#include <vector>

namespace outer::inner { int depth = 3; }
namespace other { int depth = 4; }
class Secret { static int count; public: static int next() { return ++count; } };  // at#2: count == 11
int Secret::count = 10;
thread_local std::vector<int> perThread{1, 2};
static std::jmp_buf landing;
static int next() { static int n = 3; return n--; }
static void jump() { std::longjmp(landing, 1); }

struct Pair { int a, b; };
static int first(const Pair& pair) { return pair.a; }  // at#1: pair == {a = 1, b = 2} | at#2: pair == {a = 3, b = 4}
static long widened(const long& n) { return n; }  // at: n == 5

struct Ordered {
  int a, b;
  explicit Ordered(int n) : a(n), b(twice()) {}
  int twice() const { return 2 * a; }  // at#1: a == 21 | at#2: a == 4
};

struct Counter {
  struct Iterator {
    int n;
    int operator*() const { return n; }  // at#2: n == 1
    Iterator& operator++() { ++n; return *this; }
    bool operator!=(Iterator end) const { return n != end.n; }
  };
  Iterator begin() const { return {0}; }
  Iterator end() const { return {3}; }
};

static int guarded(int n) try {
  if (n > 0) throw n;
  return 0;
} catch (int thrown) {
  return thrown + n;  // at: thrown == 2; n == 2
}

int main() {
  int total = 0, *dangling = nullptr, unset;
  while (int n = next()) total += n;  // at: unset == <uninitialised>
  switch (int chosen = total / 3; int twice = chosen * 2) {
    [[likely]] case 4:
      total += twice;  // at: chosen == 2; twice == 4
      [[fallthrough]];
    default: total++;
  }
#pragma GCC unroll 2
  for (int i = 0, j = 9; i < 2; ++i, --j)
    if (i == 0) continue;
    else total += j;  // at: i == 1; j == 8
  for (;;) break;
  do total--; while (total > 17);
  {
    [[maybe_unused]] int inner = 5;
    dangling = &inner;
  }
again:
  if (++total < 19) goto again;  // at#1: *dangling == <out of scope>; total == 17
  unset = ({ int own = total; int* p = &own; *p + 1; });
  total += first({1, 2});
  total += first({3, 4}) + widened(5);
  Ordered onStack(21), *onHeap = new Ordered(4);
  for (int n : Counter()) total += n;
  alignas(Pair) char storage[sizeof(Pair)];
  Pair* placed = new (storage) Pair{6, 7};
  Secret::next(), Secret::next();
  perThread.push_back(other::depth);
  std::function<int(int)> call = guarded;
  total += call(2) + onStack.b + onHeap->b;  // at: *placed == {a = 6, b = 7}; inner::depth == 3; perThread == [1, 2, 4]; unset == 20
  delete onHeap;
  if (setjmp(landing) == 0) jump();  // at: onHeap->a == <freed @*>
  std::printf("%d %d %d %d\n", total, unset, placed->a, dangling != nullptr);  // at: total == 85; other::depth == 4
}
// flags: -w
// stack twice: Ordered::twice main
