/* A cache of login sessions, with a real bug: it serves thousands of requests, and then crashes.
 *
 * At the crash, `session` points to freed memory, and Reel says which line freed it. Go there to see why: the
 * shortcut to the latest session outlives that session when its user logs out and comes straight back. */
#include <stdio.h>
#include <stdlib.h>

enum { BUCKETS = 64, USERS = 500, REQUESTS = 200000 };
enum action { VIEW, BUY, LOG_OUT };

struct account {
  char name[16];
  int balance;
};

struct session {
  struct session* next;
  struct account* account;
  unsigned user;
  int requests;
};

struct cache {
  struct session* buckets[BUCKETS];
  struct session* latest; /* most requests come from the same user as the one before */
  int size;
};

static struct account accounts[USERS];

static struct session** slot_of(struct cache* cache, unsigned user) {
  struct session** slot = &cache->buckets[user % BUCKETS];
  while (*slot != NULL && (*slot)->user != user) slot = &(*slot)->next;
  return slot;
}

static struct session* find_or_log_in(struct cache* cache, unsigned user) {
  if (cache->latest != NULL && cache->latest->user == user) return cache->latest;
  struct session** slot = slot_of(cache, user);
  if (*slot == NULL) {
    *slot = malloc(sizeof **slot);
    if (*slot == NULL) abort();
    **slot = (struct session){.account = &accounts[user], .user = user};
    cache->size++;
  }
  cache->latest = *slot;
  return *slot;
}

static void log_out(struct cache* cache, unsigned user) {
  struct session** slot = slot_of(cache, user);
  struct session* session = *slot;
  *slot = session->next;
  cache->size--;
  free(session);
}

static void serve(struct cache* cache, unsigned user, enum action action) {
  struct session* session = find_or_log_in(cache, user);
  int price = action == BUY ? 5 + (int)(user % 20) : 0;
  session->account->balance -= price;
  session->requests++;
  if (action == LOG_OUT) log_out(cache, user);
}

static unsigned next_random(void) {
  static unsigned state = 2027;
  state ^= state << 13;
  state ^= state >> 17;
  state ^= state << 5;
  return state;
}

int main(void) {
  struct cache cache = {0};
  for (unsigned user = 0; user < USERS; user++) {
    snprintf(accounts[user].name, sizeof accounts[user].name, "user%u", user);
    accounts[user].balance = 10000;
  }
  for (int request = 0; request < REQUESTS; request++) {
    unsigned user = next_random() % USERS;
    unsigned dice = next_random() % 100;
    serve(&cache, user, dice < 5 ? LOG_OUT : dice < 30 ? BUY : VIEW);
  }
  printf("%d sessions are open\n", cache.size);
  return 0;
}
