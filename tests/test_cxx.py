"""C++ beside code without hooks, and in whole programs."""
import unittest
from itertools import product

from harness import COMPILERS, REEL, REEL_CXX, ROOT, ReelTest, ask, run, succeed

LIBRARY = """
    #include <string>
    #include <vector>
    struct Sink { virtual ~Sink(); virtual void fill(int* cell) = 0; };
    struct Guard { int* cell; explicit Guard(int* cell); ~Guard(); };
    Sink* makeSink();
    void keep(int* cell);
    void poke(void (*after)());
    void grow(std::vector<int>& numbers);
    std::string greeting();
"""
LIBRARY_CODE = """
    #include "library.h"
    namespace { struct Own : Sink { void fill(int* cell) override { *cell = 7; } }; int* kept; }
    Sink::~Sink() = default;
    Guard::Guard(int* cell) : cell(cell) {}
    Guard::~Guard() { *cell = 9; }
    Sink* makeSink() { return new Own; }
    void keep(int* cell) { kept = cell; }
    void poke(void (*after)()) { *kept = 8; after(); }
    void grow(std::vector<int>& numbers) { numbers.push_back(numbers[0]++); }
    std::string greeting() { return "hello, and a good deal more than fits inside"; }
"""
USES_LIBRARY = """
    #include "library.h"
    static int watched = 1, seen;
    int main() {
        int filled = 1, guarded = 1, alone = 1;
        int* volatile inMemory = &alone;
        makeSink()->fill(&filled);
        keep(&watched);
        poke([] {
            seen = watched;
        });
        { Guard guard(&guarded); }
        std::vector<int> numbers{5}, own;
        grow(numbers);
        own.push_back(3);
        const std::string text = greeting();
        return filled + seen + guarded + *inMemory + numbers[0] + own[0] - 34 + text.empty();
    }
"""


class BesideUnrecordedCode(ReelTest):
    def setUp(self):
        super().setUp()
        self.write("library.h", LIBRARY)
        self.write("library.cpp", LIBRARY_CODE)
        self.main = self.write("main.cpp", USES_LIBRARY)

    def assert_right_or_marked(self, where, **truths):
        for (name, truth), shown in zip(truths.items(), self.values(where, *truths)):
            self.assertTrue(shown == truth or "<" in shown, f"{name} at {where} is {shown}")

    def test_a_library_without_hooks_leaves_no_wrong_value(self):
        succeed("g++", "-shared", "-fPIC", "library.cpp", "-o", "library.so", cwd=self.folder)
        succeed("g++", "-c", "library.cpp", cwd=self.folder)
        for cc in COMPILERS:
            for library in ("./library.so", "library.o"):
                self.assertEqual(self.record(self.build(self.main, library, cc=cc)).status, 0)
                self.assertEqual(self.values("main.cpp:7", "filled", "alone"), ["7", "1"])
                self.assert_right_or_marked("main.cpp:12", guarded="9", watched="8")
                self.assert_right_or_marked("main.cpp:14", numbers="[6, 5]")
                self.assertEqual(self.values("main.cpp:16", "own", "text.size()", "text[4]"), ["[3]", "44", "111 'o'"])
                self.assert_never_wrong()

    def test_a_string_of_the_library_does_not_show_the_text_that_its_block_had_before(self):
        (self.folder / "system").mkdir()
        self.write("system/relay.h", """
            template <class Call> int relay(const std::ostringstream& stream, Call between) {
                const std::string text = stream.str();
                between();
                return note(text);
            }""")
        source = self.write("relay.cpp", """
            #include <sstream>
            int note(const std::string& text) { return text.size() > 4 ? text[4] : 0; }
            #include <relay.h>
            int main() {
                std::ostringstream first, second, empty;
                first << "the first text, too long for a string's own room";
                second << "THE OTHER TEXT, TOO LONG FOR A STRING'S OWN ROOM";
                note(first.str());
                return relay(second, [&] { note(empty.str()); }) - 'O';
            }""")
        self.assertEqual(self.record(self.build(source, "-O0", "-isystem", "system")).status, 0)
        self.assert_right_or_marked("note#3", **{"text[10]": "84 'T'"})
        self.assert_never_wrong()

    def test_an_object_of_the_library_does_not_show_what_its_place_on_the_stack_had_before(self):
        (self.folder / "system").mkdir()
        self.write("system/relay.h", """
            struct Pair { const long &first, &second; };
            int note(const Pair& pair);
            int note(const unsigned char* bytes);
            int note(std::span<const long> numbers);
            inline int relay(long n) {
                long a = n, b = n + 1, many[12] = {n, n, n, n, n, n, n, n, n, n, n, n};
                const int sum = note(Pair{a, b}) + note(reinterpret_cast<unsigned char*>(&b)) + note(many);
                a = b = many[11] = 99;
                return sum;
            }""")
        source = self.write("relay.cpp", """
            #include <span>
            #include <relay.h>
            int note(const Pair& pair) { return pair.first + pair.second; }
            int note(const unsigned char* bytes) { return *bytes; }
            int note(std::span<const long> numbers) { return numbers.data()[11]; }
            int main() {
                long sum = 0, kept[2] = {4, 5};
                for (volatile int i = 1; i < 3; i = i + 1) sum += relay(i);
                return sum + kept[1] - 21;
            }""")
        for cc, level in product(COMPILERS, ("-O0", "-O2")):
            self.assertEqual(self.record(self.build(source, level, "-std=c++20", "-isystem", "system", cc=cc)).status, 0)
            self.assertEqual(self.values("relay.cpp:3#2", "pair.first", "pair.second"), ["2", "3"])
            self.assertEqual(self.values("relay.cpp:4#2", "*bytes + 0"), ["3"])
            self.assert_right_or_marked("relay.cpp:5#2", **{"numbers[0]": "2", "numbers[11]": "2"})
            self.assertEqual(self.values("relay.cpp:9", "kept"), ["[4, 5]"])
            self.assert_never_wrong()

    def test_an_inline_function_keeps_its_hooks_though_an_earlier_object_has_a_copy(self):
        succeed("g++", "-c", "library.cpp", cwd=self.folder)
        succeed(REEL_CXX, "library.o", "main.cpp", cwd=self.folder)
        self.assertEqual(self.record("./a.out").status, 0)
        self.assertEqual(self.values("main.cpp:15", "own"), ["[3]"])
        self.assert_never_wrong()

    def test_with_hooks_in_the_library_all_is_exact(self):
        succeed(REEL_CXX, "-shared", "-fPIC", "library.cpp", "-o", "library.so", cwd=self.folder)
        self.record(self.build(self.main, "./library.so"))
        self.assertEqual(self.values("main.cpp:16", "filled", "watched", "guarded", "numbers"), ["7", "8", "9", "[6, 5]"])

    def test_a_function_that_is_switched_off_still_records_its_stores(self):
        self.record(self.build(self.main, "library.cpp"), options=["--off", "grow"])
        self.assertEqual(run(REEL, "stack", self.dump, "--at", "grow").status, 1)
        self.assertEqual(self.values("main.cpp:14", "numbers"), ["[6, 5]"])

    def test_a_plain_host_loads_a_plug_in(self):
        self.write("plug.cpp", """
            #include <vector>
            extern "C" int run() {
                std::vector<int> numbers{1, 2};
                try { throw 3; } catch (int n) { numbers.push_back(n); }
                return numbers.size();
            }
        """)
        self.write("host.c", """
            #include <dlfcn.h>
            int main(void) {
                void* plug = dlopen("./plug.so", RTLD_NOW);
                int size = ((int (*)(void))dlsym(plug, "run"))();
                return dlclose(plug) + size;
            }
        """)
        succeed(REEL_CXX, "-shared", "-fPIC", "plug.cpp", "-o", "plug.so", cwd=self.folder)
        succeed("gcc", "host.c", "-o", "host", cwd=self.folder)
        self.assertEqual(self.record("./host").status, 3)
        self.assertEqual(self.values("plug.cpp:5", "numbers"), ["[1, 2, 3]"])

    def test_what_cannot_be_rewritten_is_named_and_marks_what_it_may_have_written(self):
        source = self.write("main.cpp", """
            static int sum;
            static void add() {
            #pragma omp parallel for reduction(+ : sum)
                for (int i = 0; i < 4; ++i) sum += i;
            }
            int main() {
                add();
                return 0;
            }
        """)
        self.assertIn("Reel does not record 'add': it uses OpenMP", run(REEL_CXX, "-fopenmp", source, cwd=self.folder).err)
        self.record("./a.out")
        self.assertRegex(self.values("main.cpp:8", "sum")[0], "^0 <stale")


