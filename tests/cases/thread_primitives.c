// Values handed between threads by each kind of synchronisation are exact.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static sem_t posted;
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t barrier;
static atomic_int flag;
static _Atomic long tickets;
static int by_semaphore, by_rwlock, by_barrier, by_atomic, legacy;
static __thread int own = 40;

static void *producer(void *argument) {
    own += *(int *)argument;   // at: own == 40; *(int *)argument == 2
    by_semaphore = 1;
    sem_post(&posted);
    pthread_rwlock_wrlock(&table_lock);
    by_rwlock = 2;
    pthread_rwlock_unlock(&table_lock);
    by_barrier = 3;
    pthread_barrier_wait(&barrier);
    by_atomic = 4;
    atomic_store_explicit(&flag, 1, memory_order_release);
    int *result = malloc(sizeof *result);
    *result = own;
    return result;
}

static void *counter(void *unused) {
    for (int i = 0; i < 2000; i++) {
        tickets++;
        __sync_fetch_and_add(&legacy, 1);
        long seen = tickets;
        atomic_compare_exchange_strong(&tickets, &seen, seen);
        free(malloc(24));
    }
    return unused;
}

int main(void) {
    pthread_t thread, counters[3];
    int argument = 2, sum = own;
    sem_init(&posted, 0, 0);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, producer, &argument);
    sem_wait(&posted);
    sum += 1;   // at: by_semaphore == 1
    pthread_barrier_wait(&barrier);
    pthread_rwlock_rdlock(&table_lock);
    sum += 1;   // at: by_rwlock == 2; by_barrier == 3
    pthread_rwlock_unlock(&table_lock);
    while (!atomic_load_explicit(&flag, memory_order_acquire))
        sched_yield();
    void *result;
    pthread_join(thread, &result);   // at: by_atomic == 4
    for (int i = 0; i < 3; i++)   // at: *(int *)result == 42; own == 40
        pthread_create(&counters[i], NULL, counter, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(counters[i], NULL);
    printf("%d %d\n", sum, *(int *)result);   // at: tickets == 6000; legacy == 6000
    return 0;
}
