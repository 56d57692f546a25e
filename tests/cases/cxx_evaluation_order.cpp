// Where C++ leaves the order open, the program prints what its plain build does.
// flags: -w
#include <cstdio>
#include <map>
#include <vector>

int g, cells[2], *P = cells;
struct Box { int n; int get() const { return n; } } box, *B = &box;
static int f() { g += 10; P = cells + 1; box.n += 100; return 1; }
static int pair(int a, int b) { return a * 1000 + b; }
static int& at(int i) { std::printf("at%d ", i); return cells[i]; }
static void show(int n) {
  std::printf("%d %d %d %d\n", n, g, cells[0], cells[1]);
  g = 1, cells[0] = cells[1] = 2, P = cells, box.n = 3;
}

int main() {
  show(0);
  show(g + f());
  show(f() + g);
  show(g - f());
  show(g * 2 + f());
  show(g < f());
  show(pair(g, f()));
  show(pair(f(), g));
  show(B->n + f());
  show(box.get() + f());
  show(P[0] = f());
  show(*P += f());
  P[0] = f(); show(0);
  P[0] += f(); show(0);
  g += f(); show(0);
  g = g + f(); show(0);
  cells[g] = f() + 5 * (g = 0); show(0);
  at(0) = at(1); show(0);
  at(0) += at(1)++; show(0);
  *P++ = f(); show(0);
  cells[f()] = g; show(0);
  show(P[f() - 1]);
  cells[0] = 0;
  cells[cells[0] + 0 * f()] = 1;
  show(0);  // at: cells == [1, 2]
  int local = 1;
  show(pair(local++, local++));
  show(pair(g++, g++));
  std::map<int, int> sizes;
  sizes[0] = sizes.size();
  std::vector<int> v{1};
  v[0] = (v.front() = 4) + f();
  show(sizes[0] + v[0]);  // at: v[0] == 5
}
