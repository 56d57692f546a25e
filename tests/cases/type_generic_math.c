// Each compiler has its own way with <tgmath.h>.
#include <stdio.h>
#include <tgmath.h>

int main(int argc, char **argv) {
    float narrow = sqrt(2.0f * argc);
    double complex root = sqrt(-4.0 * argc + 0 * I);
    long rounded = lround(pow(narrow, 2) + fabs(root));   // at: narrow == 1.4142135; root == 0 + 2i
    printf("%.9f %ld %d\n", narrow + cos(0.0), rounded, !argv);   // at: rounded == 4
    return 0;
}
