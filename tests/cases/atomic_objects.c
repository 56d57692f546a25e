// Operators on _Atomic objects, C11 threads, and the declarations that go with them.
#include <stdatomic.h>
#include <stdio.h>
#include <threads.h>

static int answer(void *out) {
    *(int *)out = 4;
    return 1;
}

int main(void) {
    int cells[2] = { 5, 6 }, given = 0, result;
    atomic_flag flag = ATOMIC_FLAG_INIT;
    _Atomic(int *) cursor = cells, other = cells;
    _Atomic double real = 1.5;
    atomic_uchar small = 250;
    cursor++;
    small += 10;
    int was_set = atomic_flag_test_and_set(&flag) + atomic_flag_test_and_set(&flag);   // at: *cursor == 6; small == 4
    thrd_t thread;
    thrd_create(&thread, answer, &given);
    thrd_join(thread, &result);
    printf("%d %g %d\n", was_set + given + result, real, *other + *cursor + small);   // at: was_set == 1; given == 4; result == 1; real == 1.5
    return 0;
}