class Selection(ReelTest):
    def test_paths_and_functions(self):
        self.write("system/tool.h", "inline int tool(int n) {\n  return n + 1;\n}\ninline int other(int n) { return n; }")
        self.write("vendor/bulk.h", "inline void bulk(int* n) { *n = 5; }\ninline void wanted() {}")
        source = self.write("main.cpp", """
            #include <tool.h>
            #include "vendor/bulk.h"
            int main() {
                int n = 0;
                bulk(&n), wanted();
                return other(tool(n)) - 6;
            }
        """)
        self.write("reel.toml", """
            [paths]
            include = ["system"]
            skip = ["vendor/*.h"]
            [functions]
            include = ["wanted"]
            skip = ["oth*"]
        """)
        self.assertEqual(self.record(self.build(source, "-isystem", "system")).status, 0)
        self.assertEqual(self.values("tool.h:2", "n"), ["5"])
        self.assertEqual(run(REEL, "stack", self.dump, "--at", "wanted").status, 0)
        self.assertEqual({left["function"] for left in ask("info", self.dump)["unrewritten"]}, {"bulk", "other"})

    def test_a_skipped_function_of_c_is_unrecorded_code(self):
        self.write("reel.toml", '[functions]\nskip = ["bump"]')
        self.record(self.build("int n;\nvoid bump(void) { n++; }\nint main(void) {\nbump();\nreturn 0;\n}"))
        self.assertRegex(self.values("main.c:5", "n")[0], "^0 <stale")


class Hunts(ReelTest):
    def test_all_reads_are_exact_in_a_program_of_containers_and_exceptions(self):
        self.assertEqual(self.record(self.build(ROOT / "tests/programs/wrong_total.cpp")).status, 1)
        verdict = ask("verify", self.dump)
        self.assertEqual(verdict["exact"], verdict["reads"])
        self.assertEqual(self.values("Billing::handle#7315", "r.id", "pending_[r.customer]"), ["7314", "25"])


if __name__ == "__main__":
    unittest.main()
