// gcc still takes these definitions in C23.
// only: gcc
// flags: -w -fpermissive
// clang-format off
#include <stddef.h>

struct line { size_t size; };
size_t twice(size_t);
int same(size_t, bool) __attribute__((noinline));
constexpr int kTwo = 2;
auto half = 0.5;

static void
grow(line, by, apply)
     struct line *line;
     char by;
     size_t (*apply)(size_t);
{
  auto more = half * by;
  line->size = apply(line->size) + more;  // at: by == 6; more == 3; line->size == 1
}

static double scaled(x, n) float x; {
  return x * n;  // at: x == 1.5; n == 2
}

size_t twice(size_t n) { return kTwo * n; }
int same(size_t n, bool yes) { return yes ? n : 0; }

int
main(argc, argv)
     int argc;
     char **argv;
{
  struct line one = {argc};
  grow(&one, 6, twice);
  return same(one.size, true) - scaled(1.5, 2) - 2;  // at: one.size == 5; argv[1] == nullptr
}
