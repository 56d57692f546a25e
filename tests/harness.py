"""What the tests that drive Reel's programs have in common."""
import json
import os
import subprocess
import tempfile
import textwrap
import unittest
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(os.environ.get("REEL_BIN", ROOT / "build/bin"))
REEL, REEL_CC, REEL_CXX = BIN / "reel", BIN / "reel-cc", BIN / "reel-c++"
COMPILERS = ("gcc", "clang-19")
CXX_OF = {"gcc": "g++", "clang-19": "clang++-19"}


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def behaviour(self):
        return self.status, self.out


def run(*command, cwd=None, timeout=600, stdin="", **env):
    done = subprocess.run([str(word) for word in command], cwd=cwd, env={**os.environ, **env}, timeout=timeout,
                          input=stdin, capture_output=True, text=True, errors="replace")
    return Run(128 - done.returncode if done.returncode < 0 else done.returncode, done.stdout, done.stderr)


def succeed(*command, **options):
    done = run(*command, **options)
    assert done.status == 0, f"{command} ended with {done.status}: {done.err[:2000] or done.out[-2000:]}"
    return done.out


def ask(command, dump, *arguments):
    """A query's answer in JSON, whether that is yes or no."""
    done = run(REEL, command, dump, "--json", *arguments)
    assert done.status in (0, 1) and done.out, f"reel {command} {arguments} ended with {done.status}: {done.err}"
    return json.loads(done.out)


def verify_faults(dump, *options):
    verdict = ask("verify", dump, *options)
    if verdict["gaps"]:
        yield f"the dump has gaps: {ask('info', dump, *options)['gaps'][:2]}"
    for miss in verdict["misses"]:
        if miss["wrong"]:
            yield f"line {miss['line']} has {miss['wrong']} wrong, the first at @{miss['step']}: {miss['example']}"


class ReelTest(unittest.TestCase):
    """Each test gets a folder of its own."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.dump = self.folder / "run.reel"

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path

    def build(self, source, *flags, name="program", cc="gcc", **env):
        """`source` is a file of C or C++, or the text of main.c."""
        path = source if isinstance(source, Path) else self.write("main.c", source)
        succeed(REEL_CXX if path.suffix == ".cpp" else REEL_CC, "-O2", "-pthread", path, *flags, "-o", name,
                cwd=self.folder, REEL_CC=cc, REEL_CXX=CXX_OF[cc], **env)
        return self.folder / name

    def record(self, *command, options=(), **more):
        return run(REEL, "record", "-o", self.dump, *options, "--", *command, cwd=self.folder, **more)

    def values(self, where, *expressions):
        return succeed(REEL, "print", self.dump, "--at", where, *expressions).splitlines()

    def assert_never_wrong(self):
        self.assertEqual(list(verify_faults(self.dump)), [])
