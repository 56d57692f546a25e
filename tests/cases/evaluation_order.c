// Where C leaves the order open, a program with hooks must still do what its compiler would have done.
#include <stdio.h>

struct pair { int a, b; };
static int g, cells[4], *p = cells, trace;
static long wide;
static struct pair pairs[2], *pp = pairs;

static int f(void) { g += 10; wide += 10; p = p == cells ? cells + 2 : cells; trace = trace * 10 + 1; return 1; }
static int h(void) { g *= 2; trace = trace * 10 + 2; return 2; }
static char narrow(void) { return (char)f(); }
static int *where(void) { h(); return cells + 1; }
static int second(int a, int b) { trace = trace * 10 + 3; return a * 100 + b; }
static int (*pick(void))(int, int) { h(); return second; }
static struct pair make(void) { pp = pairs + 1; return (struct pair){ f(), 7 }; }

#define TRY(e) do { g = 1; wide = 1; p = cells; pp = pairs; trace = 0; cells[0] = 3; cells[1] = cells[2] = cells[3] = 0; \
    long r = (e); printf("%s: %ld %d %d %d %d %d %d\n", #e, r, g, trace, cells[0], cells[1], cells[2], pairs[0].b); } while (0)

int main(void) {
    TRY(g + f());
    TRY(f() + g);
    TRY(g - f());
    TRY(g * f());
    TRY(g < f() + 5);
    TRY(g == f());
    TRY(g & (f() + 14));
    TRY(g << f());
    TRY(wide + f());
    TRY((long)g + f());
    TRY(*p + f());
    TRY(cells[g] + f());
    TRY(f() + h());
    TRY(f() - h());
    TRY(p[f()]);
    TRY(p + f() - cells);
    TRY(f() + p - cells);
    TRY(p[0] = f());
    TRY(p[0] = narrow());
    TRY(p[0] = f() + 1);
    TRY(p[0] += f());
    TRY(g += f());
    TRY(*where() = g);
    TRY(*where() += g);
    TRY(*where() = g + 1);
    TRY(*where() = cells[g]);
    TRY(*where() = (int)wide);
    TRY(*where() -= g * 2);
    TRY(-f() + h());
    TRY(g + 1 + f());
    TRY(g / f());
    TRY(pairs[0].b + f() + g);
    TRY(g > 0 ? g + f() : 0);
    TRY(*where() = second(f(), g));
    TRY(second(g, f()));
    TRY(second(f(), g));
    TRY(second(f(), h()));
    TRY(pick()(f(), g));
    TRY((*pp = make(), 0));
    TRY(((struct pair){ .b = f(), .a = h() }).a);
    TRY(((int[]){ g, f(), g })[0]);
    int local = 1, *alias = &local;
    TRY(local + ((*alias)++, f()));
    return 0;   // at: local == 2
}
