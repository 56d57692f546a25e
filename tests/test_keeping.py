"""What a ring, a limit of size and a late start keep of a run."""
import os
import subprocess
import time
import unittest

from harness import COMPILERS, REEL, ReelTest, ask, run

# Its thread has long gone when the run ends, and main is quiet while that runs.
LONG_RUN = """
    #include <pthread.h>
    #include <signal.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <unistd.h>
    static int owner, untouched, cells[1024];
    static unsigned noise = 1;
    static void churn(int rounds) {
        for (int i = 0; i < rounds; i++)
            cells[i % 1024] += (noise = noise * 1664525 + 1013904223) >> 24;
    }
    static void *first(void *unused) { owner = 2; return unused; }
    static void *second(void *rounds) { churn((int)(long)rounds); return NULL; }
    static int late(int mark) {
        churn(1000);
        return mark + 1;
    }
    int main(int argc, char **argv) {
        int early = 42;
        pthread_t thread;
        owner = 1;
        pthread_create(&thread, NULL, first, NULL);
        pthread_join(thread, NULL);
        pthread_create(&thread, NULL, second, (void *)atol(argv[1]));
        pthread_join(thread, NULL);
        int result = late(early);
        printf("%d\\n", result + (cells[0] & 0));
        fflush(stdout);
        if (argc > 2 && atoi(argv[2]) == 0 && fork() == 0)
            return late(7) + owner;
        if (argc > 2)
            raise(atoi(argv[2]));
        return 0;
    }
"""
PRINTING = "main.c:27"
MEGABYTE = 1 << 20


