// Corners of the language in which a hook could change the text's meaning, or miss a write.
// flags: -w
#include <algorithm>
#include <compare>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <source_location>
#include <string>
#include <vector>

struct Ring { Ring* next; int id; };
struct Shape { virtual int sides() const { return 0; } int scale = 2; };
struct Square : Shape { int length = 7; int sides() const override { return length - 3; } };  // at: length == 7
static int sidesOf(const Shape& shape) { return shape.sides(); }

enum class Step { First, Second };
static Step& operator++(Step& step) { return step = Step::Second; }
struct Meters { long double n; };
static Meters operator""_m(long double n) { return {n}; }
struct Comma { template <class T> int operator,(T) const { return 99; } int* operator&() = delete; };
static Comma comma() { return {}; }

struct Own {
  int n = 4;
  static void* operator new(std::size_t size) { return std::malloc(size); }
  static void operator delete(void* block) { std::free(block); }
};
union Either { int whole; char bytes[4]; };
struct Anonymous { struct { int a : 4, b : 4; }; union { int c; float d; }; void set() { b = 3, c = 8; } };

static int total(int count, ...) {
  va_list list;
  va_start(list, count);
  int sum = 0;
  while (count--) sum += va_arg(list, int);
  va_end(list);
  return sum;  // at: sum == 6
}
static int largest(std::initializer_list<int> values) { return std::max(values); }  // at: values == [4, 9, 2]
static unsigned lineOf(std::source_location where = std::source_location::current()) { return where.line(); }
template <class T> constexpr T kZero{};
template <class T> struct Outer { template <class U> struct Inner { static U get(T t) { U u = t; return u; } }; friend int peek(Outer) { return 1; } };
static int serial;
struct Numbered { int id = ++serial; std::string name = "n" + std::to_string(id); };

int main() {
  Ring ring[2] = {{ring, 0}, {ring, 1}};
  ring[0].next->next = ring + 1;
  int result = sidesOf(Square());  // at: ring[0].next->id == 1; ring[1].next->id == 0
  Step step = Step::First;
  ++step;
  Meters far = 2.5_m;
  result += (comma(), 1) + total(3, 1, 2, 3) + largest({4, 9, 2}) + lineOf();  // at: step == Second; far.n == 2.5
  Own* own = new Own;
  Either either{};
  either.bytes[1] = 1;
  Anonymous anonymous{};
  anonymous.set();
  int Ring::*field = &Ring::id;
  ring[1].*field += 5;
  int (Shape::*method)() const = &Shape::sides;
  Shape shape;
  result += (shape.*method)() + kZero<int> + Outer<char>::Inner<long>::get(1) + peek(Outer<int>());  // at: own->n == 4; either.whole == 256; anonymous.b == 3; anonymous.c == 8; ring[1].id == 6
  std::vector<Numbered> numbered(2);
  auto* grid = new int[2][2]{{1, 2}, {3, 4}};
  auto* names = new std::string[result > 0 ? 2 : 1]{"first"};
  int a = 1, b = 2, &chosen = result ? a : b;
  std::swap(a, b);
  (a, b) = 7;
  auto recurse = [&](auto& self, int n) -> int { return n ? self(self, n - 1) + chosen : 0; };
  int assembled = 0;
  asm("movl $5, %0" : "=r"(assembled));
  result += recurse(recurse, 3);  // at: numbered[1] == {id = 2, name = "n2"}; serial == 2; grid[1][1] == 4; names[0] == "first"; names[1] == ""; a == 2; b == 7; assembled == 5
  std::printf("%d\n", result);
  delete own, delete[] grid, delete[] names;
}
