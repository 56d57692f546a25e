// Memory that libc or another process writes behind the program's back is never shown as exact.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
    char buffer[256] = "-", *text = NULL;
    size_t size = 0;
    FILE *file = tmpfile(), *memory = open_memstream(&text, &size);
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    int first = buffer[0];
    fputs("x", file);
    fputs("hello", memory);   // at: buffer[0] == 45 '-' <stale: last seen @*>
    fclose(memory);
    first += buffer[0] + (int)size + text[1];   // at: buffer[0] == 120; size == 5
    fclose(file);
    int id = shmget(IPC_PRIVATE, 4096, 0600);
    int *segment = shmat(id, NULL, 0), *mapped = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    shmctl(id, IPC_RMID, NULL);
    *segment = *mapped = 1;
    if (fork() == 0) {
        *segment = *mapped = 2;
        _exit(0);
    }
    while (*(volatile int *)segment + *(volatile int *)mapped != 4) {
    }
    wait(NULL);   // at: *mapped == 2 <stale: last seen @*>
    printf("%d\n", first);
    return 0;
}