class KeepingTest(ReelTest):
    def assert_has_the_end(self, *options):
        self.assertEqual(self.values(PRINTING, *options, "early", "result"), ["42", "43"])
        self.assertNotEqual(self.values(PRINTING, *options, "owner"), ["1"])
        info = ask("info", self.dump, *options)
        self.assertEqual([gap["cause"] for gap in info["gaps"]], ["the run before this was not kept"])
        self.assertEqual((info["damage"], ask("verify", self.dump, *options)["wrong"]), ([], 0))
        return info

    def test_a_ring_keeps_the_end_however_the_program_ends(self):
        program = self.build(LONG_RUN)
        for signal in ((), ("11",), ("9",)):
            done = self.record(program, 3_000_000, *signal, options=["--ring", "4M"])
            self.assertEqual((done.status, done.out, done.err), (128 + int(*signal) if signal else 0, "43\n", ""))
            self.assertTrue(3 * MEGABYTE < self.assert_has_the_end()["record_bytes"] <= 5 * MEGABYTE)

    def test_a_ring_that_is_large_enough_loses_nothing(self):
        self.record(self.build(LONG_RUN), 3_000_000, options=["--ring", "256M"])
        self.assert_never_wrong()
        self.assertEqual(self.values(PRINTING, "owner"), ["2"])

    def test_a_child_has_what_is_left_of_its_parent(self):
        program = self.build(LONG_RUN)
        for options in (["--ring", "2M"], ["--from", "late"]):
            self.record(program, 3_000_000, 0, options=options)
            child = ask("info", self.dump)["processes"][1]["pid"]
            self.assert_has_the_end(f"--pid={child}")
            self.assertEqual(self.values("late#last", f"--pid={child}", "mark"), ["7"])

    def test_past_its_limit_a_dump_keeps_the_newest_part_and_says_so(self):
        done = self.record(self.build(LONG_RUN), 3_000_000, options=["--max-size", "2M"])
        self.assertEqual(done.behaviour, (0, "43\n"))
        self.assertIn("limit of 2 MiB, and has only the newest part", done.err)
        self.assertTrue(MEGABYTE < self.dump.stat().st_size <= 2 * MEGABYTE)
        self.assert_has_the_end()

    def test_a_full_dump_opens_when_its_writer_is_killed(self):
        program = self.build(LONG_RUN)
        with subprocess.Popen([REEL, "record", "-o", self.dump, "--max-size", "1M", "--", program, "300000000"],
                              stdout=subprocess.PIPE, text=True) as recorder:
            while not self.dump.exists() or self.dump.stat().st_size < 0.7 * MEGABYTE:
                time.sleep(0.01)
            time.sleep(0.1)
            recorder.kill()
            self.assertEqual(recorder.stdout.read(), "43\n")
        self.assertGreater(ask("info", self.dump)["steps"], 10_000)
        self.assertEqual(ask("verify", self.dump)["wrong"], 0)

    def test_a_late_start_has_the_function_and_its_callers(self):
        for cc in COMPILERS:
            done = self.record(self.build(LONG_RUN, cc=cc), 3_000_000, options=["--from", "late"])
            self.assertEqual((done.status, done.out, done.err), (0, "43\n", ""))
            self.assertLess(self.assert_has_the_end()["steps"], 4000)
            self.assertEqual([frame["function"] for frame in ask("stack", self.dump, "--at", "start")["frames"]], ["late", "main"])
            self.assertEqual(self.values("start", "mark", "untouched"), ["42", "<before recording>"])

    def test_a_late_start_in_cxx_keeps_all_that_follows(self):
        source = self.write("main.cpp", """
            #include <vector>
            namespace shop { struct Till { int add(int price) { return total += price; } int total = 0; }; }
            int main() {
                std::vector<int> prices;
                for (int i = 0; i < 200000; i++) prices.push_back(i % 7);
                shop::Till till;
                for (int price : prices) till.add(price + 1);
                return till.total != 799994;
            }
            """)
        self.assertEqual(self.record(self.build(source), options=["--from", "Till::add"]).status, 0)
        self.assertEqual(self.values("start", "price") + self.values("add#200000", "price"), ["1", "3"])
        self.assertEqual(ask("verify", self.dump)["wrong"], 0)

    def test_a_block_from_before_the_start_is_in_doubt_once_it_is_deleted(self):
        source = self.write("main.cpp", """
            static void late(long* block) {
                block[0] = 5;
                delete[] block;
            }
            int main() { late(new long[4]); }
            """)
        self.record(self.build(source), options=["--from", "late"])
        self.assertEqual(self.values("main.cpp:3", "block[0]"), ["5"])
        self.assertIn("<", self.values("main.cpp:4", "block[0]")[0])

    def test_a_start_that_never_comes_is_explained(self):
        program = self.build("static void rare(void) {}\nint main(int argc, char **argv) { if (argc > 5) rare(); }")
        self.assertIn("there was no call of rare", self.record(program, options=["--from", "rare"]).err)
        self.assertIn("no function with hooks is named rear", self.record(program, options=["--from", "rear"]).err)

    def test_bad_sizes_are_refused_before_the_program_runs(self):
        for options, cause in ((["--ring", "10K"], "1M at least"), (["--ring", "17G"], "16G at most"),
                               (["--max-size", "much"], "--max-size"), (["--ring", "-1"], "--ring")):
            done = self.record("echo", "ran", options=options)
            self.assertEqual(done.behaviour, (2, ""))
            self.assertIn(cause, done.err)
        done = run(REEL, "record", "-o", os.devnull, "--max-size", "1G", "--", "echo", "ran")
        self.assertEqual(done.behaviour, (2, ""))
        self.assertIn("no regular file", done.err)

    def test_results_and_arguments_pass_through_functions_that_are_off(self):
        source = """
            static int inner(int n) {
                for (int i = 0; i < 2; i++) n += __builtin_abs(n) < 100;
                return n * 2;
            }
            __attribute__((noinline)) static int leaf(int n) {
                return n + 5;
            }
            static int middle(int n) { return leaf(n + 1) + inner(n); }
            int main(void) {
                int result = middle(10);
                return result - 40;
            }
            """
        for cc in COMPILERS:
            self.assertEqual(self.record(self.build(source, cc=cc), options=["--off", "middle"]).status, 0)
            self.assertEqual(self.values("leaf", "n") + self.values("main.c:11", "result"), ["11", "40"])


if __name__ == "__main__":
    unittest.main()
