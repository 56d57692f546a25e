// Something for each pane of the viewer: threads, a process, loops, containers, exceptions, output and events.
#include <reel.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

struct Order {
  int table;
  std::vector<std::string> dishes;
};

const std::map<std::string, int> menu{{"bread", 2}, {"pie", 25}, {"salad", 6}, {"soup", 11}};
std::mutex till;
long takings;

int stir(int minutes) {
  int turns = 0;
  for (int i = 0; i < minutes * 300; ++i) turns += i % 3;
  return turns;
}

int timeFor(const std::string& dish) {
  const auto found = menu.find(dish);
  if (found == menu.end()) throw std::invalid_argument("we have no " + dish);
  stir(found->second);
  return found->second;
}

int cook(const Order& order) {
  int minutes = 0;
  if (order.dishes.empty()) {
    return 0;
  }
  for (const std::string& dish : order.dishes) {
    minutes += timeFor(dish);
  }
  return minutes;
}

void work(int first) {
  for (int table = first; table < first + 40; ++table) {
    const Order order{table, {"soup", "bread", "pie", table % 9 == 0 ? "lobster" : "salad"}};
    try {
      const int minutes = cook(order);
      reel_event("served", table);
      std::printf("table %d waited %d minutes\n", table, minutes);
      const std::scoped_lock lock(till);
      takings += table % 7 == 0 ? -minutes : minutes;
    } catch (const std::invalid_argument& error) {
      std::fprintf(stderr, "table %d: %s\n", table, error.what());
    }
    usleep(4000);
  }
}

int main() {
  if (fork() == 0) return stir(100), usleep(100'000), 0;
  std::thread second(work, 101);
  work(1);
  second.join();
  wait(nullptr);
}
