"""A stripped program's dump, and the tables that it needs."""
import unittest

from harness import REEL, ReelTest, run, succeed

SOURCE = """
    int main(void) {
        int tradeSecret = %d;
        return tradeSecret & 0;  // end
    }
"""


class SymbolsTest(ReelTest):
    def stripped(self, number, name):
        program = self.build(SOURCE % number, "-g", name=name)
        (self.folder / "symbols").mkdir(exist_ok=True)
        succeed("objcopy", "--only-keep-debug", program, self.folder / f"symbols/{name}.debug")
        succeed("strip", program)
        return program

    def test_tables_are_found_by_build_id(self):
        self.stripped(1, "older")
        program = self.stripped(2, "newer")
        self.assertEqual(self.record(program).err, "")
        self.assertNotIn(".reel", succeed("readelf", "-SW", program).replace(".reel_", ""))
        self.assertNotIn(b"tradeSecret", program.read_bytes() + self.dump.read_bytes())
        self.assertEqual(self.values(self.line("end"), "--symbols", self.folder / "symbols", "tradeSecret"), ["2"])
        lacking = run(REEL, "info", self.dump)
        self.assertEqual(lacking.status, 2)
        self.assertRegex(lacking.err, "newer.*--symbols")

    def test_another_build_is_refused_by_name(self):
        self.stripped(1, "older")
        self.record(self.stripped(2, "newer"))
        done = run(REEL, "info", self.dump, "--symbols", self.folder / "symbols/older.debug")
        self.assertEqual(done.behaviour, (2, ""))
        self.assertIn("older.debug", done.err)
        self.assertIn("newer", done.err)

    def test_a_packed_dump_stands_alone(self):
        self.record(self.stripped(2, "newer"))
        self.assertEqual(run(REEL, "pack", self.dump).status, 2)
        succeed(REEL, "pack", self.dump, "--symbols", self.folder / "symbols")
        self.assertEqual((self.values(self.line("end"), "tradeSecret"), self.dump.stat().st_mode & 0o777), (["2"], 0o600))

    def test_a_link_that_strips_keeps_the_tables_beside_it(self):
        self.record(self.build(SOURCE % 3, "-s"))
        self.assertEqual(self.values(self.line("end"), "--symbols", self.folder / "program.debug", "tradeSecret"), ["3"])


if __name__ == "__main__":
    unittest.main()
