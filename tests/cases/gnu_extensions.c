// Vectors, complex numbers, inline assembly, builtins and the other things that gnu17 adds.
// flags: -w
#include <complex.h>
#include <emmintrin.h>
#include <math.h>
#include <stddef.h>
#include <stdio.h>

typedef int quad __attribute__((vector_size(16)));
struct outer { int tag; union { struct { short lo, hi; unsigned bit : 3; }; long both; }; int tail[3]; };
struct wide_bits { unsigned long big : 40; int small : 5; };

static struct outer make(int tag) { return (struct outer){ .tag = tag, .tail = { 1, 2, 3 } }; }
static const char *name(void) { return __func__; }
__attribute__((const)) static int square(int x) { return x * x; }
static inline __attribute__((always_inline)) int inlined(int x) { return square(x) + square(x); }

static int classify(int c) {
    __label__ done;
    int kind = 0;
    switch (c) {
    case '0' ... '9': kind = 1; goto done;
    case 'a' ... 'z': case '_': kind = 2;
    }
done:
    return kind;   // at#1: kind == 1 | at#2: kind == 2 | at#3: kind == 0
}

static int jumps(int x) {
    asm goto("testl %0, %0; jnz %l[nonzero]" : : "r"(x) : "cc" : nonzero);
    return 10;
nonzero:
    return 20;   // at: x == 5
}

int main(void) {
    quad v = { 1, 2, 3, 4 }, w = v * v;
    v[2] += w[3];
    double complex z = 1.5 + 2 * I;   // at: v == [1, 2, 19, 4]
    __imag__ z = creal(z) * 2;
    __m128i sums = _mm_shuffle_epi32(_mm_add_epi32((__m128i)v, (__m128i)w), 0x1b);   // at: z == 1.5 + 3i
    sums = _mm_insert_epi16(_mm_srli_si128(_mm_slli_si128(sums, 4), 4), _mm_extract_epi16(sums, 6), 6);
    int lanes[4];
    _mm_storeu_si128((__m128i *)lanes, sums);
    struct outer o = make(7);   // at: lanes == [20, 28, 6, 2]
    o.hi = (short)make(2).tail[1];
    o.bit = 13;
    int moved, stored, product, index = 2;   // at: o.hi == 2; o.bit == 5
    asm("leal 1(%2), %0; movl %0, %1" : "=&r"(moved), "=m"(stored) : "r"((long)o.tag));
    int overflowed = __builtin_mul_overflow(moved, 1 << 29, &product);   // at: moved == 8; stored == 8
    int fallback = (index - 2) ?: index++ + 40;   // at: overflowed == 1; product == 0
    struct wide_bits bits = { 0xffffffffff, -3 };   // at: fallback == 42; index == 3
    unsigned long wrapped = bits.big + 1;
    _Bool flag = 0.5;
    flag--;
    int kinds = classify('4') + classify('_') * 10 + classify(' ') * 100;
    kinds += _Generic(z, double complex: 1000, default: 2000) + __builtin_choose_expr(sizeof(int) == 4, 0, name());
    float half = fabsf(-0.5f) + isnan(creal(z));   // at: kinds == 1021; flag == false; bits.small == -3
    printf("%d %lu %s %d %zu %g %d %d\n", jumps(0) + jumps(5), wrapped, name(), inlined(index), offsetof(struct outer, tail[index - 1]),
           half, stored + lanes[0] + fallback + overflowed, __builtin_constant_p(4) + __builtin_popcount(kinds) + flag);
    return 0;   // at: half == 0.5
}
