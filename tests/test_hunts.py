"""Three bugs, each traced from its symptom to its cause at -O2, and the tutorial that does so."""
import re
import shutil
import unittest
from pathlib import Path

from harness import BIN, COMPILERS, ROOT, ReelTest, ask, rows_of, run


class Samples(ReelTest):
    folder_of_hunts = ROOT / "samples/hunts"
    compilers = COMPILERS
    causes = {"overrun": "job->title[length] = 0", "stale read": "seen = account.read()", "discount": "vouchers_[card] = voucher"}

    def record_failure(self, name, cc):
        program = self.build(self.folder_of_hunts / name, *(["-std=c++17"] if name.endswith(".cpp") else []), cc=cc)
        # A race may be won.
        self.assertTrue(any(self.record(program).out != "ok\n" for _ in range(20)))

    def row_of_cause(self, tree, cause):
        lines = self.source.read_text().splitlines()
        rows = [row for row in rows_of(tree) if "line" in row and self.causes[cause] in lines[row["line"] - 1]]
        self.assertTrue(rows, tree)
        return rows[0]

    def test_an_overrun_in_one_command(self):
        for cc in self.compilers:
            self.record_failure("off_by_one.c", cc)
            self.assertEqual(self.row_of_cause(ask("why", self.dump, "--at", "crash", "out"), "overrun")["value"].split()[0], "0")

    def test_a_lost_update_in_two(self):
        for cc in self.compilers:
            self.record_failure("lost_update.cpp", cc)
            drop, = ask("history", self.dump, "account.balance_", "--if", "$new < $old", "--limit", "1")["writes"]
            tree = ask("why", self.dump, "--at", f"@{drop['step']}", "v")
            self.assertEqual(int(self.row_of_cause(tree, "stale read")["value"]) + 1, int(drop["value"]))

    def test_a_skipped_erase_in_three(self):
        for cc in self.compilers:
            self.record_failure("wrong_total.cpp", cc)
            complaint = ask("output", self.dump)["output"][0]
            stored = self.row_of_cause(ask("why", self.dump, "--at", f"@{complaint['step']}", "got"), "discount")
            thrown, = ask("exceptions", self.dump, "--from", f"@{stored['step']}", "--limit", "1")["exceptions"]
            self.assertLess(thrown["step"] - stored["step"], 40, "it is thrown in the call that stored the discount")
            self.assertEqual(thrown["catch"]["function"], "main")


@unittest.skipUnless((ROOT / "../shared/hunts").is_dir(), "the outside programs with the same bugs are not there")
class Outside(Samples):
    folder_of_hunts = ROOT / "../shared/hunts"
    compilers = COMPILERS[:1]
    causes = {"overrun": "s->name[n] =", "stale read": "seen = account.get()", "discount": "pending_[r.customer] ="}


class Tutorial(ReelTest):
    page, fewest = "docs/tutorial.md", 10

    def test_each_command_prints_what_the_page_shows(self):
        shutil.copytree(ROOT / "samples", self.folder / "samples")
        commands = re.findall(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", (ROOT / self.page).read_text(), re.M)
        self.assertGreater(len(commands), self.fewest)
        for command, shown in commands:
            command += " --screenshot view.png" if command.startswith("reel view") else ""
            done = run("bash", "-c", f"PATH={Path(BIN)}:$PATH; {command} 2>&1", cwd=self.folder)
            timeless = lambda text: re.sub(r" *[\d.]+[nmu]?s\b|0x\w+", "", text).splitlines()
            for line in timeless(shown):
                self.assertTrue(line == "..." or line in timeless(done.out), f"{command} does not print {line!r}:\n{done.out}")


class Readme(Tutorial):
    page, fewest = "README.md", 4


if __name__ == "__main__":
    unittest.main()
