// Values that travel in all the ways of C. It is valid C++ too.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pair {
  int first, second;
};
struct box {
  char label[4];
  int count;
  struct pair inner;
  long spare[8];
};

static int shared;
static int table[4] = {5, 6, 7, 8};

static void* produce(void* unused) {
  shared = 77;  // in the thread
  return unused;
}

static int twice(int n) {
  return 2 * n;  // twice
}

static struct pair swapped(struct pair given) {
  struct pair result = {given.second, given.first};  // swap
  return result;
}

static int depth_of(int n) {
  int mine = n * 10;  // mine
  if (n == 0) return 0;
  int below = depth_of(n - 1);
  return mine + below;  // unwinding
}

static void poke(int* alias) {
  *alias = 3;  // alias
}

int main(int argc, char** argv) {
  if (argv[0] == NULL) return 1;
  int seed = argc + 10;                  // seed
  int other = argc + 20;                 // other
  int sum = twice(seed) + 1;             // sum
  int chosen = argc > 5 ? seed : other;  // choice
  int a = other, b = a + 1;              // two declarators
  int (*indirect)(int) = argc != 0 ? twice : depth_of;
  int through = indirect(other);     // pointer
  struct pair pair = {seed, other};  // pair
  struct pair turned = swapped(pair);
  struct box box;
  memset(&box, 0, sizeof box);  // cleared
  box.count = seed;             // count
  box.inner = turned;           // inner
  struct box copy;
  memcpy(&copy, &box, sizeof box);  // memcpy
  poke(&box.count);
  char* letters = box.label;
  letters[argc + 3] = 9;  // overrun
  int* list = (int*)malloc(2 * sizeof *list);
  int at = 0;
  list[at++] = sum;  // first element
  void* fence = malloc(1);
  int* longer = (int*)realloc(list, 4096);
  int picked = table[argc];  // picked
  pthread_t thread;
  pthread_create(&thread, NULL, produce, NULL);
  pthread_join(thread, NULL);
  int received = shared;  // received
  int deep = depth_of(3);
  int total = 0;                      // total
  for (int i = 0; i < 100000; i++) {  // loop
    total += i % 3;                   // add
  }
  if (total > seed) {                                                                               // guard
    printf("%d\n", chosen + b + through + copy.count + longer[0] + picked + received + deep + at);  // end
  }
  free(fence);
  free(longer);
  return 0;
}
