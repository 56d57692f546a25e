"""Programs that fork, exec, load libraries, or are killed."""
import os
import signal
import subprocess
import unittest

from harness import REEL, ReelTest, ask, run, succeed

FAMILY = """
    #include <spawn.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <sys/wait.h>
    #include <unistd.h>
    extern char **environ;
    int main(int argc, char **argv) {
        if (argc > 1)
            return atoi(argv[1]);
        int *shared = malloc(sizeof *shared), status, sum = 0;
        *shared = 1;
        pid_t child = fork();
        if (child == 0) {
            *shared += 10;
            return *shared;
        }
        *shared += 100;
        if (vfork() == 0) {
            execl(argv[0], "vforked", "20", NULL);
            _exit(1);
        }
        posix_spawn(&child, argv[0], NULL, NULL, (char *[]){"spawned", "30", NULL}, environ);
        while (wait(&status) > 0)
            sum += WEXITSTATUS(status);
        printf("%d %d\\n", sum, *shared);
        fflush(stdout);
        execl(argv[0], "replaced", "4", NULL);
    }
"""
PLUGIN = """
    static int uses;
    const char *use(int *counter) {
        *counter += ++uses;
        return "from the plug-in";
    }
"""
HOST = """
    #include <dlfcn.h>
    #include <stdio.h>
    int main(void) {
        int counter = 0;
        const char *text = 0;
        for (int round = 0; round < 2; round++) {
            void *library = dlopen("./plugin.so", RTLD_NOW);
            const char *(*use)(int *) = dlsym(library, "use");
            use(&counter);
            text = use(&counter);
            dlclose(library);
        }
        printf("%d %d\\n", counter, text != 0);
        return 0;
    }
"""


