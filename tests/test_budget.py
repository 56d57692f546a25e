"""What a budget and a tuned build leave out, and that replay knows it."""
import unittest

from harness import REEL, SERVICE, ReelTest, ask, run, succeed

ROUNDS = 3_000_000
TRAFFIC = "".join(f"churn {ROUNDS}\ncharge {amount}\n" for amount in range(1, 6))


class BudgetTest(ReelTest):
    def assert_rare_calls_are_whole(self, done):
        """Each returns the cell that it read, and hot code had changed."""
        for amount, seen in enumerate(done.out.split()[2:11:2], 1):
            self.assertEqual(self.values(f"{self.line('rare')}#{amount}", "amount", "seen"), [str(amount), seen])
            shown, = self.values(f"charge#{amount}", "cells[0]")
            self.assertTrue(shown == seen or "<" in shown, shown)
        self.assert_verifies()

    def test_hot_functions_are_sampled_and_rare_ones_are_whole(self):
        for program in self.each_build(SERVICE):
            done = self.record(program, stdin=TRAFFIC, options=["--budget", "5%"])
            self.assert_rare_calls_are_whole(done)
            info = ask("info", self.dump)
            self.assertLess(info["steps"], 5 * ROUNDS)
            self.assertIn("stir", [function["function"] for function in info["off"]])
            self.assertEqual(self.values(self.line("hot"), "i"), ["0"])

    def test_one_long_call_does_not_flush_the_ring(self):
        for program in self.each_build(SERVICE):
            self.record(program, stdin=f"charge 1\nchurn {10 * ROUNDS}\ncharge 2\n", options=["--budget", "5%", "--ring", "32M"])
            self.assertEqual([self.values(f"charge#{amount}", "amount") for amount in (1, 2)], [["1"], ["2"]])
            self.assertEqual({gap["cause"] for gap in ask("info", self.dump)["gaps"]}, {"a long call was over the budget"})
            self.assert_verifies()

    def test_a_scope_is_whole_under_a_budget(self):
        for program in self.each_build(SERVICE):
            self.record(program, stdin=f"churn {ROUNDS}\nscope 200000\n", options=["--budget", "1%", "--ring", "64M"])
            first, last = (ask("print", self.dump, "--at", where, "noise")["step"] for where in ("inFull", self.line("hot") + "#last"))
            self.assertGreater(last - first, 2 * 200000)
            self.assertEqual(self.values(self.line("hot") + "#last", "i"), ["199999"])
            self.assert_verifies()

    def test_a_tuned_build_has_no_hooks_in_what_was_hot(self):
        for program in self.each_build(SERVICE):
            plain = self.record(program, stdin=TRAFFIC, options=["--ring", "16M"])
            self.assertIn("stir", ask("tune", self.dump)["functions"])
            self.assertNotIn("stir", ask("tune", self.dump, "--keep", "st*")["functions"])
            text = succeed(REEL, "tune", self.dump, "--budget", "5%")
            self.assertIn("gives up", text)
            self.build(self.source, REEL_CONFIG=str(self.write("tuned.toml", text)))
            done = self.record(program, stdin=TRAFFIC)
            self.assertEqual(done.out.split()[1:], plain.out.split()[1:])
            self.assertLess(ask("info", self.dump)["steps"], 1000)
            self.assert_rare_calls_are_whole(done)

    def test_a_sampled_run_cannot_be_tuned_on(self):
        self.record(self.build(SERVICE), stdin=TRAFFIC, options=["--budget", "5%"])
        done = run(REEL, "tune", self.dump)
        self.assertEqual(done.behaviour, (1, ""))
        self.assertIn("was off at times", done.err)

    def test_bad_options_are_named(self):
        for option, text in (("--budget", "5"), ("--budget", "0%"), ("--history", "soon"), ("--dump-on-slow", "handle")):
            done = run(REEL, "record", option, text, "--", "true", cwd=self.folder)
            self.assertEqual(done.status, 2)
            self.assertIn(option, done.err)


if __name__ == "__main__":
    unittest.main()
