// Threads that race on purpose, through their own code, libc and zlib, while a timer interrupts them and they fork.
// The argument is a seed.
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

enum { THREADS = 5, ROUNDS = 3000, ITEMS = 4 };
struct item {
  long count;
  int low : 5, high : 9;
  char text[24];
};

static struct item racy[ITEMS], guarded[ITEMS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(char*) mailbox;
static int channel[2];
static __thread long own = 9;

static void on_tick(int number) { racy[0].count += number + own++; }
static unsigned next_random(unsigned* state) { return (*state = *state * 1664525 + 1013904223) >> 10; }
static void* briefly(void* unused) { return own++ == 0 ? NULL : unused; }

static long swap_block(int size) {
  char* block = calloc(1, size);
  block = atomic_exchange(&mailbox, block);
  if (block == NULL) return 0;
  char* grown = realloc(block, 300);
  long first = grown[0];
  free(grown);
  return first;
}

static long pass_through_pipe(void) {
  char *sent = strdup("abc"), *received = NULL;
  if (write(channel[1], (void*)&sent, sizeof sent) < 0 || read(channel[0], (void*)&received, sizeof received) < 0)
    abort();
  long letter = received[1]++;
  free(received);
  return letter;
}

static void start_others(int round) {
  pthread_t thread;
  if (round % 8 == 0 && pthread_create(&thread, NULL, briefly, NULL) == 0) pthread_join(thread, NULL);
  if (round % 300 != 0) return;
  pid_t child = fork();
  if (child == 0) _exit((int)(racy[0].count + racy[1].high + guarded[1].count + own) & 1);
  waitpid(child, NULL, 0);
}

static long act(unsigned action, int round, struct item* item) {
  uLongf size = sizeof item->text;
  struct item copy;
  long sum = 0;
  switch (action) {
    case 0: return item->count += round;
    case 1: *item = racy[round % ITEMS]; return 0;
    case 2: return item->low++ + item->high;
    case 3: return snprintf(item->text, sizeof item->text, "%d", round) + item->text[1];
    case 4: memset(item, round, sizeof *item); return 0;
    case 5: return round % 50 == 0 ? compress((Bytef*)item->text, &size, (const Bytef*)"hi", 2) : 0;
    case 6: copy = *item; return copy.count + own++;
    case 7: return close(-1) + errno;
    case 8: return swap_block(8 + round % 4 * 40);
    case 9: return pass_through_pipe();
    case 10: start_others(round); return 0;
    case 11:
      pthread_mutex_lock(&lock);
      guarded[round % ITEMS].count += guarded[0].high++;
      return pthread_mutex_unlock(&lock);
    default:
      for (int i = 0; i < 20; i++) sum ^= racy[i % ITEMS].count ^ racy[i % ITEMS].text[i];
      return sum;
  }
}

static void* work(void* seed) {
  unsigned state = (unsigned)(long)seed;
  for (int round = 0; round < ROUNDS; round++) act(next_random(&state) % 15, round, &racy[round * 7 % ITEMS]);
  return NULL;
}

int main(int argc, char** argv) {
  if (argc != 2 || pipe(channel) != 0) return 1;
  signal(SIGALRM, on_tick);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 150}, {0, 150}}, NULL);
  pthread_t threads[THREADS];
  for (long i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, (void*)(atol(argv[1]) * THREADS + i));
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  return 0;
}
