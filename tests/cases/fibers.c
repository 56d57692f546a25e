// Two fibers and their scheduler take turns by swapcontext.
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

static ucontext_t scheduler, fibers[2];
static long total;

static void yield(int id) { swapcontext(&fibers[id], &scheduler); }
static void count(int id) {
    int steps[1] = { id + 1 };
    for (int value = 0, round = 0; round < 5000; round++) {
        value += steps[0];
        yield(id);
        total += value;   // at#1: id == 0; value == 1 | at#4: id == 1; value == 4; round == 1; steps[0] == 2
    }
}

int main(void) {
    for (int id = 0; id < 2; id++) {
        getcontext(&fibers[id]);
        fibers[id].uc_stack = (stack_t){ .ss_sp = malloc(1 << 16), .ss_size = 1 << 16 };
        fibers[id].uc_link = &scheduler;
        makecontext(&fibers[id], (void (*)(void))count, 1, id);
    }
    for (int turn = 0; turn < 10002; turn++)
        swapcontext(&scheduler, &fibers[turn % 2]);   // at#5: turn == 4; total == 3
    printf("%ld\n", total);   // at: total == 37507500
    return 0;
}
// flags: -w
// stack yield#3: yield count
// stack fibers.c:28: main
