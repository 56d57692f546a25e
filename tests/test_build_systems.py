"""C++ projects build unedited, whichever way their build system calls the compiler."""
import os
import shutil
import unittest

from harness import BIN, COMPILERS, CXX_OF, REEL, REEL_CC, REEL_CXX, ReelTest, ask, run, succeed

FILES = {
    "shelf.h": """
        #pragma once
        #include <stdio.h>
        struct Shelf {
            int items[2];
            int total() const;
        };
        extern "C" int twice(int* n);
    """,
    "shelf.cpp": """
        #include "shelf.h"
        int Shelf::total() const {
            int sum = items[0] + items[1];
            return twice(&sum);
        }
    """,
    "twice.c": "int twice(int* n) { return *n *= 2; }\n",
    "main.cpp": """
        #include "shelf.h"
        int main() {
            Shelf* shelf = new Shelf{{20, 1}};
            int total = shelf->total();
            printf("%d\\n", total);
            delete shelf;
        }
    """,
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 4.4)
        project(Shelf C CXX)
        add_library(shelf shelf.cpp twice.c)
        add_executable(program main.cpp)
        target_precompile_headers(program PRIVATE shelf.h)
        target_link_libraries(program shelf)
    """,
    "meson.build": """
        project('shelf', 'c', 'cpp', default_options: ['warning_level=3', 'werror=true'])
        executable('program', 'main.cpp', link_with: shared_library('shelf', 'shelf.cpp', 'twice.c'))
    """,
    "Makefile": """
        program: main.o shelf.o twice.o
        \t$(CXX) $^ -o $@
    """,
}


class BuildSystems(ReelTest):
    def setUp(self):
        super().setUp()
        for name, text in FILES.items():
            self.write(name, text)

    def assert_records(self, program):
        self.assertEqual(self.record(program).behaviour, (0, "42\n"))
        self.assertEqual(self.values("Shelf::total", "items"), ["[20, 1]"])
        self.assertEqual(self.values("twice", "*n"), ["21"])
        self.assertEqual(self.values("main.cpp:5", "total", "*shelf"), ["42", "{items = [20, 1]}"])
        self.assertEqual(ask("info", self.dump)["unrewritten"], [])
        self.assert_never_wrong()

    def build_with(self, *commands, cc, **env):
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        env = {"CC": str(REEL_CC), "CXX": str(REEL_CXX), "REEL_CC": cc, "REEL_CXX": CXX_OF[cc], **env}
        for command in commands:
            self.assertNotIn("Reel does not", succeed(*command, cwd=self.folder, **env))

    def test_cmake_with_the_wrapper_as_its_compiler(self):
        for cc in COMPILERS:
            self.build_with(["cmake", "-GNinja", "-Bout", "-DBUILD_SHARED_LIBS=ON"], ["ninja", "-Cout"], cc=cc)
            self.assert_records("out/program")

    def test_cmake_with_the_wrapper_as_its_launcher(self):
        launchers = [f"-DCMAKE_{language}_{tool}_LAUNCHER={REEL};wrap" for language in ("C", "CXX") for tool in ("COMPILER", "LINKER")]
        self.build_with(["cmake", "-GNinja", "-Bout", *launchers], ["ninja", "-Cout"], cc="gcc", CC="gcc", CXX="g++")
        self.assert_records("out/program")

    def test_ccache_on_either_side(self):
        cache = {"CCACHE_DIR": str(self.folder / "cache"), "PATH": f"{BIN}:{os.environ['PATH']}"}
        succeed("ccache", "g++", "-c", "shelf.cpp", cwd=self.folder, **cache)  # a plain object must not be taken for ours
        for cxx in ("ccache reel-c++", "reel wrap ccache g++"):
            for _ in range(2):
                self.build_with(["make", "-B", f"CXX={cxx}"], cc="gcc", **cache)
                self.assert_records("./program")
            self.assertRegex(succeed("ccache", "--print-stats", **cache), r"_cache_hit\s+[1-9]")
            succeed("ccache", "--zero-stats", **cache)

    def test_ccache_sees_a_change_of_reel_toml(self):
        cache = {"CCACHE_DIR": str(self.folder / "cache")}
        self.build_with(["make", f"CXX={REEL} wrap ccache g++"], cc="gcc", **cache)
        self.write("reel.toml", '[functions]\nskip = ["Shelf::*"]')
        self.build_with(["make", "-B", f"CXX={REEL} wrap ccache g++"], cc="gcc", **cache)
        self.record("./program")
        self.assertEqual([left["function"] for left in ask("info", self.dump)["unrewritten"]], ["Shelf::total"])

    def test_meson(self):
        for cc in COMPILERS:
            self.build_with(["meson", "setup", "out"], ["ninja", "-Cout"], cc=cc)
            self.assert_records("out/program")

    def test_ways_to_build(self):
        sources = ["main.cpp", "shelf.cpp", "-x", "c", "twice.c"]
        self.write("a b.rsp", "'-DTEXT=\"a \\'b\\' c\"' main.cpp\n\"shelf.cpp\" -xc twice.c")
        self.write("dep.cpp", "#error this is a flag's value, and no source")
        ways = {
            "response file with quotes": [["@a b.rsp"]],
            "joined and separate flags": [["-D", "A", "-DB", "-I", ".", "-I.", "--std", "c++17", "-c", "main.cpp", "-omain.o"], ["main.o", *sources[1:]]],
            "a flag's value that looks like a source": [["-MD", "-MT", "dep.cpp", "-MF", "main.d", "-c", "main.cpp"], ["main.o", *sources[1:]]],
            "through assembly": [["-S", "shelf.cpp"], ["main.cpp", "shelf.s", *sources[2:]]],
            "static": [["-static", *sources]],
            "static libstdc++": [["-static-libstdc++", "-no-pie", "-fno-pie", *sources]],
            "link-time optimisation": [["-O2", "-flto", *sources]],
            "hidden, without RTTI or exceptions": [["-c", "-xc", "twice.c"], ["-fvisibility=hidden", "-fno-rtti", "-fno-exceptions", *sources[:2], "twice.o"]],
            "split debug information": [["-g", "-gsplit-dwarf", "-O2", "-Wl,--gc-sections", "-ffunction-sections", *sources]],
            "AddressSanitizer": [["-fsanitize=address", *sources]],
        }
        for cc in COMPILERS:
            for way, commands in ways.items():
                if way == "AddressSanitizer" and cc != "gcc":
                    continue  # Clang's runtime for it is a package of its own
                with self.subTest(cc=cc, way=way):
                    for command in commands:
                        built = run(REEL_CXX, *command, cwd=self.folder, REEL_CXX=CXX_OF[cc])
                        self.assertEqual((built.status, built.err), (0, ""))
                    self.assert_records("./a.out")

    def test_inputs_after_two_dashes(self):
        succeed(REEL_CC, "-c", "twice.c", cwd=self.folder)
        succeed(REEL_CXX, "-o", "program", "--", "main.cpp", "shelf.cpp", "twice.o", cwd=self.folder, REEL_CXX="clang++-22")
        self.assert_records("./program")

    def test_a_c_driver_that_is_given_libstdcxx(self):
        succeed(REEL_CC, "main.cpp", "shelf.cpp", "twice.c", "-lstdc++", cwd=self.folder)
        self.assert_records("./a.out")

    def test_cxx_that_needs_no_libstdcxx_links_without_it(self):
        self.write("bare.cpp", "#include <stdio.h>\nint main() {\nstatic int n = 2;\nreturn printf(\"%d\", n) - 1;\n}")
        for cc in COMPILERS:
            succeed(REEL_CC, "bare.cpp", cwd=self.folder, REEL_CC=cc)
            self.assertEqual(self.record("./a.out").behaviour, (0, "2"))
            self.assertEqual(self.values("bare.cpp:4", "n"), ["2"])

    def test_the_compilers_own_headers_are_found_wherever_reel_is(self):
        moved = self.folder / "moved"
        for name in ("bin", "lib"):
            shutil.copytree(BIN.parent / name, moved / name, symlinks=True, ignore=shutil.ignore_patterns("reel-view"))
        source = self.write("vectors.cpp", """
            #include <emmintrin.h>
            #include <stdarg.h>
            int main() {
                int lanes[4] = {1, 2, 3, 4};
                _mm_storeu_si128((__m128i*)lanes, _mm_add_epi32(_mm_loadu_si128((__m128i*)lanes), _mm_set1_epi32(10)));
                return lanes[3] - 14;
            }
        """)
        for cc in COMPILERS:
            self.assertEqual(run(moved / "bin/reel-c++", "-O2", source, cwd=self.folder, REEL_CXX=CXX_OF[cc]).err, "")
            self.assertEqual(self.record("./a.out").status, 0)
            self.assertEqual(self.values("vectors.cpp:6", "lanes"), ["[11, 12, 13, 14]"])

    def test_diagnostics_dependencies_and_objects_are_the_compilers(self):
        self.write("warns.cpp", "int f() { int unused; return 0; }")
        self.write("fails.cpp", "template <class T> int f() { return T::missing; }\nint n = f<int>();")
        for cxx in CXX_OF.values():
            for arguments in (["-Wall", "-c", "warns.cpp"], ["-c", "fails.cpp"], ["-E", "shelf.cpp"], ["-M", "shelf.cpp"]):
                self.assertEqual(run(REEL_CXX, *arguments, cwd=self.folder, REEL_CXX=cxx), run(cxx, *arguments, cwd=self.folder))
            for name in ("one.o", "two.o"):
                succeed(REEL_CXX, "-O2", "-g", "-MD", "-c", "main.cpp", "-o", name, cwd=self.folder, REEL_CXX=cxx)
            self.assertEqual((self.folder / "one.o").read_bytes(), (self.folder / "two.o").read_bytes())
            self.assertRegex((self.folder / "one.d").read_text(), r"^one.o: main.cpp")


if __name__ == "__main__":
    unittest.main()
