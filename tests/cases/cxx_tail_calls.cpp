// Recursions that only run because their calls are jumps.
// only: -O2
#include <cstdio>

namespace {
struct Tally { long sum; };

bool isOdd(long n);
bool isEven(long n) { return n == 0 ? true : isOdd(n - 1); }
bool isOdd(long n) {
  if (n == 0) return false;
  return isEven(n - 1);  // at#2: n == 2999997
}

struct Walker {
  void walk(Tally& tally, long left) {
    if (left == 0) return;  // at#last: left == 0; tally.sum == 3000000
    tally.sum += step;
    walk(tally, left - 1);
  }
  int step = 1;
};
}

int main(int argc, char**) {
  Tally tally{0};
  Walker().walk(tally, 3000000L * argc);
  std::printf("%d %ld\n", isEven(3000000L * argc), tally.sum);
}
// stack isOdd#2: isOdd isEven isOdd isEven main
