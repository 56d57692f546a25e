// abort() keeps the last step, and all memory stays exact.
// exit: 134
#include <assert.h>

static int history[3];

static void check(int value) {
    history[value] = value * 2;
    assert(value < 2);   // at crash: value == 2; history == [0, 2, 4]
}

int main(void) {
    for (int i = 0; i < 3; i++)
        check(i);
    return 0;
}
// stack crash: check main
