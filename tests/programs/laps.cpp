// Each run has other times, addresses and padding, and does the same.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <memory>
#include <sstream>
#include <thread>
#include <unordered_map>
#include <vector>

using Clock = std::chrono::steady_clock;

struct Timer {
  Clock::time_point start = Clock::now();
  [[nodiscard]] double ms() const { return std::chrono::duration<double, std::milli>(Clock::now() - start).count(); }
};

struct Padded {
  char tag;
  short number;
};

static Padded padded(int number) {
  Padded made;
  made.tag = 'a';
  made.number = static_cast<short>(number);
  return made;
}

static void report(const std::string& what, double ms) { std::cout << what << ": " << ms << "\n"; }

int main() {
  const Timer timer;
  std::vector<std::unique_ptr<int>> sides;
  std::unordered_map<const int*, int> areas;
  std::vector<double> laps;
  for (int i = 0; i < 200; ++i) {
    Padded copy{};
    copy = padded(i);
    sides.push_back(std::make_unique<int>(copy.number * 37 % 101));
    areas[sides.back().get()] = *sides.back() * *sides.back();
    laps.push_back(timer.ms());
  }
  std::sort(sides.begin(), sides.end(), [](auto& a, auto& b) { return *a < *b; });
  double sum = 0;
  for (const double lap : laps) sum += lap;
  report("laps", sum / static_cast<double>(laps.size()));
  std::ostringstream out;
  out << sides[0].get();
  out << ' ' << std::this_thread::get_id();
  std::cout << out.str() << '\n';
  const auto now = Clock::now();
  const long spent = std::chrono::duration_cast<std::chrono::microseconds>(now - timer.start).count();
  std::cout << "took " + std::to_string(spent) << ' ' << areas[sides[5].get()] << '\n';
}
