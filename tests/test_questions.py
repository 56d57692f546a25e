"""why, history, hits, calls, exceptions, output, step and next, as a user runs them."""
import os
import pty
import re
import unittest

from harness import COMPILERS, REEL, ROOT, ReelTest, ask, rows_of, run, succeed

TRAILS = ROOT / "tests/programs/trails"


class Questions(ReelTest):
    def comment_of(self, row):
        return self.source.read_text().splitlines()[row["line"] - 1].partition("// ")[2] if row.get("line") else ""

    def trail(self, expression, *options):
        """The comments of the lines that a value at the end came through."""
        tree = ask("why", self.dump, "--at", self.line("end"), expression, *options)
        return [comment for row in rows_of(tree) if (comment := self.comment_of(row))]

    def assert_trail(self, expression, through, never=()):
        trail = self.trail(expression)
        rest = iter(trail)
        self.assertTrue(all(comment in rest for comment in through) and not {*never} & {*trail}, f"{expression}: {trail}")

    def writes(self, expression, *options, at="end"):
        rows = ask("history", self.dump, "--at", self.line(at), expression, *options)["writes"]
        return [(self.comment_of(row), row["value"]) for row in rows]

    def test_why_history_and_next_in_both_languages(self):
        for program in self.each_build(TRAILS.with_suffix(".c").read_text(), "-w"):
            self.record(program)
            self.assert_trail("sum", ["sum", "twice", "seed"], ["other"])
            self.assert_trail("chosen", ["choice", "other"], ["seed"])
            self.assert_trail("b", ["two declarators", "two declarators", "other"])
            self.assert_trail("through", ["pointer", "twice", "other"], ["seed"])
            self.assert_trail("copy.inner.first", ["memcpy", "inner", "swap", "pair", "other"], ["seed", "count"])
            self.assert_trail("copy.count", ["memcpy", "count", "seed"], ["alias"])
            self.assert_trail("box.count", ["overrun"], ["alias"])
            self.assert_trail("longer[0]", ["first element", "sum"])
            self.assert_trail("received", ["received", "in the thread"])
            self.assert_trail("deep", ["unwinding", "mine", "unwinding", "mine"])
            picked = list(rows_of(ask("why", self.dump, "--at", self.line("end"), "picked")))
            self.assertEqual([(row["name"], row["note"]) for row in picked[1:3]],
                             [("table[argc]", "its initial value"), ("argc", "an argument from code without records")])
            self.assertLess(len(self.trail("total")), 12, "a loop's rounds are folded")
            causes = list(rows_of(ask("why", self.dump, "--at", self.line("end"))))
            self.assertEqual((causes[1]["role"], self.comment_of(causes[1]), causes[2]["value"]), ("condition", "guard", "99999"))

            self.assertEqual(self.writes("box.count"), [("cleared", "0"), ("count", "11"), ("alias", "3"), ("overrun", "9")])
            self.assertEqual(self.writes("shared"), [("", "0"), ("in the thread", "77")])
            self.assertEqual(self.writes("total", "--limit", "3"), [("total", "0"), ("add", "0"), ("add", "1")])
            self.assertEqual(self.writes("total", "--if", "$new > 99998 && $old != $new"), [("add", "99999")])
            self.assertEqual(len(self.writes("total")), 100001)
            self.assertEqual(self.writes("mine", at="unwinding"), [("mine", "10")], "other calls have their own")
            self.assertEqual(self.writes("pair.second")[-1], ("pair", "21"))

            def arrives(*words):
                return self.comment_of(ask(*words[:1], self.dump, "--at", self.line(words[1]), *words[2:]))
            self.assertEqual(arrives("next", "count", "--write", "box.count"), "alias")
            self.assertEqual(arrives("next", "end", "--write", "box.count", "--back"), "overrun")
            self.assertEqual(arrives("next", "end", "--write", "seed", "--back"), "seed")
            self.assertEqual(arrives("next", "sum", "--read", "other"), "choice")
            self.assertEqual(arrives("next", "seed", "--read", "shared"), "received")
            self.assertEqual(arrives("next", "end", "--hit", "twice", "--back"), "twice")
            self.assertEqual([arrives("step", "sum", *words) for words in (["into"], ["over"], ["--back"])], ["twice", "choice", "other"])

    def test_hits_and_calls(self):
        self.record(self.build(TRAILS.with_suffix(".c"), "-w"))
        add = self.line("add")
        hits = ask("hits", self.dump, add, "--if", "i % 40000 == 7", "--print", "i", "--print", "box.count + table[i % 4]")
        self.assertEqual(([hit["values"] for hit in hits["hits"]], hits["total"]), ([["7", "17"], ["40007", "17"], ["80007", "17"]], 100000))
        self.assertEqual(self.values(f"@{hits['hits'][1]['step']}", "i"), ["40007"])
        self.assertRegex(succeed(REEL, "hits", self.dump, "depth_of", "--print", "n", "--limit", "1"), r"^@\d+  \S+s  thread 1  n = 3\n$")
        self.assertEqual(len(ask("hits", self.dump, add, "--from", f"{add}#10", "--to", f"{add}#19")["hits"]), 10)
        unsure = run(REEL, "hits", self.dump, "depth_of", "--if", "6 / n == 3")
        self.assertEqual(len(unsure.out.splitlines()), 1)
        self.assertRegex(unsure.err, "no value at 1 of the hits; at @\\d+, it is undefined")
        for words, message in ((["hits", add, "--if", "totl > 1"], "did you mean total"), (["hits", "twise"], "did you mean twice"),
                               (["hits", add, "--print", "box.cont"], "did you mean count"), (["hits", add, "--if", "i >"], "missing"),
                               (["why", "--at", add, "i + 1"], "no object"), (["calls", "--function", "twise"], "did you mean twice"),
                               (["history", "--at", add, "i", "--if", "$nw"], r"did you mean \$new")):
            done = run(REEL, words[0], self.dump, *words[1:])
            self.assertEqual((done.status, done.out), (1, ""))
            self.assertRegex(done.err, message)

        calls = ask("calls", self.dump, "--function", "depth_*")["calls"]
        self.assertEqual([(call["call"], call["result"]) for call in calls], [(f"depth_of(n={n})", str(5 * n * (n + 1))) for n in (3, 2, 1, 0)])
        self.assertEqual([call["thread"] for call in ask("calls", self.dump, "--function", "produce")["calls"]], [2])
        whole = [call["step"] for call in ask("calls", self.dump)["calls"]]
        first = ask("calls", self.dump, "--limit", "3")
        self.assertEqual([call["step"] for call in first["calls"] + ask("calls", self.dump, "--from", f"@{first['next']}")["calls"]], whole)
        self.assertEqual(max(call["depth"] for call in ask("calls", self.dump, "--depth", "2")["calls"]), 1)

    def test_calls_slower_than_a_limit(self):
        self.record(self.build("""
            #include <unistd.h>
            void nap(int us) { if (us) usleep(us); }
            int main(void) { for (int i = 0; i < 100000; i++) nap(i == 70000 ? 500000 : 0); }
        """))
        slow = ask("calls", self.dump, "--slower-than", "450ms")["calls"]
        self.assertEqual([call["call"] for call in slow], ["main()", "nap(us=500000)", "usleep(500000)"])

    def test_containers_and_exceptions(self):
        for cc in COMPILERS:
            self.record(self.build(TRAILS.with_suffix(".cpp"), "-std=c++17", cc=cc))
            self.assert_trail("numbers[0]", ["pushed", "seed"])
            self.assert_trail("last", ["ranged", "element"])
            self.assert_trail("age", ["older", "entry", "seed"])
            self.assert_trail("copy", ["longer", "word"])
            self.assert_trail("item.weight", ["item", "seed"], ["word"])
            self.assert_trail("area", ["area", "side"])
            self.assert_trail("more", ["lambda", "seed"])
            self.assertEqual(self.writes('ages["ann"]')[-2:], [("entry", "12"), ("older", "14")])
            self.assertEqual(self.writes("word"), [("word", '"short"'), ("longer", '"short and now much longer than that"')])
            self.assertEqual([value for _, value in self.writes("numbers")][-3:],
                             ["[11, 101, 102, 103]", "[11, 101, 102, 103, 104]", "[11, 101, 5, 103, 104]"])

            thrown = ask("exceptions", self.dump)["exceptions"]
            self.assertEqual([(one["type"], one["message"][:24], one["rethrown"]) for one in thrown], [
                ("std::runtime_error", '"<b>\\x1b[31m"', False), ("Code", "{number = 7}", False),
                ("std::out_of_range", '"vector::_M_range_check:', False), ("int", "42", False), ("int", "42", True),
                ("std::logic_error", '"kept"', True)])
            self.assertEqual([self.comment_of(one) for one in (thrown[0], thrown[0]["catch"], thrown[4])], ["message", "any", "again"])
            self.assertEqual(len(ask("exceptions", self.dump, "--type", "std::*")["exceptions"]), 3)
            lines = ask("output", self.dump)["output"]
            self.assertEqual([(line["stream"], line["text"]) for line in lines],
                             [("stderr", "caught")] * 5 + [("stdout", "514short and now much longer than that1112112")])

    def test_an_exception_that_nothing_catches(self):
        self.record(self.build(self.write("main.cpp", '#include <stdexcept>\nint main() { throw std::length_error("long"); }')))
        self.assertRegex(succeed(REEL, "exceptions", self.dump), r'main.cpp:2  std::length_error "long"  \[never caught\]\n$')

    WRITER = r"""
        #include <assert.h>
        #include <errno.h>
        #include <stdarg.h>
        #include <stdio.h>
        #include <sys/uio.h>
        #include <unistd.h>
        static void say(const char *format, ...) {
            va_list rest;
            va_start(rest, format);
            vprintf(format, rest);
            va_end(rest);
        }
        int main(int argc, char **argv) {
            setvbuf(stdout, NULL, _IONBF, 0);
            printf("terminal %d\n", isatty(1));
            printf("%d %d %d %d %d %d %d %g %Lg %s\n", 1, 2, 3, 4, 5, 6, 7, 0.5, 1.5L, "x");  // many
            puts("two\nlines");
            putchar('a'), fputs("b", stdout), fwrite("c\n", 1, 2, stdout);  // pieces
            say("%5000d\n", argc);
            fprintf(fopen("/dev/null", "w"), "elsewhere\n");
            struct iovec parts[] = {{(char *)"\x1b[2J", 4}, {(char *)"\n", 1}};
            if (writev(1, parts, 2) + write(2, "raw\n", 4) != 9) return 1;
            errno = ENOENT;
            perror("open");
            assert(argc == 0 && argv);
        }
    """

    def test_each_line_of_output_leads_to_its_moment(self):
        for program in self.each_build(self.WRITER, "-D_FORTIFY_SOURCE=2"):
            done = self.record(program)
            self.assertEqual(done, run(program))
            lines = ask("output", self.dump)["output"]
            for stream, text in (("stdout", done.out), ("stderr", done.err)):
                self.assertEqual([line["text"] for line in lines if line["stream"] == stream], text.splitlines())
            self.assertEqual([self.comment_of(line) for line in lines[1:5]], ["many", "", "", "pieces"])
            self.assertEqual(ask("stack", self.dump, "--at", f"@{lines[5]['step']}")["frames"][0]["function"], "say")
            self.assertNotIn("\x1b", succeed(REEL, "output", self.dump))
            self.assertEqual(len(ask("output", self.dump, "raw")["output"]), 1)
            self.assert_never_wrong()

    def test_std_print_is_output_too(self):
        source = self.write("print.cpp", """#include <print>
int main() {
  std::print("{} and ", 1);
  std::println("{:5000}", 2);
  std::println(stderr, "{}", 3.5);
}""")
        done = self.record(self.build(source, "-std=c++23", "-O0"))
        self.assertEqual([line["text"] for line in ask("output", self.dump)["output"]], (done.out + done.err).splitlines())

    def test_a_terminal_stays_one(self):
        program = self.build(self.WRITER)
        child, terminal = pty.fork()
        if child == 0:
            os.execv(REEL, [REEL, "record", "-o", self.dump, "--", program])
        with open(terminal, "rb", buffering=0) as screen, self.assertRaises(OSError):
            while screen.read(4096):
                pass
        os.waitpid(child, 0)
        self.assertEqual(ask("output", self.dump)["output"][0]["text"], "terminal 1")

    def test_cyclic_and_huge_values_print_briefly(self):
        self.record(self.build(self.write("main.cpp", """
            #include <list>
            #include <memory>
            #include <vector>
            struct Node { std::shared_ptr<Node> left, right; };
            int main() {
                auto ring = std::make_shared<Node>();
                ring->left = ring->right = ring;
                std::vector<int> huge(3000000, 1);
                std::list<int> chain(200000, 2);
                return huge[5] + chain.front();  // end
            }
        """)))
        for text in self.values(self.line("end"), "ring", "huge", "chain"):
            self.assertTrue("..." in text and len(text) < 20000, text[:200])

    def test_the_end_of_a_large_dump_needs_no_index(self):
        self.record(self.build("""
            int early = 0;
            static int crash(int *p, long n) { return *(volatile int *)p + n; }
            int main(void) {
                early = 5;
                volatile long sum = 0;
                for (long i = 0; i < 40000000; i++) sum += i;
                return crash(0, sum);
            }
        """))
        index = self.folder / "run.reel.index"
        stack = succeed(REEL, "stack", self.dump)
        self.assertEqual((self.values("crash", "n"), index.exists()), (["799999980000000"], False))
        self.assertEqual((self.values("crash", "early"), index.exists()), (["5"], True))
        self.assertEqual(succeed(REEL, "stack", self.dump), stack)
        index.write_bytes(re.sub(b"(?s)(?<=^.{5000}).", b"?", index.read_bytes(), count=1)[:-9])
        self.assertEqual(self.values("crash", "early"), ["5"], "a damaged index is made again")


if __name__ == "__main__":
    unittest.main()
