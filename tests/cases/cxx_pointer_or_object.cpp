// One template makes a call through a pointer with a pointer in one instance, and with an object in another.
#include <vector>

struct Item {
  int weight;
};

template <class Container, class Predicate>
int count(const Container& items, Predicate holds) {
  int total = 0;
  for (auto next = items.begin(); next != items.end(); ++next) {
    if (holds(*next)) ++total;
  }
  return total;  // at#1: total == 1 | at#2: total == 2
}

static bool isHeavy(const Item& item) { return item.weight > 1; }
static bool isThere(const Item* item) { return item != nullptr; }

int main() {
  std::vector<Item> items{{1}, {2}};
  const std::vector<Item*> pointers{&items[0], nullptr, &items[1]};
  const int heavy = count(items, isHeavy);
  return heavy + count(pointers, isThere) - 3;
}
