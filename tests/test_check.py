"""reel check, with the rules that docs/rules.md shows."""
import re
import unittest

from harness import REEL, ROOT, ReelTest, ask, run

FILES = """
    #include <fcntl.h>
    #include <reel.h>
    #include <unistd.h>
    int pending;
    static int twice(int n) { return 2 * n; }
    int main(void) {
      int log = open("/dev/null", O_WRONLY);
      for (int i = 0; i < 40000; ++i) {
        int fd = open("/dev/null", O_WRONLY);
        pending += twice(i) > 0;
        if (i == 30000) close(log);  // closes
        write(fd, "a", 1);
        close(fd);
        if (i == 29999) write(log, "b", 1);
        if (i == 30000) write(log, "b", 1);  // writes
      }
      reel_event("beat", 1);
      reel_event("beat", 2);
      usleep(300000);
      reel_event("beat", 3);  // late
    }
"""
DOCUMENTED = re.findall(r"```text\n(.*?)```", (ROOT / "docs/rules.md").read_text(), re.S)


class Rules(ReelTest):
    def broken(self, rules):
        (self.folder / "my é.rules").write_bytes(rules.encode())
        return ask("check", self.dump, self.folder / "my é.rules")["violations"]

    def complaint(self, rules):
        done = run(REEL, "check", self.dump, self.write("bad.rules", rules))
        self.assertEqual(done.status, 2, done)
        return done.err

    def test_calls_results_events_and_expressions_in_c(self):
        self.record(self.build(FILES, "-w"))
        place = lambda event: f"main.c:{event['line']}"
        for rules in (DOCUMENTED[0], "\ufeff" + DOCUMENTED[0].replace("\n", "\r\n")):
            violation, = self.broken(rules)
            self.assertEqual((violation["values"], place(violation)), ("fd = 3", self.line("writes")))
            self.assertEqual([cause["line"] for cause in violation["causes"]], [7, 14, 11])
        late, = self.broken("rule beats: event beat($value > 1) implies once event beat($value == 1) within 200ms")
        self.assertEqual(place(late), self.line("late"))
        self.assertEqual(self.broken("rule doubles: not return twice($result != 2 * n || $1 != n)"), [])
        self.assertEqual(len(self.broken("rule few: call twice implies always {pending < 39996}")), 3)
        self.assertEqual(len(self.broken("rule turns: call twice implies not previously call twice\n and (at main.c:9 or not at main.c:9)")), 0)
        self.assertEqual(run(REEL, "check", self.dump, self.write("ok.rules", "rule r: not throw *")).behaviour, (0, "No rule is broken.\n"))

        self.assertIn("bad.rules:2: ')' is missing before \"rule\"", self.complaint("rule a: (call twice\nrule b: call twice"))
        self.assertIn("did you mean twice", self.complaint("rule a: call twise").replace("'", ""))
        self.assertIn("nothing is named 'm'", self.complaint("rule a: call twice(m > 0)"))
        self.assertIn("nothing is named 'pendin'", self.complaint("rule a: call twice implies {pendin}"))
        self.assertIn("all of the rule's variables", self.complaint("rule a: call twice(x = n) since call close(y = $1)"))
        self.assertIn("nests deeper", self.complaint("rule a: " + "not " * 100000 + "call twice"))
        self.assertIn("names none", self.complaint("rule a: {pending}"))

    def test_a_skipped_erase(self):
        self.record(self.build(ROOT / "samples/hunts/wrong_total.cpp"))
        violation, = self.broken(DOCUMENTED[1])
        self.assertEqual(self.values(f"@{violation['step']}", "card"), [violation["values"].removeprefix("card = ")])
        self.assertEqual([cause["event"].split()[0] for cause in violation["causes"]][-2:], ["call", "at"])
        thrown = len(ask("exceptions", self.dump)["exceptions"])
        self.assertEqual(len(self.broken("rule r: call sell implies not previously (not return sell since call sell)")), thrown)
        self.assertEqual(len(self.broken("rule r: throw std::out_of_range implies previously catch *")), 1)
        self.assertIn("name their lines", self.complaint("rule a: call printf"))

    @unittest.skipUnless((ROOT / "../shared/hunts").is_dir(), "the outside program with the same bug is not there")
    def test_the_skipped_erase_of_another_program(self):
        self.record(self.build(ROOT / "../shared/hunts/wrong_total.cpp"))
        violation, = self.broken("""rule each discount is erased: call handle(who = r.customer) implies
            not (not at wrong_total.cpp:41(who = r.customer) since at wrong_total.cpp:34(who = r.customer))""")
        self.assertEqual(self.values(f"@{violation['step']}", "r.id"), ["7314"])
        self.assertEqual(self.values(f"@{violation['causes'][-1]['step']}", "r.id"), ["6613"])


if __name__ == "__main__":
    unittest.main()
