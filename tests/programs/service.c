// Stands in for a service: it prints its pid, and answers each line of its input. It is both C and C++.
#include <pthread.h>
#include <reel.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct Account {
  int id;
  long balance;
  struct Account* next;
};

static struct Account* accounts;
static int limit, cells[1024];
static unsigned noise = 1;

static void stir(int i) {
  noise = noise * 1664525 + 1013904223;
  cells[i % 1024] += (int)(noise >> 28);  // hot
}

static void* churn(void* rounds) {
  for (int i = 0; i < *(int*)rounds; i++) stir(i);
  return NULL;
}

static int charge(int amount) {
  int seen = cells[0];
  accounts->balance -= amount;
  return seen + (int)(accounts->balance & 0);  // rare
}

static int inFull(int rounds) {
  REEL_SCOPE();
  churn(&rounds);
  return rounds;
}

static int linger(int milliseconds) {
  return usleep(milliseconds * 1000);  // slow
}

static int obey(const char* word, int number) {
  int doubled = 2 * number;
  pthread_t thread;
  if (strcmp(word, "churn") == 0) churn(&number);
  if (strcmp(word, "thread") == 0 && pthread_create(&thread, NULL, churn, &number) == 0) pthread_join(thread, NULL);
  if (strcmp(word, "charge") == 0) return charge(number);
  if (strcmp(word, "scope") == 0) return inFull(number);
  if (strcmp(word, "linger") == 0) return linger(number);
  if (strcmp(word, "limit") == 0) limit = number;
  if (strcmp(word, "dump") == 0) reel_dump("<b>why</b>");  // dump
  if (strcmp(word, "stop") == 0) reel_stop();
  if (strcmp(word, "start") == 0) reel_start();
  if (strcmp(word, "event") == 0)
    reel_event("count", number), reel_event_real("half", number / 2.0), reel_event_text("word", word);
  if (strcmp(word, "raise") == 0) raise(number);  // raise
  if (strcmp(word, "close") == 0) closefrom(3);
  return doubled;
}

int main(int argc, char** argv) {
  int early = 42, table[3] = {7, 8, 9};
  for (int id = 1; id <= 2; id++) {
    struct Account* account = (struct Account*)malloc(sizeof *account);
    account->id = id;
    account->balance = 100L * id;
    account->next = accounts;
    accounts = account;
  }
  limit = 5;
  printf("%d\n", getpid());
  fflush(stdout);
  char line[64];
  while (fgets(line, sizeof line, stdin)) {
    char* number = strchr(line, ' ');
    if (number) *number++ = 0;
    printf("%d\n", obey(line, number ? atoi(number) : 0));
    fflush(stdout);
  }
  return early + table[2] + argc - 52 + (argv ? 0 : limit);  // end
}
