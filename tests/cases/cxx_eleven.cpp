// C++11, where a constexpr function is one expression, and elision is the compiler's choice.
// flags: -std=c++11
#include <cstdio>
#include <future>
#include <memory>
#include <string>
#include <unordered_map>

constexpr int factorial(int n) {
  return n <= 1 ? 1 : n * factorial(n - 1);  // at#1: n == 4 | at#last: n == 1
}
struct Size {
  int w, h;
  constexpr Size(int a, int b) : w(a), h(b) {}
  constexpr int area() const { return w * h; }  // at: w == 2; h == 24
};
static_assert(factorial(3) == 6 && Size(2, 3).area() == 6, "");

static int copies;
struct Counted {
  int n = 1;
  Counted() = default;
  Counted(const Counted& other) : n(other.n) { ++copies; }
};
static Counted named() {
  Counted result;
  result.n = 5;
  return result;  // at#1: result.n == 5
}
static Counted passedOn() { return named(); }

int main(int argc, char**) {
  const Size size(2, factorial(3 + argc));
  const Counted counted = passedOn();
  std::unique_ptr<Counted> onHeap(new Counted(named()));
  std::unordered_map<std::string, int> table{{"key", size.area()}};
  std::string text = "a text that is longer than the buffer inside";
  text += std::to_string(table["key"]);
  auto later = std::async(std::launch::async, [&] { return text.size(); });
  const size_t length = later.get();
  std::printf("%d %d %zu\n", copies, counted.n + onHeap->n, length);  // at: counted.n == 5; onHeap->n == 5; length == 46; text == "a text that is longer than the buffer inside48"
}
