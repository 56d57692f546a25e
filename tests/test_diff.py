"""reel diff, on two runs of one build and across edits."""
import json
import unittest

from harness import REEL, ROOT, ReelTest, run

PROGRAM = """#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
struct Order { char kind; long price; struct Order* next; };
static int tax(int price, int percent) {
  return price * percent / 100;
}
static void* adder(void* total) {
  for (int i = 0; i < 50; ++i)
    *(long*)total += i;
  return 0;
}
static void* doubler(void* total) {
  for (int i = 0; i < 10; ++i)
    *(long*)total = *(long*)total * 2 + 1;
  return 0;
}
int main(int argc, char** argv) {
  struct timespec began, ended;
  clock_gettime(CLOCK_MONOTONIC, &began);
  struct Order* orders = 0;
  for (int i = 0; i < 30000; ++i) {
    struct Order* order = (struct Order*)malloc(sizeof *order);
    order->price = 100 + i % 7;
    order->next = orders;
    orders = order;
  }
  unsigned hash = (uintptr_t)orders >> 12;
  int rounds = 3, sum = 0;
  for (int i = 0; i < rounds; ++i)
    sum += tax(200, 19);
  long added = 0, doubled = 0;
  pthread_t one, other;
  pthread_create(&one, 0, argc > 1 ? adder : doubler, argc > 1 ? &added : &doubled);
  pthread_join(one, 0);
  pthread_create(&other, 0, argc > 1 ? doubler : adder, argc > 1 ? &doubled : &added);
  pthread_join(other, 0);
  if (getenv("LOUD"))
    puts("loud");
  clock_gettime(CLOCK_MONOTONIC, &ended);
  long spent = ended.tv_nsec - began.tv_nsec;
  printf("%ld ns in %d at %p, %u\\n", spent, getpid(), (void*)orders, hash);
  puts("done");
  return 0;
}
"""


class InC(ReelTest):
    name = "main.c"

    def dump_of(self, label, *edits, flags=(), **env):
        text = PROGRAM
        for old, new in edits:
            self.assertIn(old, text)
            text = text.replace(old, new)
        self.dump = self.folder / f"{label}.reel"
        self.record(self.build(self.write(f"{label} é/{self.name}", text), *flags), **env)
        return self.dump

    def differences(self, good, bad):
        done = run(REEL, "diff", good, bad, "--json")
        found = json.loads(done.out)["differences"]
        self.assertEqual(done.status, 1 if found else 0)
        return [(one["subject"], one["bad"].get("line"), one["good"]["text"], one["bad"]["text"]) for one in found]

    def test_addresses_and_times_are_no_difference(self):
        for flags in ((), ("-no-pie",)):
            good = self.dump_of("good", flags=flags)
            self.assertEqual(self.differences(good, self.dump_of("bad", ("static int tax", "\n// A note.\nstatic int tax"), flags=flags)), [])
        self.assertRegex(run(REEL, "diff", good, good).out, r"do not part.\n\n.*good +bad\nsteps.*\ntime.*\nCPU time +\d.*\npeak memory +\d")

    def test_each_edit_is_found_once_and_its_effects_never(self):
        edits = [("#include <time.h>", "#include <time.h>\n\n"), ("i % 7", "i % 8"), ("rounds = 3", "rounds = 4"), ("200, 19", "200, 20"),
                 ("2 + 1", "2 + 3"), ('"done"', '"gone"')]
        good, bad = self.dump_of("good"), self.dump_of("bad", *edits)
        self.assertEqual(self.differences(good, bad), [
            ("order->price", 29, "100", "107"), ("rounds", 34, "3", "4"), ("argument percent of tax", 36, "19", "20"),
            ("*(long*)total", 20, "1", "3"), ("the output", 48, '"done"', '"gone"')])
        self.assertRegex(run(REEL, "diff", good, bad).out, r"(?s)part in order->price:\n  good  100 .*#0 main.*\n  bad   107 .*#0 main")

    def test_another_way_is_found_and_the_runs_meet_again(self):
        good = self.dump_of("good")
        bad = self.dump_of("bad", ("  long added", '  fflush(stdout);\n  long added'), ('"done"', '"gone"'), LOUD="1")
        self.assertEqual([one[::3] for one in self.differences(good, bad)], [
            ("the way", f"goes on to {self.name}:35"), ("the way", f"goes on to {self.name}:43"), ("the output", '"gone"')])

    def test_threads_are_matched_by_what_they_run(self):
        good = self.dump_of("good")
        self.dump = self.folder / "swapped.reel"
        self.record("./program", "swapped")
        self.assertEqual([one[0] for one in self.differences(good, self.dump)], ["argc"])

    def test_a_crash_is_a_difference(self):
        good, bad = self.dump_of("good"), self.dump_of("bad", ('puts("done")', "abort()"))
        self.assertEqual(self.differences(good, bad), [("the way", 46, f"goes on to {self.name}:47", "ends")])
        self.assertEqual(run(REEL, "diff", good, self.source).status, 2)


class Noise(ReelTest):
    def test_times_and_addresses_that_go_through_the_library_are_no_difference(self):
        program = self.build(ROOT / "tests/programs/laps.cpp")
        self.record(program)
        earlier = self.dump.rename(self.folder / "earlier.reel")
        self.record(program)
        self.assertRegex(run(REEL, "diff", earlier, self.dump).out, "^The runs do not part")

    def test_a_copy_that_chunks_divide_differently_is_no_difference(self):
        program = self.build("""
            #include <stdlib.h>
            #include <string.h>
            #include <unistd.h>
            int main(int argc, char** argv) {
              char *from = malloc(900000), *to = malloc(900000);
              for (int i = 0; i < 900000; ++i) from[i] = 'a' + i % 23;
              getenv("NAME");
              memcpy(to, from, 900000);
              return to[5] != 'f';
            }""", "-w")
        dumps = []
        for name in ("short", "short" * 50):
            self.dump = self.folder / name[:9]
            dumps.append(self.dump)
            self.record(program, NAME=name)
        self.assertEqual(run(REEL, "diff", *dumps).status, 0)


class InCxx(InC):
    name = "main.cpp"


if __name__ == "__main__":
    unittest.main()
