// Replay takes the arguments and the result of a static function from the other side of the call, also where a chunk
// ends in between, a tail call comes first, or the call has no prototype.
// flags: -std=gnu17 -w
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static int old_style();

static signed char narrow(signed char c, unsigned short s, float f, double d, _Bool b, const char* text) {
  int first = *text;  // at: c == -3; s == 65535; f == 0.5; d == 2.0; b == true; text == "hi"
  return c + (s & 1) + (f < d) + b + (first & 0);
}

static long addressed(long value) {
  long* pointer = &value;
  return ++*pointer;  // at: value == 41
}

static unsigned mix(unsigned a, unsigned b) { return a * 31 + b; }

static unsigned spin(unsigned seed, int rounds) {
  for (int i = 0; i < rounds; i++) seed = seed * 5 + 1;
  return seed;  // at#last: rounds == 300000
}

static int odd(unsigned n, int steps);
static int even(unsigned n, int steps) { return n == 0 ? steps : odd(n - 1, steps + 1); }
static int odd(unsigned n, int steps) {
  if (n == 0) return -steps;  // at#last: n == 1; steps == 19999
  return even(n - 1, steps + 1);
}

static int unfinished(int n) {
  if (n > 0) return n;
}

static unsigned variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  unsigned sum = mix(va_arg(list, unsigned), count);
  va_end(list);
  return sum;  // at: sum == 218
}

static void tidy(int* unused) { spin(*unused, 200000); }
static int cleaned(int n) {
  __attribute__((cleanup(tidy))) int guard = n;
  return n + 1;
}

static void give_up(int status, long detail) {
  long doubled = 2 * detail;
  if (status != 0) exit(status - 1);
}

static void farewell(void) {
  puts("bye");  // stack farewell: farewell give_up main
}

int main(void) {
  int small = narrow(253, -1, 0.5, 2, 256, "hi");
  long next = addressed(41);
  int old = old_style(6);
  unsigned hash = 0;  // at: small == 0; next == 42; old == 7
  for (unsigned i = 0; i < 400000; i++) hash = mix(mix(hash, i), spin(i, i % 3)) >> 1;
  unsigned far = spin(cleaned(4), 300000) & 0;
  int steps = even(20000, 0);
  unfinished(0);
  printf("%u %u %d %u\n", hash, far, steps, variadic(1, 7U));  // at: far == 0; steps == 20000
  atexit(farewell);
  give_up(1, 21);
}

static int old_style(int n) { return n + 1; }
