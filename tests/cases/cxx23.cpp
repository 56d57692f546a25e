// What C++23 adds, and the parts of libstdc++ that need gcc's own types and builtins.
// flags: -std=c++23
#include <atomic>
#include <cmath>
#include <expected>
#include <format>
#include <functional>
#include <ranges>
#include <string>
#include <vector>

struct Grid {
  int cells[2][2]{};
  template <class Self>
  auto&& operator[](this Self&& self, int row, int column) {
    return self.cells[row][column];  // at: row == 1; self.cells[1][0] == 0
  }
  int sum(this const Grid& self) { return self.cells[0][0] + self.cells[1][0]; }  // at: self.cells[1][0] == 7
};

struct Twice {
  static int operator()(int n) { return 2 * n; }  // at: n == 7
};

consteval int slowly(int n) { return n + 100; }
constexpr int either(int n) {
  if consteval {
    return slowly(n);
  } else {
    n += 1;  // at: n == 14
  }
  if !consteval {
    n += 1;  // at: n == 15
  }
  return n;
}

static std::expected<int, std::string> half(int n) {
  if (n % 2 != 0) return std::unexpected("odd");
  return n / 2;
}

static std::vector<std::string> names() { return {"ann", "bob"}; }

template <class... Values>
int folded(Values... values) {
  int sum = 1;
  (sum += ... += values);
  (values = ... = sum);
  return (sum + ... + values);  // at: sum == 6
}

int main(int argc, char**) {
  Grid grid;
  grid[1, 0] = 7;
  static_assert(either(1) == 101);
  const int total = either(Twice()(grid.sum()));
  [[assume(total > 0)]];
  auto factorial = [](this auto self, int n) -> int {
    return n <= 1 ? 1 : n * self(n - 1);  // at#3: n == 2
  };
  const int product = factorial(4) + folded(2, 3) - 18;
  const auto good = half(8), bad = half(7);
  std::string letters;
  for (const char letter : names().back()) letters += auto(letter);
  const auto squares = std::views::iota(1, 4) | std::views::transform([](int n) { return n * n; }) | std::ranges::to<std::vector>();
  const std::string text = std::format("{} {:.1f} {}", total, std::abs(-1.5 * argc) + std::cos(0.0F), letters);
  const int bound = std::bind(std::minus<>(), std::placeholders::_1, 1)(5);
  struct Padded {
    char letter;
    int number;
  };
  std::atomic<Padded> padded({'a', 1});
  padded.store({'b', 2});
  std::atomic_flag flag;
  flag.test_and_set();
  flag.clear();
  const int number = padded.load().number + flag.test();
  int status = number - 2;  // at: total == 16; product == 24; good == 4; *good == 4; bad == "odd" (unexpected); bad.has_value() == false; bad.error() == "odd"; squares == [1, 4, 9]; letters == "bob"; number == 2
  if (text == "16 2.5 bob") goto end;  // at: text == "16 2.5 bob"
  status = 1;
  {
  end:
  }
  return status + good.value() + !bad.has_value() + product + squares[2] - 34 - bound;
}
