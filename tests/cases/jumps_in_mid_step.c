// A timer's handler jumps out of a busy loop, and a thread is cancelled in one. Neither waits for a step to end.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

static sigjmp_buf timeout;
static volatile unsigned long counters[2];
static volatile int cleaned;

static void on_alarm(int number) { siglongjmp(timeout, number); }
static void spin(void) {
    for (;;)
        counters[0] += ++counters[1];
}
static void clean(void *amount) {
    cleaned += *(int *)amount + (counters[1] == 0);   // at: *(int *)amount == 3
}
static void *worker(void *unused) {
    int amount = 3;
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    pthread_cleanup_push(clean, &amount);
    for (;;)
        counters[1]++;
    pthread_cleanup_pop(0);
    return unused;
}

int main(void) {
    volatile int rounds = 0;
    signal(SIGALRM, on_alarm);
    if (sigsetjmp(timeout, 1) != 0)
        rounds += counters[0] + counters[1] != 1;
    if (rounds < 100) {
        setitimer(ITIMER_REAL, &(struct itimerval){ .it_value = { 0, 200 } }, NULL);
        while (rounds % 2 == 0)
            counters[1] += 2;
        spin();
    }
    pthread_t thread;
    counters[1] = rounds - 100;   // at: rounds == 100
    pthread_create(&thread, NULL, worker, NULL);
    while (counters[1] < 1000) {
    }
    pthread_cancel(thread);
    pthread_join(thread, NULL);
    printf("%d %d\n", rounds, cleaned);   // at: cleaned == 3
    return 0;
}
// stack clean: clean worker
