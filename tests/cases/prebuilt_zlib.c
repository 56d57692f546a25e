// A library without hooks and without described effects: what it may have written is marked, and the rest is not.
// flags: -lz
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

static int allocations;
static void *allocate(void *context, unsigned count, unsigned size) {
    ++*(int *)context;
    allocations++;
    return calloc(count, size);
}
static void release(void *context, void *block) {
    (void)context;
    free(block);
}

int main(void) {
    char text[4096] = "", untouched[] = "mine";
    unsigned char packed[4096];
    for (int i = 0; i < 200; i++)
        sprintf(text + strlen(text), "line %d\n", i);
    uLongf size = sizeof packed;
    if (compress(packed, &size, (Bytef *)text, strlen(text) + 1) != Z_OK)
        return 1;
    char *out = calloc(1, sizeof text);   // at: packed[0] == 120
    int calls = 0;
    z_stream stream = { .next_in = packed, .avail_in = size, .zalloc = allocate, .zfree = release, .opaque = &calls };
    inflateInit(&stream);
    stream.next_out = (Bytef *)out;
    int status = Z_OK;   // at: out[0] == 0 '\0'
    while (status == Z_OK) {
        stream.avail_out = 100;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);   // at: stream.total_out == 1691; out[0] == 0 '\0' <stale: last seen @*>; untouched == "mine"; allocations == 2
    int same = 0;
    for (int i = 0; text[i]; i++)
        same += out[i] == text[i];   // at#1: out[0] == 108
    printf("%d %d %s\n", same, calls, untouched);   // at: same == 1690; out[1] == 105
    return 0;
}
// stack allocate#1: allocate main
