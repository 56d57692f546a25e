// An optimiser may fill the bytes of a constant that no member covers as it likes. They are still what memory holds.
#include <stdio.h>

union wide { unsigned small : 2; long cells[5]; };
static const union wide constant = { 1 };
static union wide copy;

static union wide get(void) {
    return constant;   // at: constant.small == 1; constant.cells[3] == 0
}

int main(void) {
    copy = constant;
    printf("%d %d\n", get().small, copy.small);   // at: copy.small == 1
    return 0;
}
