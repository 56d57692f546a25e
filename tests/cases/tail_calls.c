// Tail calls that only an optimiser keeps from overflowing the stack must not overflow it with hooks.
// only: -O2
#include <stdio.h>

static unsigned long odd(unsigned long n, unsigned long sum);
__attribute__((noinline)) static unsigned long even(unsigned long n, unsigned long sum) {
    if (n == 0)
        return sum;   // at: sum == 12000000
    return odd(n - 1, sum + 1);
}
__attribute__((noinline)) static unsigned long odd(unsigned long n, unsigned long sum) {
    return n == 0 ? sum : even(n - 1, sum + 2);
}

static unsigned long walked;
static void walk(unsigned long n) {
    if (n == 0)
        return;
    walked += 2;
    walk(n - 1);
}

int main(int argc, char **argv) {
    unsigned long total = even(8000000ul * argc, !argv);
    walk(total);   // at: total == 12000000
    printf("%lu %lu\n", total, walked);   // at: walked == 24000000
    return 0;
}
// stack odd#2: odd even odd even main
// stack tail_calls.c:26: main
