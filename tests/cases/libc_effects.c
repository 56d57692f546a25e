// What the stdio, file, socket and time families write, with errno, argv and the environment.
// flags: -D_GNU_SOURCE -D_FORTIFY_SOURCE=2 -Wno-cpp -Wno-unused-parameter
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

static void (*const release)(void *) = free;
static void *(*volatile copy)(void *, const void *, size_t) = memmove;

int main(int argc, char **argv) {
    FILE *file = tmpfile();   // at: argc == 1; argv[1] == nullptr; argv[0][0] == 47
    int written = 0;
    fprintf(file, "first line\n12 2.5 word%n\nlast", &written);
    rewind(file);   // at: written == 22
    char line[32], *grown = NULL, *end, letters[8];
    size_t capacity = 0;
    short small;
    double real;
    if (!fgets(line, sizeof line, file) || fscanf(file, "%hd %lf %7[a-z] ", &small, &real, letters) != 3 || getline(&grown, &capacity, file) < 0)
        return 1;
    struct stat status;
    fstat(fileno(file), &status);   // at: line == "first line\n"; small == 12; real == 2.5; letters == "word"; grown == "last"
    long number = strtol("42 rest", &end, 10);   // at: status.st_size == 27
    int missing = open("/no/such/file", O_RDONLY);   // at: end == " rest"
    int cause = errno;   // at: errno == 2
    errno = 0;
    real = log(argc - 2.0);
    cause += errno;   // at: errno == 33
    int pair[2];
    char head[2], tail[4] = "---";
    struct iovec parts[] = { { head, 2 }, { tail, 3 } };
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) != 0 || send(pair[0], "abcd", 4, 0) != 4)
        return 1;
    struct pollfd ready = { pair[1], POLLIN, 0 };
    if (poll(&ready, 1, 1000) != 1 || readv(pair[1], parts, 2) != 4)
        return 1;
    time_t epoch = 86400;   // at: ready.revents == 1; head == "ab"; tail == "cd-"
    struct tm *day = gmtime(&epoch);
    strftime(line, sizeof line, "%Y-%m-%d", day);   // at: day->tm_mday == 2
    strcat(line, "!");
    setenv("REEL_CASE", "set", 1);   // at: line == "1970-01-02!"
    const char *variable = getenv("REEL_CASE");
    copy(letters, "WO", 2);   // at: variable == "set"
    release(grown);   // at: letters == "WOrd"
    printf("%ld %d %d %s %s\n", number, missing, cause, line, variable);   // at: *grown == <freed @*>; tail == "cd-"
    return 0;
}
