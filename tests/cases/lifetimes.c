// Memory that has no value yet, or no longer.
// flags: -w
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct item { int id; char name[8]; };

static void leak_local(int **out) {
    int local = 5;
    *out = &local;
}
static void drop(struct item *item) {
    free(item);
}

int main(void) {
    int *gone, *inner;
    leak_local(&gone);   // at: gone == <uninitialised>
    {
        int block = 6;   // at: *gone == <out of scope>
        inner = &block;
    }
    struct item *item = malloc(sizeof *item);   // at: *inner == <out of scope>
    item->id = 1;   // at: *item == <uninitialised>
    drop(item);   // at: *item == {id = 1, name = <uninitialised>}
    volatile int late = item->id;   // at: item->id == <freed @*>; *item == <freed @*>
    struct item *again = malloc(sizeof *again);
    int *numbers = calloc(2, sizeof(int)), *old = numbers;   // at: again->id == <uninitialised>
    void *wall = malloc(1);
    numbers[1] = 7;
    numbers = realloc(numbers, 100 * sizeof(int));   // at: numbers[0] == 0
    numbers[99] = 8;   // at: numbers[1] == 7; numbers[2] == <uninitialised>; old[1] == <freed @*>
    numbers = realloc(numbers, 200 * sizeof(int));
    numbers = realloc(numbers, 50 * sizeof(int));   // at: numbers[99] == 8; numbers[100] == <uninitialised>
    char *copy = strdup("text");   // at: numbers[1] == 7; numbers[99] == <freed @*>
    char *huge = mmap(NULL, 1ul << 36, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (huge == MAP_FAILED)
        return 1;
    huge[1ul << 35] = 9;
    munmap(huge, 1ul << 36);   // at: huge[1ul << 35] == 9; huge[12345] == 0; copy == "text"
    free(copy);
    printf("%d\n", wall != NULL);   // at: huge[1ul << 35] == <freed @*>; copy == * -> <freed @*>
    return 0;
}
