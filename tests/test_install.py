"""An installed prefix and the Debian packages, as someone with a project of their own uses them."""
import re
import shutil
import unittest

from harness import BIN, REEL, ROOT, ReelTest, run, succeed

PROJECT = """
    cmake_minimum_required(VERSION 3.21)
    project(Outside C CXX)
    find_package(Reel REQUIRED)
    add_library(sums STATIC sums.c)
    add_executable(program main.cpp)
    add_executable(plain main.cpp)
    target_link_libraries(program sums)
    target_link_libraries(plain sums)
    reel_instrument(sums program)
"""


class Installed(ReelTest):
    def test_a_prefix_that_has_moved_builds_records_and_opens_a_project(self):
        succeed("cmake", "--install", BIN.parent, "--prefix", self.folder / "first")
        prefix = (self.folder / "first").rename(self.folder / "other é")
        self.write("CMakeLists.txt", PROJECT)
        self.write("sums.c", "int twice(int n) {\n  return 2 * n;\n}")
        self.write("main.cpp", 'extern "C" int twice(int);\nint main() {\n  int n = twice(21);\n  return n - 42;\n}')
        succeed("cmake", "-GNinja", "-S.", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=self.folder)
        succeed("ninja", "-Cbuild", cwd=self.folder)
        reel = prefix / "bin/reel"
        for program, where, value in (("program", "main.cpp:4", "42\n"), ("plain", "twice", "21\n")):
            succeed(reel, "record", "-o", self.dump, f"build/{program}", cwd=self.folder)
            self.assertEqual(succeed(reel, "print", self.dump, "--at", where, "n"), value)
        succeed(reel, "view", self.dump, "--screenshot", self.folder / "view.png")
        self.assertIn(str(prefix), re.search(r"libstdc\+\+.*", succeed("ldd", reel))[0])

        manual = run("groff", "-man", "-Tutf8", "-ww", "-P-cbou", prefix / "share/man/man1/reel.1")
        self.assertEqual(manual.err, "")
        self.assertRegex(manual.out, r"(?s)reel hits\n.*--if EXPR")
        for words, completed in (("hi", "hits history\n"), ("hits --pr", "--print\n")):
            script = f'. "$0"; COMP_WORDS=(reel {words}); COMP_CWORD={len(words.split())}; _reel "$1"; echo "${{COMPREPLY[*]}}"'
            self.assertEqual(succeed("bash", "-c", script, prefix / "share/bash-completion/completions/reel", reel), completed)

    def test_each_package_depends_on_what_it_needs_and_no_more(self):
        succeed("cpack", "-B", self.folder, cwd=BIN.parent)
        needs = {path.name.split("_")[0]: succeed("dpkg-deb", "--field", path, "Depends") for path in self.folder.glob("*.deb")}
        self.assertEqual(needs.keys(), {"reel", "reel-compiler", "reel-viewer"})
        self.assertIn("libcapnp", needs["reel"])
        self.assertIn("libqt6widgets", needs["reel-viewer"])
        self.assertNotRegex(needs["reel"] + needs["reel-compiler"], "qt|llvm|clang")


class Help(ReelTest):
    def test_each_command_has_examples_and_they_run(self):
        shutil.copy(ROOT / "samples/session_cache.c", self.folder)
        self.write("cache.rules", "rule none: not throw *")
        examples = lambda *command: re.findall(r"^ *(reel.*)", succeed(REEL, *command, "--help").split("Examples:")[1], re.M)
        for command in ["", *succeed(REEL, "complete").split()]:
            self.assertTrue(lines := examples(*command.split()), command)
            for line in lines:
                line += " --screenshot view.png" if line.startswith("reel view") else ""
                done = run("bash", "-c", f'PATH="$0:$PATH"; {line}', BIN, cwd=self.folder)
                # The sample crashes, and has no exception, output or event to list.
                self.assertIn(done.status, (139,) if line.startswith("reel record") else (0, 1), f"{line}: {done.err}")


if __name__ == "__main__":
    unittest.main()
