"""reel profile and reel export, beside the tools that read or make the same."""
import json
import re
import unittest

from harness import REEL, ReelTest, ask, run, succeed

PROGRAM = """#include <unistd.h>
namespace shop {
template <class A, class B> struct Till {
  int add(int n) {
    return n + 1;
  }
};
int fib(int n) {
  if (n < 2)
    return n;
  return fib(n - 1) + fib(n - 2);
}
}
static void nap() {
  usleep(50000);
}
void unused() {
  nap();
}
int main() {
  shop::Till<int, char> till;
  int sum = 0;
  for (int i = 0; i < 300000; ++i)
    sum = till.add(sum);
  nap();
  nap();
  if (sum < 0)
    unused();
  return shop::fib(20) - 6765;
}
"""


class Exports(ReelTest):
    def setUp(self):
        super().setUp()
        self.record(self.build(self.write("shop é.cpp", PROGRAM)))

    def export(self, *options):
        return succeed(REEL, "export", self.dump, "--to", *options)

    def test_a_profile_counts_and_times_each_function(self):
        rows = {row["function"]: row for row in ask("profile", self.dump)["functions"]}
        self.assertEqual({name: row["calls"] for name, row in rows.items()},
                         {"main": 1, "nap": 2, "shop::fib": 21891, "shop::Till::add": 300000})
        self.assertGreaterEqual(rows["nap"]["total_ns"], 50e6)
        self.assertEqual(sum(row["self_ns"] for row in rows.values()), rows["main"]["total_ns"])
        self.assertEqual(rows["shop::fib"]["total_ns"], rows["shop::fib"]["greatest_ns"], "recursion counts once")
        late = ask("profile", self.dump, "--from", "nap#2", "--sort", "calls", "--limit", "2")["functions"]
        self.assertEqual([row["calls"] for row in late], [21891, 1])
        self.assertIn("clock", run(REEL, "profile", self.dump).err)

    def test_coverage_agrees_with_gcov(self):
        self.write("reel.info", self.export("lcov"))
        self.assertRegex(succeed("genhtml", "--branch-coverage", "reel.info", "-o", "html", cwd=self.folder),
                         r"functions..: 80.0% \(4 of 5.*\n *branches...: 83.3% \(5 of 6")
        ours = {int(line): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)", self.export("lcov"), re.M)}
        succeed("g++", "--coverage", self.source, "-o", "plain", cwd=self.folder)
        succeed("./plain", cwd=self.folder)
        report = json.loads(succeed("gcov", "-b", "--json-format", "--stdout", *self.folder.glob("*.gcda"), cwd=self.folder))
        theirs = {line["line_number"]: line["count"] for line in report["files"][0]["lines"]}
        # gcov also counts a function's head and each test of a loop, and nothing for a declaration without code.
        self.assertEqual(sorted(theirs.keys() - ours.keys()), [4, 8, 14, 17, 20])
        self.assertEqual({line: count for line, count in ours.items() if count != theirs.get(line)}, {21: 1, 23: 1})
        ways = {}
        for line, count in re.findall(r"^BRDA:(\d+),0,\d+,(\d+)", self.export("lcov"), re.M):
            ways.setdefault(int(line), []).append(int(count))
        self.assertEqual(ways, {9: [10946, 10945], 23: [300000, 1], 27: [0, 1]})
        self.assertEqual({line["line_number"]: sorted(branch["count"] for branch in line["branches"]) for line in report["files"][0]["lines"]
                          if line["branches"] and not any(branch["throw"] for branch in line["branches"])},
                         {line: sorted(counts) for line, counts in ways.items()})

    def test_the_ways_of_each_kind_of_branch(self):
        for _ in self.each_build("""
            static void maybe(int* n) {
              if (*n % 3 == 0) ++*n;
            }
            int main(void) {
              int n = 0, sum = 0;
              do maybe(&n);
              while (++n < 12);
              for (int i = 0; i < 7; ++i) switch (i % 3) {
                case 0: sum += 1; break;
                case 1: sum += 2; break;
                default: sum += 3;
              }
              while (n > 0) if (--n == 9) break; else continue;
              if (n == 0) while (sum) --sum;
              maybe(&n);
            }"""):
            self.record("./program")
            self.assertEqual(re.findall(r"^BRDA:(\d+,\d+),\d+,(.*)", self.export("lcov"), re.M), [
                ("2,0", "5"), ("2,0", "4"), ("7,0", "1"), ("7,0", "7"), ("8,0", "7"), ("8,0", "1"), ("8,1", "3"), ("8,1", "2"), ("8,1", "2"),
                ("13,0", "3"), ("13,0", "0"), ("13,1", "1"), ("13,1", "2"), ("14,0", "0"), ("14,0", "1"), ("14,1", "-"), ("14,1", "-")])

    def test_a_trace_has_each_call_of_its_span(self):
        events = json.loads(self.export("perfetto", "--from", "nap#1", "--until", "shop::fib#3"))["traceEvents"]
        calls = sorted((event for event in events if event["ph"] == "X"), key=lambda event: (event["ts"], -event["dur"]))
        self.assertEqual([call["name"] for call in calls], ["main", "nap", "nap"] + ["shop::fib"] * 3)

    def test_a_graph_has_the_calls_between_components(self):
        graph = self.export("dot", "--by", "class")
        self.assertEqual(re.findall(r'"(.*)" -> "(.*)" \[label="(\d+)"', graph),
                         [("(no class)", "(no class)", "2"), ("(no class)", "shop", "1"), ("(no class)", "shop::Till", "300000"), ("shop", "shop", "21890")])
        self.assertIn("shop é.cpp", succeed("dot", "-Tsvg", self.write("files.dot", self.export("dot", "--by", "file"))))


if __name__ == "__main__":
    unittest.main()
