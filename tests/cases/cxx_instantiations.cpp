// One template, with the right types in each instantiation.
#include <cstdio>
#include <list>
#include <string>
#include <vector>

namespace {
struct Hidden { short n; };
}

template <class T> void look(T value) {
  T copy = value;
  (void)copy;  // at#1: copy == -1 | at#2: copy == 4294967295 | at#3: copy == 1.5 | at#4: copy == "text" | at#5: copy == {a = 1, b = 2} | at#6: copy == {n = 7} | at#7: copy == [{a = 3, b = 4}] | at#8: copy == {seed = 9}
}

template <class It> long sum(It first, It end) {
  long total = 0;
  while (first != end) total += *first++;
  return total;  // at#1: total == 3 | at#2: total == 7 | at#3: total == 11
}

template <class T> struct Cell {
  T held{};
  static inline int made = 0;
  Cell() { ++made; }
  void set(const T& next) {
    held = next;
    (void)made;  // at#1: held == 5; *this == {held = 5} | at#2: held == "five"
  }
  template <class U> U as() const {
    if constexpr (sizeof(U) == 1) return 'c';
    else if constexpr (sizeof(U) == 4) {
      U twice = held * 2;
      return twice;  // at: twice == 10
    } else
      return {};
  }
};

template <class... Ts> auto all(Ts... values) {
  int count = sizeof...(values);
  return (count + ... + values);  // at#1: count == 0 | at#2: values#0 == 1; values#1 == 2.5
}
template <class T> T* fresh(int n) { T* one; one = new T; delete one; return new T[n](); }

int main() {
  struct Local { int a, b; };
  int seed = 9;
  look(-1), look(~0U), look(1.5), look(std::string("text")), look(Local{1, 2}), look(Hidden{7}), look(std::vector<Local>{{3, 4}});
  look([seed] { return seed; });
  int plain[] = {1, 2};
  std::vector<char> row{3, 4};
  std::list<long> list{5, 6};
  long total = sum(plain, plain + 2);
  total += sum(row.begin(), row.end());
  total += sum(list.begin(), list.end());
  Cell<int> number;
  Cell<std::string> text;
  number.set(5);
  text.set("five");
  total += number.as<char>() + number.as<int>() + number.as<long>() + all();
  total += all(1, 2.5);
  auto generic = [](auto x) {
    return x + x;  // at#1: x == 2 | at#2: x == "ab"
  };
  total += generic(2);
  total += generic(std::string("ab")).size();
  int* zeroes = fresh<int>(3);
  std::printf("%ld %d\n", total, zeroes[2]);  // at: zeroes[2] == 0; total == 143
  delete[] zeroes;
}
