"""No trouble of the recorder's stops or changes the program."""
import os
import signal
import unittest

from harness import REEL, SERVICE, ReelTest, ask, run

WORK = "churn 3000000\ncharge 1\ndump 2\nchurn 3000000\ncharge 3\n"


class FaultsTest(ReelTest):
    def setUp(self):
        super().setUp()
        self.program = self.build(SERVICE)
        self.answers = run(self.program, stdin=WORK).out.split()[1:]

    def assert_unchanged(self, done):
        self.assertEqual((done.status, done.out.split()[1:]), (0, self.answers), done.err)

    def test_a_collector_that_is_killed_or_stands_still(self):
        for options, sent in ((f"-o {self.dump}", signal.SIGKILL), (f"--ring 2M --dir {self.dumps}", signal.SIGKILL),
                              (f"--budget 5% --dir {self.dumps}", signal.SIGSTOP)):
            service = self.serve(self.program, REEL_RECORD=options)
            collector = service.control("status")["collector"]
            os.kill(collector, sent)
            self.assertEqual([service.say(line) for line in WORK.splitlines()], self.answers)
            if sent == signal.SIGSTOP:
                os.kill(collector, signal.SIGCONT)
            self.assertEqual(service.end().status, 0)

    def test_a_folder_that_cannot_be_written(self):
        service = self.serve(REEL, "record", "--dir", self.program / "dumps", "--", self.program)
        self.assertEqual([service.say(line) for line in WORK.splitlines()], self.answers)
        self.assertEqual(run(REEL, "ctl", service.pid, "dump").status, 2)
        self.assertEqual(service.control("status")["lost_dumps"], 2)
        self.assertIn("cannot write to", service.end().err)

    def test_a_full_disk(self):
        done = run(REEL, "record", "-o", "/dev/full", "--", self.program, stdin=WORK)
        self.assertIn("No space left", done.err)
        self.assert_unchanged(run(self.program, stdin=WORK, REEL_RECORD="-o /dev/full"))

    def test_low_limits(self):
        for limit in ("--nofile=5", "--nofile=12", "--as=300000000", "--fsize=100000", "--stack=200000", "--data=50000000"):
            for options in (f"-o {self.dump}", f"--ring 16M --dir {self.dumps}"):
                with self.subTest(limit=limit, options=options):
                    self.assert_unchanged(run("prlimit", limit, self.program, stdin=WORK, timeout=120, REEL_RECORD=options))

    def test_closed_descriptors(self):
        self.assert_unchanged(run("sh", "-c", f"exec {self.program} 2>&-", stdin=WORK, REEL_RECORD=f"--dir {self.dumps}"))
        service = self.serve(REEL, "record", "--dir", self.dumps, "--", self.program)
        for order in ("close 0", "charge 17", "raise 11"):
            service.say(order)
        service.end()
        self.take_dumps()
        self.assertEqual((self.values(self.line("rare"), "amount"), ask("info", self.dump)["signal"]), (["17"], 11))

    def test_no_place_for_a_ring(self):
        self.assert_unchanged(run(self.program, stdin=WORK, REEL_RECORD=f"--dir {self.dumps}", REEL_RING_DIR=str(self.program)))


if __name__ == "__main__":
    unittest.main()
