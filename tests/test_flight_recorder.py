"""When a ring is written to a dump, and what that dump holds."""
import os
import signal
import stat
import unittest

from harness import REEL, SERVICE, ReelTest, ask, run, succeed, wait_for

THROWER = """
    #include <cstdio>
    #include <stdexcept>
    struct Refusal : std::runtime_error { using runtime_error::runtime_error; };
    static int check(int amount) {
        if (amount == 1) throw std::logic_error("other");
        if (amount == 3) throw Refusal("no");  // throw
        return amount;
    }
    int main() {
        int caught = 0;
        for (int i = 0; i < 5; i++) {
            try { check(i); } catch (const std::exception&) { caught++; }
        }
        std::printf("%d\\n", caught);
    }
"""


class FlightRecorderTest(ReelTest):
    def start(self, program, *options):
        return self.serve(REEL, "record", "--ring", "2M", "--dir", self.dumps, *options, "--", program)

    def outermost(self, *expressions):
        frames = ask("stack", self.dump, "--at", "end")["frames"]
        return self.values("end", f"--frame={len(frames) - 1}", *expressions)

    def assert_shows_what_was_set_early(self):
        self.assertEqual(self.outermost("early", "table", "argc"), ["42", "[7, 8, 9]", "1"])
        self.assertEqual(self.values("end", "limit", "accounts->balance", "accounts->next->id"), ["5", "200", "1"])
        self.assert_verifies()

    def test_a_crash_has_every_frame_and_the_memory_that_the_window_never_wrote(self):
        for program in self.each_build(SERVICE):
            service = self.start(program)
            service.say("churn 2000000")
            service.say("raise 11")
            self.assertEqual(service.end().status, 128 + signal.SIGSEGV)
            self.assertEqual(len(self.take_dumps()), 1)
            self.assertEqual(stat.S_IMODE(self.dump.stat().st_mode), 0o600)
            info = ask("info", self.dump)
            self.assertEqual((info["signal"], info["gaps"][0]["cause"]), (11, "the run before this was not kept"))
            self.assertEqual(self.values("crash", "number", "doubled"), ["11", "22"])
            self.assert_shows_what_was_set_early()
            self.assertEqual(os.listdir(self.rings), [])

    def test_a_run_that_ends_well_leaves_no_dump(self):
        service = self.start(self.build(SERVICE))
        self.assertEqual((service.say("churn 5"), service.end().behaviour, self.take_dumps()), ("10", (0, ""), []))

    def test_the_program_goes_on_after_a_dump(self):
        for program in self.each_build(SERVICE):
            service = self.start(program)
            service.say("churn 2000000")
            self.assertEqual(service.say("dump 4"), "8")
            wait_for(self.take_dumps)
            self.assertEqual(ask("info", self.dump)["trigger"], "reel_dump: <b>why</b>")
            self.assertEqual(self.values("end", "number"), ["4"])
            self.assert_shows_what_was_set_early()
            self.assertEqual(service.say("charge 30"), service.say("charge 1"))
            self.dump = service.control("dump", "look")["dump"]
            self.assertEqual(ask("info", self.dump)["trigger"], "reel ctl: look")
            self.assertEqual(self.values(self.line("rare") + "#last", "amount", "accounts->balance"), ["1", "169"])
            self.assertEqual(service.end().status, 0)

    def test_a_snapshot_is_not_shown_before_a_write(self):
        for program in self.each_build(SERVICE):
            service = self.start(program)
            for order in ("churn 2000000", "charge 1", "limit 6", "dump 0"):
                service.say(order)
            wait_for(self.take_dumps)
            self.assertEqual(self.values("end", "limit"), ["6"])
            self.assertIn(self.values(self.line("rare"), "limit")[0], ("5", "<before recording>"))
            self.assertIn(self.values("charge", "accounts->balance")[0], ("200", "<before recording>"))

    def test_a_snapshot_is_not_shown_before_code_that_was_off(self):
        for program in self.each_build(SERVICE):
            service = self.start(program)
            for order in ("churn 2000000", "charge 1", "stop 0", "limit 6", "start 0", "dump 0"):
                service.say(order)
            wait_for(self.take_dumps)
            self.assertNotEqual(self.values(self.line("rare"), "limit"), ["6"])
            self.assertEqual(self.values("end", "limit"), ["6"])

    def test_a_busy_thread_leaves_a_quiet_one_its_history(self):
        for program in self.each_build(SERVICE):
            service = self.start(program)
            for order in ("charge 17", "churn 8000", "thread 5000000", "dump 0"):
                service.say(order)
            wait_for(self.take_dumps)
            self.assertEqual(self.values(self.line("rare"), "amount"), ["17"])
            self.assert_verifies()

    def test_a_killed_program_leaves_its_ring(self):
        service = self.start(self.build(SERVICE))
        service.say("charge 17")
        os.kill(service.pid, signal.SIGKILL)
        self.assertEqual((service.end().status, len(self.take_dumps())), (128 + signal.SIGKILL, 1))
        self.assertEqual(self.values(self.line("rare"), "amount"), ["17"])
        self.assertTrue(ask("info", self.dump)["killed"])

    def kill_both(self, program):
        service = self.start(program)
        service.say("charge 17")
        service.process.kill()
        service.process.wait()
        service.say("charge 18")
        os.kill(service.pid, signal.SIGKILL)
        service.end()

    def test_a_ring_outlives_its_collector(self):
        self.kill_both(self.build(SERVICE))
        self.assertEqual(succeed(REEL, "recover").split(), [str(dump) for dump in self.take_dumps()])
        self.assertEqual(self.values(self.line("rare") + "#last", "amount"), ["18"])
        self.assert_verifies()
        self.assertEqual((os.listdir(self.rings), run(REEL, "recover").status), ([], 1))

    def test_the_next_run_saves_such_a_ring(self):
        program = self.build(SERVICE)
        self.kill_both(program)
        self.assertIn("saved the ring of an earlier run", self.start(program).end().err)
        self.assertEqual((len(self.take_dumps()), os.listdir(self.rings)), (1, []))

    def test_a_slow_call_is_dumped_while_it_is_under_way(self):
        for program in self.each_build(SERVICE):
            service = self.start(program, "--dump-on-slow", "linger=500ms")
            service.say("linger 1")
            service.say("linger 1200")
            service.end()
            self.assertEqual(len(self.take_dumps()), 1)
            self.assertEqual(self.values("end", "milliseconds"), ["1200"])

    def test_a_chosen_exception_is_dumped_where_it_is_thrown(self):
        program = self.build(self.write("main.cpp", THROWER))
        done = run(REEL, "record", "--dir", self.dumps, "--dump-on-throw", "std::runtime_error", "--", program)
        self.assertEqual((done.behaviour, len(self.take_dumps())), ((0, "2\n"), 1))
        self.assertEqual(ask("info", self.dump)["trigger"], "a throw of std::runtime_error")
        self.assertEqual(self.values(self.line("throw") + "#last", "amount"), ["3"])

    def test_a_folder_has_a_rate_limit_and_keeps_the_newest(self):
        self.write("dumps/notes.reel", "not one of Reel's")
        service = self.start(self.build(SERVICE), "--max-dumps", "3")
        for number in range(9):
            service.say(f"dump {number}")
        status = service.control("dump")
        self.assertEqual((status["dumps"], status["lost_dumps"]), (6, 4))
        self.assertEqual([dump.name == "notes.reel" for dump in self.take_dumps()], [True, False, False, False])
        self.assertEqual(ask("info", self.dump)["lost_dumps"], 4)

    def test_a_folder_stays_within_its_quota(self):
        service = self.start(self.build(SERVICE), "--max-size", "3M")
        for _ in range(5):
            service.say("churn 2000000")
            newest = service.control("dump")["dump"]
        self.assertTrue(1 << 20 < sum(dump.stat().st_size for dump in self.take_dumps()) <= 3 << 20)
        self.assertEqual(str(self.dump), newest)

    def test_sensors_follow_each_thread(self):
        service = self.start(self.build(SERVICE))
        service.say("linger 600")
        service.say("thread 100000000")
        samples = ask("sensors", service.control("dump")["dump"], "--limit=1000")["samples"]
        self.assertTrue(all(0 < sample["resident_bytes"] < sample["system_bytes"] for sample in samples))
        busiest = max((thread for sample in samples for thread in sample["threads"]), key=lambda thread: thread["cpu_percent"])
        self.assertNotEqual(busiest["tid"], service.pid)


if __name__ == "__main__":
    unittest.main()
