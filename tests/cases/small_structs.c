// A small struct whose address is never taken has a slot for each scalar in it.
#include <stdio.h>
#include <string.h>

typedef struct {
  double x, y;
} Point;

typedef struct {
  char kind;
  struct {
    short low;
    int high;
  };
  Point at;
  const char* name;
} Mixed;

typedef struct {
  long first, second;
} Pair;

static Pair pairs[2];
static Mixed kept;

static Point plus(Point a, Point b) { return (Point){a.x + b.x, a.y + b.y}; }
static Pair swapped(Pair pair) {
  pair = (Pair){pair.second, pair.first};
  return pair;
}
static long spin(long rounds) {
  while (rounds > 1) rounds--;
  return rounds;
}
static long sum(Pair a, long between, Pair b) { return a.first + between + b.second; }  // at: a.first == 3; b.second == 4
static long by_address(Pair pair) {
  const long* second = &pair.second;
  return *second;  // at: pair == {first = 2, second = 1}
}
Mixed renamed(Mixed mixed) {
  mixed.name = "after";  // at: mixed.kind == -2; mixed.high == 70000; mixed.at == {x = 1.5, y = 4}
  return mixed;
}

int main(void) {
  Point half;
  half.x = 0.5;
  half.y = 2;  // at: half == {x = 0.5, y = <uninitialised>}
  Mixed mixed = {-2, {-7, 70000}, plus(half, (Point){1, 2}), "before"};
  mixed = renamed(mixed);
  mixed.low--;  // at: mixed.low == -7; mixed.name == "after"
  mixed.at = plus(mixed.at, mixed.at);
  kept = mixed;
  Pair pair = {1, 2}, copy = pair;  // at: kept.low == -8; kept.at.y == 8.0; kept.name == "after"
  pairs[0] = pairs[1] = swapped(pair);
  long second = by_address(pairs[0]) + swapped(copy).first;  // at: pairs == [{first = 2, second = 1}, {first = 2, second = 1}]
  pairs[1] = (Pair){3, 4};  // at: second == 3
  long total = sum(pairs[1], spin(400000), pairs[1]);
  copy = total > 0 ? pairs[1] : pair;  // at: total == 8
  for (int i = 0; i < 300000; i++) copy.first += copy.second & 1 ? 0 : 2;
  goto inside;
  {
    Pair skipped = {5, 6};
  inside:
    skipped.second = copy.first;  // at: skipped.first == <uninitialised>; copy == {first = 600003, second = 4}
    __asm__("" : "+r"(pair.first));
    printf("%ld %ld %ld %d\n", skipped.second, pair.first, second, memcmp(&pairs[0], &pairs[1], sizeof(Pair)) != 0);
  }
}
