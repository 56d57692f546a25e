// One fare of thousands is wrong, and nothing crashes. docs/tutorial.md finds out why.
#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

class TicketOffice {
 public:
  int sell(const std::string& card, int zones, int voucher) {
    if (voucher != 0) vouchers_[card] = voucher;
    int total = fareFor(zones);
    if (auto open = vouchers_.find(card); open != vouchers_.end()) {
      total -= open->second;
      vouchers_.erase(open);
    }
    return total;
  }

 private:
  static int fareFor(int zones) {
    if (zones > 6) throw std::out_of_range("no fare for " + std::to_string(zones) + " zones");
    return 150 + 60 * zones;
  }

  std::map<std::string, int> vouchers_;
};

int zonesOf(int trip) { return trip % 500 == 8 || trip == 3010 ? 9 : 1 + trip % 6; }
int voucherOf(int trip) { return trip % 10 == 0 ? 40 : 0; }

int main() {
  TicketOffice office;
  std::vector<int> charged(5000);
  for (int trip = 0; trip < 5000; ++trip) {
    try {
      charged[trip] = office.sell("card " + std::to_string(trip % 97), zonesOf(trip), voucherOf(trip));
    } catch (const std::out_of_range&) {
      charged[trip] = -1;
    }
  }
  for (int trip = 0; trip < 5000; ++trip) {
    const int got = charged[trip];
    if (got >= 0 && got != 150 + 60 * zonesOf(trip) - voucherOf(trip)) std::printf("trip %d cost %d\n", trip, got);
  }
}
