// One thread is cancelled, one calls pthread_exit, and one still runs when the program exits.
// exit: 3
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int cleaned;
static pthread_barrier_t started;
static pthread_key_t key;

static void clean(void *amount) {
    cleaned += *(int *)amount;   // at#1: *(int *)amount == 5
}
static void forget(void *value) {
    cleaned += (int)(long)value;   // at: cleaned == 5
}
static void *sleeper(void *unused) {
    int amount = 5;
    pthread_cleanup_push(clean, &amount);
    pthread_barrier_wait(&started);
    for (;;)
        pause();
    pthread_cleanup_pop(0);
    return unused;
}
static void leave(void) { pthread_exit(NULL); }
static void *leaver(void *value) {
    pthread_setspecific(key, value);
    leave();
    return NULL;
}
static void *spinner(void *unused) {
    pthread_barrier_wait(&started);
    for ([[maybe_unused]] volatile unsigned long n = 0;; n++) {
    }
    return unused;
}
static void at_exit(void) {
    printf("%d\n", cleaned);   // at: cleaned == 25
}

int main(void) {
    pthread_t thread;
    pthread_barrier_init(&started, NULL, 2);
    pthread_key_create(&key, forget);
    atexit(at_exit);
    pthread_create(&thread, NULL, sleeper, NULL);
    pthread_barrier_wait(&started);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, leaver, (void *)20);   // at: cleaned == 5
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, spinner, NULL);
    pthread_barrier_wait(&started);
    exit(3);
}
// stack at_exit: at_exit main
