// Points go missing, though every access holds the lock. docs/tutorial.md finds where.
#include <cstdio>
#include <cstdlib>
#include <future>
#include <mutex>

class Points {
 public:
  long read() {
    const std::scoped_lock lock(mutex_);
    return balance_;
  }
  void store(long v) {
    const std::scoped_lock lock(mutex_);
    balance_ = v;
  }
  void earn(long points) {
    const std::scoped_lock lock(mutex_);
    balance_ += points;
  }

 private:
  std::mutex mutex_;
  long balance_ = 0;
};

Points account;

void shop() {
  for (int visit = 0; visit < 1000; ++visit) account.earn(5);
}

void grantBirthdayGift() {
  const long seen = account.read();
  std::async(std::launch::async, shop).wait();  // another customer comes in while the card is written
  account.store(seen + 1);
}

int main() {
  shop();
  grantBirthdayGift();
  const long got = account.read();
  if (got != 10001) {
    std::fprintf(stderr, "the balance is %ld, and should be 10001\n", got);
    std::abort();
  }
}
