// An exchange matches orders and reports on its traders: application code over the standard containers.
// Build with -pthread. The first argument scales the work; 100 takes about half a second. The second is the number of
// threads that each do all of it.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

namespace {

struct Order {
  std::string trader;
  int price;
  int quantity;
  bool isBuy;
};

struct Account {
  long cash = 0;
  long shares = 0;
  std::vector<int> prices;
};

using Accounts = std::unordered_map<std::string, Account>;

class Book {
 public:
  void submit(Order order, Accounts& accounts) {
    auto& others = order.isBuy ? asks_ : bids_;
    const int rank = order.isBuy ? order.price : -order.price;
    while (order.quantity > 0 && !others.empty() && others.begin()->first <= rank) {
      std::deque<Order>& queue = others.begin()->second;
      Order& resting = queue.front();
      const int traded = std::min(order.quantity, resting.quantity);
      fill(order, resting.price, traded, accounts);
      fill(resting, resting.price, traded, accounts);
      if (resting.quantity == 0) queue.pop_front();
      if (queue.empty()) others.erase(others.begin());
    }
    if (order.quantity > 0) (order.isBuy ? bids_ : asks_)[-rank].push_back(std::move(order));
  }

 private:
  static void fill(Order& order, int price, int quantity, Accounts& accounts) {
    Account& account = accounts[order.trader];
    const long bought = order.isBuy ? quantity : -quantity;
    account.shares += bought;
    account.cash -= bought * price;
    account.prices.push_back(price);
    order.quantity -= quantity;
  }

  std::map<int, std::deque<Order>> bids_;  // each with its best price first
  std::map<int, std::deque<Order>> asks_;
};

long report(Accounts& accounts) {
  std::vector<std::pair<std::string, long>> ranking;
  for (auto& [trader, account] : accounts) {
    std::sort(account.prices.begin(), account.prices.end());
    ranking.emplace_back(trader, account.cash + account.shares * account.prices[account.prices.size() / 2]);
  }
  std::sort(ranking.begin(), ranking.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
  return ranking.empty() ? 0 : ranking.front().second;
}

long trade(int days) {
  const std::vector<std::string> symbols{"ALDER", "BIRCH", "CEDAR", "HAZEL", "LARCH", "MAPLE", "ROWAN", "YEW"};
  std::minstd_rand random(days);
  long total = 0;
  for (int day = 0; day < days; day++) {
    std::map<std::string, Book> books;
    Accounts accounts;
    for (int i = 0; i < 15000; i++) {
      Order order{"trader-" + std::to_string(random() % 500), static_cast<int>(980 + random() % 40),
                  static_cast<int>(1 + random() % 100), random() % 2 == 0};
      books[symbols[random() % symbols.size()]].submit(std::move(order), accounts);
    }
    total += report(accounts);
  }
  return total;
}

}  // namespace

int main(int argc, char** argv) {
  const int days = argc > 1 ? std::atoi(argv[1]) : 100;
  std::vector<long> totals(argc > 2 ? std::max(1, std::atoi(argv[2])) : 1);
  std::vector<std::thread> threads;
  threads.reserve(totals.size());
  for (long& total : totals) threads.emplace_back([&total, days] { total = trade(days); });
  for (std::thread& thread : threads) thread.join();
  std::printf("%ld\n", totals.front());
}
