// Handlers that nest, run on their own stack, and jump out of a fault; and the program's view of its handlers.
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

static sigjmp_buf recovery;
static volatile sig_atomic_t inner_calls, ticks;

static void inner(int number) {
    inner_calls += number == SIGUSR2;   // at: number == 12
}
static void outer(int number, siginfo_t *info, void *context) {
    int local = info->si_signo == number && context != NULL;
    raise(SIGUSR2);
    inner_calls += local;   // at: local == 1; inner_calls == 1
}
static void on_fault(int number) { siglongjmp(recovery, number); }
static void on_tick(int number) { ticks += number == SIGALRM; }
static int peek(volatile int *p) { return *p; }

int main(void) {
    stack_t stack = { .ss_sp = malloc(1 << 16), .ss_size = 1 << 16 };
    sigaltstack(&stack, NULL);
    struct sigaction action = { .sa_sigaction = outer, .sa_flags = SA_SIGINFO | SA_ONSTACK }, old;
    sigaction(SIGUSR1, &action, NULL);
    signal(SIGUSR2, inner);
    raise(SIGUSR1);
    sigaction(SIGUSR2, NULL, &old);   // at: inner_calls == 2
    printf("%d %x %d\n", old.sa_handler == inner, old.sa_flags, signal(SIGSEGV, on_fault) == SIG_DFL);
    volatile int faults = 0;
    while (faults < 40)
        if (sigsetjmp(recovery, 1) == 0)
            peek(NULL);
        else
            faults++;
    signal(SIGALRM, on_tick);   // at: faults == 40
    setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 100 }, { 0, 100 } }, NULL);
    long cells[16] = { 0 };
    for (long i = 0; ticks < 200; i++)
        cells[i % 16] += cells[(i + 1) % 16] % 7 + 1;
    signal(SIGALRM, SIG_IGN);
    printf("%d %d %d\n", inner_calls, faults, cells[0] > 0);   // at: faults == 40
    return 0;
}
// stack inner: inner outer main
// stack on_fault#last: on_fault peek main
// stack signal_handlers.c:44: main
