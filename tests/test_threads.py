"""Many threads at once."""
import os
import re
import unittest

from harness import COMPILERS, REEL, ROOT, ReelTest, ask, run, verify_faults

STRESS = """
    #include <pthread.h>
    #include <signal.h>
    #include <stdatomic.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <sys/time.h>
    enum { WORKERS = 64, ROUNDS = 20, STEPS = 2000 };
    static atomic_long ticks;
    static long total;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void tick(int number) {
        ticks += number == SIGALRM;
    }
    static void *helper(void *argument) {
        long *cells = argument;
        for (int i = 0; i < STEPS; i++)
            cells[i % 8] += i;
        return NULL;
    }
    static void *worker(void *unused) {
        for (int round = 0; round < ROUNDS; round++) {
            long *cells = calloc(8, sizeof *cells);
            pthread_t thread;
            if (pthread_create(&thread, NULL, helper, cells) != 0)
                abort();
            pthread_join(thread, NULL);
            pthread_mutex_lock(&lock);
            total += cells[0];
            pthread_mutex_unlock(&lock);
            free(cells);
        }
        return unused;
    }
    int main(void) {
        signal(SIGALRM, tick);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
        pthread_t threads[WORKERS];
        for (int i = 0; i < WORKERS; i++)
            pthread_create(&threads[i], NULL, worker, NULL);
        sigset_t alarms;  // so that they go to the threads that are busy
        sigemptyset(&alarms);
        sigaddset(&alarms, SIGALRM);
        pthread_sigmask(SIG_BLOCK, &alarms, NULL);
        for (int i = 0; i < WORKERS; i++)
            pthread_join(threads[i], NULL);
        printf("%ld %ld\\n", total, ticks);
        return 0;
    }
"""


class Threads(ReelTest):
    def hit_count(self, where):
        refusal = run(REEL, "stack", self.dump, "--at", f"{where}#999999999").err
        return int(re.search(r"has only (\d+)", refusal)[1])

    def test_no_record_is_lost_among_64_threads_churn_and_a_10_khz_timer(self):
        for cc in COMPILERS:
            done = self.record(self.build(STRESS, cc=cc, REEL_AUDIT="1"))
            total, ticks = map(int, done.out.split())
            self.assertEqual((done.status, total), (0, 64 * 20 * 249000))
            self.assertGreater(ticks, 50)
            info = ask("info", self.dump)
            self.assertEqual((len(info["threads"]), info["gaps"], info["damage"], info["lost_threads"]), (1 + 64 + 64 * 20, [], [], 0))
            self.assertEqual([self.hit_count(where) for where in ("main.c:17", "main.c:28", "tick")], [64 * 20 * 2000, 64 * 20, ticks])
            self.assertEqual(self.values("main.c:47", "total", "ticks"), [str(total), str(ticks)])
            verdict = ask("verify", self.dump)
            self.assertEqual(verdict["wrong"], 0)
            self.assertGreater(verdict["exact"], 0.999 * verdict["reads"])

    def test_every_thread_has_a_name_a_stack_and_locals(self):
        self.record(self.build("""
            #define _GNU_SOURCE
            #include <pthread.h>
            #include <unistd.h>
            static pthread_barrier_t barrier;
            static void rest(long id) {
                long doubled = 2 * id;
                pthread_barrier_wait(&barrier);
                sleep(doubled + 100);
            }
            static void *worker(void *id) { rest((long)id); return id; }
            int main(void) {
                pthread_t thread;
                pthread_barrier_init(&barrier, NULL, 2);
                pthread_create(&thread, NULL, worker, (void *)21);
                pthread_barrier_wait(&barrier);
                pthread_setname_np(thread, "resting");
                return 0;
            }
        """))
        self.assertEqual([thread["name"] for thread in ask("info", self.dump)["threads"]], ["program", "resting"])
        frames = ask("stack", self.dump, "--at", "main.c:17", "--thread", "2")["frames"]
        self.assertEqual([frame["function"] for frame in frames], ["rest", "worker"])
        self.assertEqual(self.values("main.c:17", "--thread", "2", "doubled"), ["42"])

    def test_accesses_without_an_order_are_racy(self):
        self.record(self.build("""
            #include <pthread.h>
            #define AWAIT(flag) asm volatile("1: cmpl $0, %0; je 1b" : : "m"(flag))  // unseen, and without a stamp
            static volatile int ready, done, contested, quiet = 3;
            static void *writer(void *unused) {
                ready = 1;
                AWAIT(done);
                contested = 1;
                return unused;
            }
            int main(void) {
                pthread_t thread;
                pthread_create(&thread, NULL, writer, NULL);
                AWAIT(ready);
                contested = 2;
                done = 1;
                pthread_join(thread, NULL);
                return 0;
            }
        """))
        for line in (15, 17):
            contested, quiet = self.values(f"main.c:{line}", "contested", "quiet")
            self.assertRegex(contested, "^[12] <racy>$")
            self.assertEqual(quiet, "3")
        self.assert_never_wrong()

    def test_a_racy_read_does_not_move_a_write_into_the_past(self):
        self.record(self.build("""
            #include <pthread.h>
            #include <unistd.h>
            static volatile int value;
            static void *writer(void *unused) {
                usleep(50000);
                int before = value;
                value = before + 7;
                return unused;
            }
            int main(void) {
                pthread_t thread;
                pthread_create(&thread, NULL, writer, NULL);
                usleep(45000);
                while (value == 0) {}
                return pthread_join(thread, NULL);
            }
        """))
        self.assertEqual(self.values("main.c:7", "value"), ["0"])
        self.assert_never_wrong()

    def test_races_signals_and_forks_together_give_no_wrong_value(self):
        program = self.build(ROOT / "tests/programs/chaos.c", "-lz", REEL_AUDIT="1")
        for seed in range(int(os.environ.get("CHAOS_SEEDS", 5))):
            self.assertEqual(self.record(program, seed).status, 0)
            for process in ask("info", self.dump)["processes"][:3]:
                self.assertEqual(list(verify_faults(self.dump, "--pid", process["pid"])), [])


if __name__ == "__main__":
    unittest.main()
