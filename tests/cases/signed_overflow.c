// What follows from an overflow is undefined, and replay keeps its place. A hash keeps its value.
// flags: -w
#include <limits.h>
#include <stdio.h>

static int table[8];

int main(int argc, char **argv) {
    int big = INT_MAX - 1 + argc;
    int over = big + argc;   // at: big == 2147483647
    int follows = over / 2;   // at: over == <undefined>
    int shifted = 1 << (31 + argc);
    table[0] = follows;   // at: follows == <undefined>; shifted == <undefined>
    int unset, copied = unset;   // at: table[0] == <undefined>
    int rounds = 0, hash = 0;   // at: copied == <undefined>
    for (const char *p = "a long enough text"; *p; p++, rounds++)
        hash = hash * 31 + *p;
    table[hash & 7] = rounds;
    over = 3;
    printf("%d %d\n", rounds, hash);   // at: rounds == 18; hash == 534370328; over == 3; table[hash & 7] == 18
    return 0;
}
