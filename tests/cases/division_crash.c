// A division has no memory access, and is still the exact line of its crash.
// exit: 136
#include <stdio.h>

static int average(int sum, int count) {
    int before = sum + 1;
    int result = sum / count;
    int after = result + before;
    return after;
}

int main(int argc, char **argv) {
    printf("%d\n", average(10, argc) + !argv);
    fflush(stdout);
    return average(20, argc - 1);   // at crash: before == 21; count == 0 | at average#last: sum == 20
}
// stack crash: average main
// at division_crash.c:8#last: sum == 10
