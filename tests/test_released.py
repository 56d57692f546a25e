"""The dumps of each released format must give the answers that they gave then.

`test_released.py --make FOLDER` records such a set, one for each way of recording. Once released, a set never changes.
"""
import os
import re
import shutil
import signal
import sys
import unittest
from pathlib import Path

from harness import BIN, REEL, ROOT, SERVICE, ReelTest, run, succeed

QUESTIONS = ("info {}", "verify {}", "stack {} --at end", "print {} --at end", "hits {} charge --print amount --print 'accounts->balance'",
             "history {} --at end 'accounts->balance'", "why {} --at charge#last amount", "calls {} --function charge", "output {}", "events {}")
OF_CXX = ("info {}", "verify {}", "exceptions {}", "hits {} sell --if 'zones > 6' --print card --print vouchers_")


def answer(question, folder):
    return run("bash", "-c", f'PATH="$0:$PATH"; {question} 2>&1', BIN, cwd=folder, TZ="UTC").out


class Released(unittest.TestCase):
    maxDiff = None

    def test_each_dump_gives_its_answers(self):
        sets = sorted((ROOT / "tests/released").iterdir())
        self.assertTrue(sets)
        for folder in sets:
            for question, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", (folder / "answers.txt").read_text(), re.M):
                self.assertEqual(answer(question, folder), expected, f"{folder.name}: {question}")


class Maker(ReelTest):
    def served(self, program, *options, words=(), ending=lambda service: None):
        service = self.serve(REEL, "record", *options, "--", f"./{program}")
        for line in ("charge 17", "thread 300", "event 5", *words, "charge 18"):
            service.say(line)
        ending(service)
        service.end()

    def keep(self, name, target):
        self.take_dumps()
        shutil.move(self.dump, target / f"{name}.reel")
        self.dump = self.folder / "run.reel"

    def make(self, target):
        self.setUp()
        self.write("service.c", SERVICE)
        self.build(Path("service.c"), name="c")
        self.build(Path("service.c"), "-s", name="stripped")
        ring = ("--ring", "1M", "--dir", "dumps")

        def kill_both(service):
            service.process.kill()
            service.process.wait()
            os.kill(service.pid, signal.SIGKILL)

        ways = {"disk": lambda: self.served("c", "-o", "run.reel"),
                "from": lambda: self.served("c", "-o", "run.reel", "--from", "churn"),
                "off": lambda: self.served("c", "-o", "run.reel", "--off", "stir"),
                "budget": lambda: self.served("c", *ring, "--budget", "1%", words=["churn 3000000"], ending=lambda service: service.control("dump")),
                "crash": lambda: self.served("c", *ring, ending=lambda service: service.say("raise 11")),
                "trigger": lambda: self.served("c", *ring, words=["dump 0"]),
                "recovered": lambda: (self.served("c", *ring, ending=kill_both), succeed(REEL, "recover")),
                "packed": lambda: (self.served("stripped", "-o", "run.reel"), succeed(REEL, "pack", self.dump, "--symbols", self.folder))}
        for name, record in ways.items():
            record()
            self.keep(name, target)
        self.write("office.cpp", (ROOT / "samples/hunts/wrong_total.cpp").read_text().replace("5000", "12"))
        self.record(self.build(Path("office.cpp"), "-static-libstdc++", "-static-libgcc"))
        self.keep("cxx", target)
        questions = [f"reel {question.format(f'{name}.reel')}" for name in (*ways, "cxx") for question in (QUESTIONS if name in ways else OF_CXX)]
        (target / "answers.txt").write_text("".join(f"$ {question}\n{answer(question, target)}" for question in questions))
        self.doCleanups()


if __name__ == "__main__":
    if sys.argv[1:2] == ["--make"]:
        Path(sys.argv[2]).mkdir(parents=True)
        Maker().make(Path(sys.argv[2]).resolve())
    else:
        unittest.main()
