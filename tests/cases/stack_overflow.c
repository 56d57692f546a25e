// The recording keeps the whole stack of a recursion that never ends.
// exit: 139
// flags: -w
static int descend(int depth, volatile char *above) {
    volatile char here[64];
    here[0] = above[0];
    return descend(depth + 1, here) + here[0];   // at#20000: depth == 20000; here[0] == 7
}

int main(void) {
    volatile char first[1] = { 7 };
    return descend(1, first);   // at crash: depth > 20000 == true; above[0] == 7
}
