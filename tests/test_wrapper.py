"""reel-cc stands in for the compiler."""
import unittest

from harness import COMPILERS, REEL, REEL_CC, ReelTest, ask, run, succeed

MAIN = """
    #include <stdio.h>
    int helper(int n);
    extern int calls;
    int main(void) {
        int result = helper(20);
        printf("%d %d\\n", result, calls);
        return 0;
    }
"""
HELPER = """
    int calls;
    int helper(int n) {
        calls++;
        return n + 1;
    }
"""


class Wrapper(ReelTest):
    def cc(self, *arguments, cc="gcc", **more):
        return run(REEL_CC, *arguments, cwd=self.folder, REEL_CC=cc, **more)

    def assert_records_helper(self, program="./a.out"):
        self.assertEqual(self.record(program).behaviour, (0, "21 1\n"))
        self.assertEqual(self.values("helper", "n", "calls"), ["20", "0"])
        self.assertEqual(self.values("main.c:6", "result", "calls"), ["21", "1"])
        self.assert_never_wrong()

    def setUp(self):
        super().setUp()
        self.write("main.c", MAIN)
        self.write("helper.c", HELPER)

    def test_ways_to_build(self):
        self.write("flags.rsp", '-DNAME="two words" "main.c"\nhelper.c')
        ways = {
            "in one call": [["main.c", "helper.c"]],
            "compile, then link": [["-c", "main.c", "helper.c"], ["main.o", "helper.o"]],
            "through assembly": [["-S", "helper.c"], ["main.c", "helper.s"]],
            "response file": [["@flags.rsp"]],
            "C89": [["-ansi", "-pedantic-errors", "main.c", "helper.c"]],
            "shared library": [["-shared", "-fPIC", "helper.c", "-o", "libhelper.so"], ["main.c", "./libhelper.so"]],
            "partial link": [["-c", "helper.c"], ["-r", "-nostdlib", "helper.o", "-o", "part.o"], ["main.c", "part.o"]],
            "static": [["-static", "main.c", "helper.c"]],
            "no PIE": [["-no-pie", "-fno-pie", "main.c", "helper.c"]],
            "dropped sections": [["-O2", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections", "main.c", "helper.c"]],
            "compressed debug sections": [["-g", "-gz", "main.c", "helper.c"]],
            "link-time optimisation": [["-O2", "-flto", "main.c", "helper.c"]],
            "Intel syntax": [["-O2", "-masm=intel", "main.c", "helper.c"]],
        }
        for cc in COMPILERS:
            for way, commands in ways.items():
                with self.subTest(cc=cc, way=way):
                    for command in commands:
                        built = self.cc(*command, cc=cc)
                        self.assertEqual((built.status, built.err), (0, ""))
                    self.assert_records_helper()

    def test_source_on_standard_input(self):
        self.assertEqual(self.cc("main.c", "-x", "c", "-", stdin=HELPER).status, 0)
        self.assert_records_helper()

    def test_diagnostics_and_status_are_the_compilers(self):
        self.write("warns.c", "int f(void) { int unused; return 0; }")
        self.write("fails.c", "int f(void) { return missing; }")
        for cc in COMPILERS:
            for arguments in (["-Wall", "-c", "warns.c"], ["-Wall", "-Werror", "-c", "warns.c"], ["-c", "fails.c"],
                              ["-c", "absent.c"], ["--no-such-flag", "-c", "warns.c"], ["-E", "helper.c"], ["--version"]):
                with self.subTest(cc=cc, arguments=arguments):
                    self.assertEqual(self.cc(*arguments, cc=cc), run(cc, *arguments, cwd=self.folder))

    def test_dependency_files_are_the_compilers(self):
        for cc in COMPILERS:
            for arguments, name in ((["-MD", "-c", "main.c"], "main.d"),
                                    (["-MMD", "-MP", "-MT", "x", "-MF", "x.d", "-c", "main.c", "-o", "x.o"], "x.d")):
                succeed(cc, *arguments, cwd=self.folder)
                expected = (self.folder / name).read_text()
                (self.folder / name).unlink()
                self.cc(*arguments, cc=cc)
                self.assertEqual((self.folder / name).read_text(), expected)

    def test_the_same_input_gives_the_same_object(self):
        for cc in COMPILERS:
            for name in ("one.o", "two.o"):
                self.cc("-O2", "-g", "-c", "main.c", "-o", name, cc=cc)
            self.assertEqual((self.folder / "one.o").read_bytes(), (self.folder / "two.o").read_bytes())

    def test_a_file_as_editors_save_it(self):
        text = (self.folder / "main.c").read_text().replace("\n", "\r\n")
        self.write("dé jà/main.c", "").write_bytes(b"\xef\xbb\xbf" + text.encode() + b"/* caf\xe9 */")
        for cc in COMPILERS:
            self.assertEqual(self.cc("dé jà/main.c", "helper.c", "-o", "dé jà/my program", cc=cc).err, "")
            self.assert_records_helper("dé jà/my program")
            self.assertEqual(self.values("dé jà/main.c:6", "result"), ["21"])

    def test_what_cannot_be_rewritten_runs_and_is_named(self):
        self.write("helper.c", """
            int calls;
            int helper(int n) {
                int nested(void) { return n + 1; }
                calls++;
                return nested();
            }
        """)
        self.assertIn("Reel does not record 'helper'", self.cc("main.c", "helper.c").err)
        self.assertEqual(self.record("./a.out").behaviour, (0, "21 1\n"))
        self.assertEqual([left["function"] for left in ask("info", self.dump)["unrewritten"]], ["helper"])
        self.assertEqual(self.values("main.c:6", "calls"), ["1"])
        self.assert_never_wrong()

    def test_an_object_without_hooks_may_change_globals(self):
        self.write("main.c", """
            int calls; static int own = 5;
            int helper(int n);
            int main(void) {
                helper(own);
                return 0;
            }
        """)
        self.write("helper.c", "extern int calls; int helper(int n) { return calls += n; }")
        succeed("gcc", "-c", "helper.c", cwd=self.folder)
        self.cc("main.c", "helper.o")
        self.record("./a.out")
        self.assertEqual(self.values("main.c:5", "calls", "own"), ["0 <stale: last seen @0>", "5"])

    def test_a_main_without_hooks_may_have_changed_globals(self):
        self.write("main.c", "extern int calls; int helper(int); int main(void) { calls = 5; return helper(0) - 1; }")
        self.write("helper.c", "int calls;\nint helper(int n) { return n + 1; }")
        succeed("gcc", "-c", "main.c", cwd=self.folder)
        for main, options in (("main.o", []), ("main.c", ["--off", "main"])):
            self.cc(main, "helper.c")
            self.record("./a.out", options=options)
            self.assertRegex(self.values("helper", "calls")[0], "^0 <stale")

    def test_a_block_that_a_library_freed_leaves_no_trace(self):
        self.write("library.c", """
            #include <stdlib.h>
            void *shrink(void *block) { return realloc(block, 16); }
        """)
        succeed("gcc", "-shared", "-fPIC", "library.c", "-o", "library.so", cwd=self.folder)
        self.record(self.build("""
            #include <stdlib.h>
            void *shrink(void *block);
            int main(void) {
                void *small = shrink(malloc(5000));
                int *next = calloc(1000, sizeof *next);
                free(small);
                return next[1];
            }
        """, "./library.so"))
        self.assertEqual(self.values("main.c:7", "(char *)next - (char *)small < 5000", "next[0]"), ["true", "0"])

    def test_hooks_can_be_switched_off(self):
        self.cc("-O2", "main.c", "helper.c")
        for pattern in ("hel*", "helper.c"):
            self.assertEqual(self.record("./a.out", options=["--off", pattern]).behaviour, (0, "21 1\n"))
            self.assertEqual([off["function"] for off in ask("info", self.dump)["off"]], ["helper"])
            self.assertEqual(run(REEL, "stack", self.dump, "--at", "helper").status, 1)
            self.assertEqual(self.values("main.c:6", "result", "calls"), ["21", "1"])
            self.assert_never_wrong()

    def test_another_target_is_compiled_without_hooks(self):
        built = self.cc("-m32", "-c", "helper.c")
        self.assertEqual(built.status, 0)
        self.assertIn("without hooks", built.err)

    def test_a_wrapper_that_finds_itself_stops(self):
        self.assertIn("leads back to this wrapper", self.cc("-c", "main.c", cc=str(REEL_CC)).err)
        self.assertIn("cannot find the compiler 'absent'", self.cc("-c", "main.c", cc="absent").err)


if __name__ == "__main__":
    unittest.main()
