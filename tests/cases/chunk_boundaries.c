// Operands, locals and large copies that live across the ends of many chunks, on a deep stack.
#include <stdio.h>
#include <stdlib.h>

struct big { long cells[70000]; };
static struct big first, second;
static long counter = 5, results[4];

static long busy(int rounds) {
    long sum = 0;
    for (int i = 0; i < rounds; i++)
        sum += first.cells[i % 70000]++;
    return sum;
}
static long deep(int depth) {
    long mine = depth * 3L;
    if (depth == 0)
        return busy(100000) * 0;
    long below = deep(depth - 1);
    return mine + below;   // at#1: mine == 3 | at#2500: mine == 7500; depth == 2500 | at#last: mine == 15000
}

int main(void) {
    long *target = results;
    int index = 1;
    long sum = target[index] + counter * 2 + busy(200000) * 0 + (index + 1);
    target[index + 1] = ({ long n = 0; while (n < 100000) n += counter / 5; n; }) + counter;   // at: sum == 12
    second = first;   // at: results[2] == 100005
    double ratio = counter / 2.0;
    sum += deep(5000);   // at: second.cells[69999] == 2; second.cells[0] == 3
    printf("%ld %g\n", sum, ratio);   // at: sum == 37507512; ratio == 2.5; index == 1
    return 0;
}
