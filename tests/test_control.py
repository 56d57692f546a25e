"""REEL_RECORD, `reel ctl` and reel.h."""
import os
import shutil
import unittest

from harness import CXX_OF, REEL, ROOT, SERVICE, ReelTest, ask, run, succeed, wait_for

NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")


class ControlTest(ReelTest):
    def amounts(self):
        """Of the calls of charge() that were recorded."""
        amounts = []
        while (done := run(REEL, "print", self.dump, "--at", f"charge#{len(amounts) + 1}", "amount")).status == 0:
            amounts.append(int(done.out))
        return amounts

    def test_the_environment_starts_a_recording(self):
        for program in self.each_build(SERVICE):
            service = self.serve(program, REEL_RECORD=f"--ring 4M --dir '{self.dumps}'")
            self.assertEqual(service.pid, service.process.pid)
            service.say("charge 17")
            service.say("raise 6")
            self.assertEqual(service.end().status, -6)
            wait_for(self.take_dumps)
            self.assertEqual((self.amounts(), self.values("crash", "number")), ([17], ["6"]))

    def test_a_mistake_in_the_environment_is_named_and_the_program_runs(self):
        done = run(self.build(SERVICE), stdin="churn 2\n", REEL_RECORD="--rink 4M")
        self.assertEqual((done.status, done.out.split()[1:]), (0, ["4"]))
        self.assertRegex(done.err, "REEL_RECORD: .*--rink.*unrecorded")

    def test_the_collector_is_no_child_of_the_program(self):
        program = self.build("""
            #include <sys/wait.h>
            int main(void) { return wait(0) == -1 ? 0 : 1; }
        """)
        self.assertEqual(run(program, timeout=60, REEL_RECORD=f"-o {self.dump}").status, 0)
        self.assertGreater(ask("info", self.dump)["steps"], 0)

    @unittest.skipUnless(os.geteuid() == 0, "it takes a second user")
    def test_a_setuid_program_ignores_the_environment(self):
        program = self.build(SERVICE)
        self.folder.chmod(0o777)
        shutil.chown(program, 65534)
        program.chmod(0o4755)
        done = run(program, REEL_RECORD=f"-o {self.dump}")
        self.assertEqual((done.status, done.err, self.dump.exists()), (0, "", False))

    @unittest.skipUnless(os.geteuid() == 0, "it takes a second user")
    def test_another_user_has_no_control(self):
        service = self.serve(REEL, "record", "--dir", self.dumps, "--", self.build(SERVICE))
        self.folder.chmod(0o755)
        done = run(*NOBODY, shutil.copy(REEL, self.folder), "ctl", service.pid, "dump")
        self.assertEqual((done.status, self.take_dumps()), (2, []))
        self.assertIn("another user", done.err)

    def test_functions_are_switched_by_name_and_by_file(self):
        for program in self.each_build(SERVICE):
            service = self.serve(REEL, "record", "-o", self.dump, "--", program)
            service.say("charge 1")
            self.assertEqual(service.control("off", "char*")["matched"], 1)
            service.say("charge 2")
            service.control("on", self.source.name)
            service.say("charge 3")
            self.assertEqual(run(REEL, "ctl", service.pid, "off", "nothing").status, 1)
            service.end()
            self.assertEqual(self.amounts(), [1, 3])
            self.assertEqual(self.values(self.line("rare") + "#last", "accounts->balance"), ["194"])
            self.assertEqual([function["function"] for function in ask("info", self.dump)["off"]], ["charge"])
            self.assert_verifies()

    def test_a_process_that_is_not_recorded_is_named(self):
        done = run(REEL, "ctl", os.getpid(), "status")
        self.assertEqual((done.status, done.err), (1, f"reel: process {os.getpid()} is not being recorded\n"))

    def test_the_program_stops_and_starts_its_recording(self):
        for program in self.each_build(SERVICE):
            self.record(program, stdin="charge 1\nstop 0\ncharge 2\nevent 7\nstart 0\ncharge 3\n")
            self.assertEqual(self.amounts(), [1, 3])
            self.assertEqual([(event["name"], event["value"]) for event in ask("events", self.dump)["events"]],
                             [("count", "7"), ("half", "3.5"), ("word", '"event"')])
            self.assert_verifies()

    def test_the_header_is_nothing_without_the_wrapper(self):
        for name, compiler in (("main.c", "gcc"), ("main.cpp", CXX_OF["clang-22"])):
            succeed(compiler, "-Wall", "-Wextra", "-Werror", "-c", "-I", ROOT / "recorder/include", self.write(name, SERVICE),
                    cwd=self.folder)
            self.assertNotIn("reel", succeed("nm", self.folder / "main.o"))


if __name__ == "__main__":
    unittest.main()
