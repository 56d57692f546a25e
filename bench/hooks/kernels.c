// Loops that each have one kind of hook. bench/run compiles them as C and as C++, with and without hooks.
#include "kernels.h"

static int twice(int value) { return 2 * value; }

__attribute__((noinline)) static int deeper(int value) { return twice(value) + 1; }

static int branches(int* cells, int count) {
  unsigned state = *cells;
  for (int i = 0; i < count; i++) {
    if (i % 3 == 0) state = state * 5 + 1;
  }
  return (int)state;
}

static int reads(int* cells, int count) {
  int largest = 0;
  for (int i = 0; i < count; i++) largest |= cells[i];
  return largest;
}

static int writes(int* cells, int count) {
  for (int i = 0; i < count; i++) cells[i] = i;
  return count;
}

static int calls(int* cells, int count) {
  int last = *cells;
  for (int i = 0; i < count; i++) last ^= deeper(i);
  return last;
}

#ifdef __cplusplus
#define KERNELS cxx_kernels
#else
#define KERNELS c_kernels
#endif
const struct Kernel KERNELS[KERNEL_COUNT] = {{"branch", branches}, {"read", reads}, {"write", writes}, {"call", calls}};
