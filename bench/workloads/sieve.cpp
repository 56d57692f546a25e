// The least factor of each number below a million, found again for each unit of scale.
#include <cstdio>
#include <cstdlib>
#include <vector>

std::vector<int> factors(1000000);

static int sieve() {
  const int size = static_cast<int>(factors.size());
  int primes = 0;
  for (int number = 0; number < size; ++number) factors[number] = 0;
  for (int number = 2; number < size; ++number) {
    if (factors[number] != 0) continue;
    ++primes;
    for (int multiple = number; multiple < size; multiple += number) {
      if (factors[multiple] == 0) factors[multiple] = number;
    }
  }
  return primes;
}

int main(int argc, char** argv) {
  long primes = 0;
  for (long round = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1; round > 0; --round) primes += sieve();
  std::printf("%ld\n", primes);
}
