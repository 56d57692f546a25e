"""What `reel` prints, and its exit statuses."""
import stat
import unittest

from harness import REEL, ROOT, ReelTest, ask, run, succeed

SORTS = """
    #include <stdlib.h>
    #include <string.h>
    static int order(const void *a, const void *b) {
        return *(const char *)a - *(const char *)b;
    }
    int total = 3;
    int main(void) {
        char word[4] = "ba";
        qsort(word, strlen(word), 1, order);
        return total;
    }
"""


class Commands(ReelTest):
    def test_record_passes_streams_arguments_and_status(self):
        program = self.build("""
            #include <stdio.h>
            int main(int argc, char **argv) {
                printf("%c %s\\n", getchar(), argv[1]);
                fputs("note", stderr);
                return argc + 5;
            }
        """)
        done = self.record(program, "-o", stdin="x")
        self.assertEqual((done.status, done.out, done.err), (7, "x -o\n", "note"))
        self.assertEqual(stat.S_IMODE(self.dump.stat().st_mode), 0o600)
        self.assertEqual(ask("info", self.dump)["exit_code"], 7)

    def test_a_run_that_records_nothing_keeps_the_old_dump(self):
        self.record(self.build(SORTS))
        old = self.dump.read_bytes()
        self.assertRegex(self.record("true").err, "nothing was recorded")
        missing = self.record("./absent")
        self.assertEqual((missing.status, missing.err), (2, "reel: cannot run ./absent: No such file or directory\n"))
        self.assertEqual(self.dump.read_bytes(), old)
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["main.c", "program", "run.reel"])

    def test_a_full_disk_does_not_stop_the_program(self):
        self.assertRegex(run(REEL, "record", "-o", "/dev/full", self.build(SORTS)).err, "cannot write /dev/full: No space")

    def test_print_stack_and_calls(self):
        self.record(self.build(SORTS))
        self.assertEqual(self.values("main.c:10"), ['word = "ab"', "total = 3"])
        self.assertEqual(self.values("end", "word"), ['"ab"'])
        self.assertRegex(succeed(REEL, "stack", self.dump, "--at", "order"),
                         r"^#0 order\(a=0x\w+, b=0x\w+\) at main.c:4\n#1 main\(\) at main.c:9\n$")
        self.assertEqual(self.values("order", "--frame", "1", "word[2]"), ["0 '\\0'"])
        self.assertRegex(succeed(REEL, "calls", self.dump), r"""(?x)^
            @0\ +\S+s\ \ main\(\)\ =\ 3\n
            @1\ +\S+s\ {4}strlen\("ba"\)\ =\ 2\ \ \[unrecorded\]\n
            @1\ +\S+s\ {4}qsort\(0x\w+,\ 2,\ 1,\ 0x\w+\ \(order\)\)\ \ \[unrecorded\]\n
            @2\ +\S+s\ {6}order\(a=0x\w+,\ b=0x\w+\)\ =\ 1\n$""")

    def test_exit_statuses(self):
        self.record(self.build(SORTS))
        for status, arguments in ((1, ["print", self.dump, "--at", "main.c:99"]), (1, ["stack", self.dump, "--at", "crash"]),
                                  (1, ["print", self.dump, "missing"]), (1, ["stack", self.dump, "--thread", "9"]),
                                  (1, ["info", self.dump, "--pid", "1"]), (1, ["print", self.dump, "--frame", "4"]),
                                  (2, ["print", self.dump, "--at", "main.c:"]), (2, ["info", self.folder / "main.c"]),
                                  (2, ["info"]), (2, ["frobnicate"]), (2, ["view", self.folder / "main.c", "--screenshot", "x.png"])):
            with self.subTest(arguments):
                done = run(REEL, *arguments)
                self.assertEqual(done.status, status)
                self.assertTrue(done.err)

    def test_a_crash_names_its_signal_address_and_line(self):
        self.assertEqual(self.record(self.build("""
            struct pair { long first, second; };
            int main(int argc, char **argv) {
                struct pair *none = (struct pair *)argv[argc];
                int before = argc + 1;
                none->second = before;
                return before;
            }
        """)).status, 139)
        info = ask("info", self.dump)
        self.assertEqual((info["signal"], info["fault_address"], info["crash"]["line"]), (11, 8, 5))
        self.assertIn("SIGSEGV (Segmentation fault) at address 0x8, in main at main.c:5", succeed(REEL, "info", self.dump))

    def test_a_use_after_free_says_who_freed(self):
        self.record(self.build(ROOT / "samples/session_cache.c"))
        done = run(REEL, "print", self.dump, "*session")
        self.assertRegex(done.out, r"^<freed @\d+>\n$")
        self.assertRegex(done.err, r"freed by log_out at session_cache.c:\d+")
        self.assertEqual(ask("print", self.dump, "*session")["values"][0]["since"]["function"], "log_out")

    def test_view_saves_a_screenshot_without_a_display(self):
        self.record(self.build(SORTS))
        hidden = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "QT_QPA_PLATFORM": ""}
        succeed(REEL, "view", self.dump, "--at", "order", "--screenshot", self.folder / "window.png", **hidden)
        self.assertEqual((self.folder / "window.png").read_bytes()[:4], b"\x89PNG")
        self.assertIn("no display", run(REEL, "view", self.dump, **hidden).err)


if __name__ == "__main__":
    unittest.main()
