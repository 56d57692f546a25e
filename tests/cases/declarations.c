// Declarations that hooks must split, jumps past them, and objects that point to themselves.
// flags: -std=gnu17 -Wno-deprecated-non-prototype
#include <alloca.h>
#include <stdio.h>
#include <string.h>

struct ring { struct ring *next, *previous; int id; };
typedef int row[3];
static int next_length(void) { static int length = 1; return ++length; }

static int old_style(a, b)
    register int a;
    char b;
{
    return a + b;   // at: a == 1; b == 2
}

static int bypass(int n) {
    switch (n) {
        int skipped;
        char word[4];
    case 1:
        skipped = 5;   // at#1: skipped == <uninitialised> | at#2: skipped == <uninitialised>
        strcpy(word, "abc");
        return skipped + word[1];   // at: word == "abc"
    }
    return 0;
}

int main(void) {
    struct { int x, y; } a = { 1, 2 }, *pa = &a, b = *pa, many[2] = { [1].y = b.y + 1 };
    enum { LOW, HIGH } level = HIGH, other = LOW;
    register struct ring self = { .id = 4 };
    struct ring head = { &head, &head, self.id };   // at: many == [{x = 0, y = 0}, {x = 0, y = 3}]; level == HIGH
    int (*function)(int) = bypass, twice(int), braced = { 9 };   // at: head.next->previous->id == 4
    row rows[2] = { [0 ... 1] = { [1] = 8 } };
    int sized[next_length()];
    typedef char line[next_length()];
    line text;
    __auto_type inferred = a.y * 2.5;
    const int fixed = 3;
    int unset, *heap = alloca(fixed * sizeof *heap);   // at: sizeof sized == 8; sizeof text == 3; inferred == 5.0
    heap[1] = sized[0] = text[0] = rows[1][1];
    unset = function(1) + function(1) + old_style(1, 2);   // at: unset == <uninitialised>; heap[0] == <uninitialised>; heap[1] == 8
    printf("%d %d %d %d %d %g %s\n", unset, many[1].y, level + other, head.next->id, braced, inferred, __func__);   // at: unset == 209
    return 0;
}
