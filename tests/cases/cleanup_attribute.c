// Cleanup functions run on every way out of a scope, with no call in the text.
#include <stdio.h>
#include <stdlib.h>

static int closed;
static void close_one(int *fd) {
    closed = closed * 10 + *fd;   // at#1: *fd == 2 | at#2: *fd == 1; closed == 2
}
static void release(char **text) { free(*text); }
#define CLOSING __attribute__((cleanup(close_one)))

static int early(int n) {
    CLOSING int a = 1, b = 2;
    if (n > 0)
        return a + b + n;
    CLOSING int c = 3;
    return c;
}

int main(void) {
    int sum = early(4);
    sum += early(0);   // at: sum == 7; closed == 21
    for (int i = 0; i < 3; i++) {
        __attribute__((cleanup(release))) char *text = malloc(4);
        CLOSING int d = i + 4;
        if (i == 0)
            continue;
        if (text)
            goto out;
    }
out:
    sum += ({ CLOSING int e = 6; e + 1; });   // at: closed == 2132145
    printf("%d %d\n", sum, closed);   // at: sum == 17; closed == 21321456
    return 0;
}
// stack close_one#1: close_one early main
