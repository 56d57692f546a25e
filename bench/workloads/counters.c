// A rate limiter, whose limit is written once, right beside a counter that every request writes.
#include <stdio.h>
#include <stdlib.h>

enum { CLIENTS = 4096 };

static struct {
  unsigned limit;
  unsigned served;
} stats;
static unsigned credits[CLIENTS];

static void refill(unsigned round) {
  for (int i = 0; i < 16; i++) credits[(round * 16 + i) % CLIENTS] = stats.limit;
}

static int admit(unsigned client) {
  if (credits[client] == 0) return 0;
  credits[client]--;
  stats.served++;
  return 1;
}

int main(int argc, char** argv) {
  const unsigned requests = 1000000 * (argc > 1 ? strtoul(argv[1], NULL, 10) : 1);
  unsigned random = 1;
  unsigned refused = 0;
  stats.limit = 7;
  for (unsigned request = 0; request < requests; request++) {
    random = random * 1664525 + 1013904223;
    refused += !admit(random >> 20);
    if (request % 128 != 0) continue;
    refill(request / 128);
  }
  printf("%u served, %u refused\n", stats.served, refused);
  return 0;
}