class Processes(ReelTest):
    def test_each_process_is_recorded(self):
        self.assertEqual(self.record(self.build(FAMILY)).behaviour, (4, "61 101\n"))
        processes = ask("info", self.dump)["processes"]
        pids = {process["command"][0].split("/")[-1]: process["pid"] for process in processes}
        self.assertEqual(len(processes), 5)
        self.assertEqual(self.values("main.c:25", "sum", "*shared"), ["61", "101"])
        self.assertEqual(self.values("main.c:15", "--pid", pids["program"], "*shared", "child"), ["11", "0"])
        self.assertEqual(self.values("main.c:11", "--pid", pids["program"], "argc"), ["1"])  # its parent's past
        self.assertEqual(run(REEL, "stack", self.dump, "--pid", pids["program"], "--at", "main.c:17").status, 1)
        for name, argument in (("vforked", '"20"'), ("spawned", '"30"'), ("replaced", '"4"')):
            self.assertEqual(self.values("main.c:9", "--pid", pids[name], "argv[1]"), [argument])
        for pid in pids.values():
            verdict = ask("verify", self.dump, "--pid", pid)
            self.assertEqual((verdict["wrong"], verdict["gaps"]), (0, 0))

    def test_under_ctest_the_test_that_crashed_is_opened(self):
        self.build("int main(int argc, char **argv) { return argv[argc - 1][0] == 'x' ? *argv[argc] : 0; }")
        self.write("CTestTestfile.cmake", 'add_test(good ./program)\nadd_test(bad ./program x)\nadd_test(fine ./program y)')
        self.assertIn("1 tests failed out of 3", self.record("ctest", "-j2").out)
        info = ask("info", self.dump)
        self.assertEqual((len(info["processes"]), info["command"][1:], info["signal"]), (3, ["x"], 11))

    def test_a_daemon_that_closes_every_descriptor(self):
        self.assertEqual(self.record(self.build("""
            #include <unistd.h>
            int main(void) {
                if (fork() != 0)
                    return 0;
                for (int fd = 0; fd < 1024; fd++)
                    close(fd);
                long sum = 0;
                for (volatile int i = 0; i < 1000000; i++)
                    sum += i;
                return sum == 0;
            }
        """)).status, 0)
        daemon = ask("info", self.dump)["processes"][1]["pid"]
        self.assertEqual(self.values("main.c:10", "--pid", daemon, "sum"), ["499999500000"])

    def test_a_library_that_is_loaded_twice_starts_afresh(self):
        self.build(self.write("plugin.c", PLUGIN), "-shared", "-fPIC", "-fvisibility=default", name="plugin.so")
        self.assertEqual(self.record(self.build(HOST)).behaviour, (0, "6 1\n"))
        self.assertEqual([self.values(f"use#{hit}", "uses")[0] for hit in (1, 2, 3)], ["0", "1", "0"])
        self.assertEqual(self.values("main.c:11#2", "text", "counter"), ['"from the plug-in"', "6"])
        self.assertRegex(self.values("main.c:13", "*text")[0], "<freed @")
        self.assert_never_wrong()

    def test_a_plain_host_with_a_hooked_plugin(self):
        self.build(self.write("plugin.c", PLUGIN), "-shared", "-fPIC", name="plugin.so")
        succeed("gcc", self.write("host.c", HOST), "-o", "host", cwd=self.folder)
        self.assertEqual(self.record("./host").behaviour, (0, "6 1\n"))
        self.assertEqual(self.values("use#4", "uses", "*counter"), ["1", "4"])
        self.assert_never_wrong()

    def test_a_jump_that_lands_in_unrecorded_code(self):
        succeed("gcc", "-shared", "-fPIC", "-o", "libprotect.so", self.write("protect.c", """
            #include <setjmp.h>
            static jmp_buf landing;
            void fail(void) { longjmp(landing, 1); }
            void protect(void (*first)(int), void (*second)(int)) { if (!setjmp(landing)) first(1); second(2); }
        """), cwd=self.folder)
        self.assertEqual(self.record(self.build("""
            void fail(void), protect(void (*)(int), void (*)(int));
            static void inner(int n) { if (n) fail(); }
            static void first(int n) { inner(n); }
            static void second(int n) { inner(n - 2); }
            int main(void) { protect(first, second); }
        """, "./libprotect.so")).status, 0)
        frames = ask("stack", self.dump, "--at", "inner#2")["frames"]
        self.assertEqual([frame["function"] for frame in frames], ["inner", "second", "main"])

    def spin(self):
        """Starts a recording of a program that counts, prints its pid, counts on until it can read, and exits with 5."""
        program = self.build("""
            #include <poll.h>
            #include <stdio.h>
            #include <unistd.h>
            volatile long count;
            int main(void) {
                while (count < 100000) count++;
                printf("%d\\n", getpid());
                fflush(stdout);
                poll(&(struct pollfd){0, POLLIN, 0}, 1, -1);
                while (count < 30000000) count++;
                printf("%ld\\n", count);
                return 5;
            }
        """)
        recorder = subprocess.Popen([REEL, "record", "-o", self.dump, program], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return self.enterContext(recorder), int(recorder.stdout.readline())

    def test_the_records_outlive_sigkill(self):
        recorder, pid = self.spin()
        os.kill(pid, signal.SIGKILL)
        self.assertEqual(recorder.wait(), 128 + signal.SIGKILL)
        self.assertEqual(self.values("crash", "count"), ["100000"])

    def test_a_signal_to_the_recorder_reaches_the_program(self):
        recorder, _ = self.spin()
        recorder.terminate()
        self.assertEqual(recorder.wait(), 128 + signal.SIGTERM)
        self.assertEqual(ask("info", self.dump)["signal"], signal.SIGTERM)

    def test_the_program_outlives_the_collector(self):
        recorder, _ = self.spin()
        recorder.kill()
        recorder.wait()
        recorder.stdin.close()
        self.assertEqual(recorder.stdout.read(), b"30000000\n")
        self.assertFalse(ask("info", self.dump)["complete"])


if __name__ == "__main__":
    unittest.main()
