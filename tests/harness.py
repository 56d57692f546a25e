"""What the tests that drive Reel's programs have in common."""
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
import unittest
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(os.environ.get("REEL_BIN", ROOT / "build/bin"))
REEL, REEL_CC, REEL_CXX = BIN / "reel", BIN / "reel-cc", BIN / "reel-c++"
SERVICE = (ROOT / "tests/programs/service.c").read_text()
COMPILERS = ("gcc", "clang-22")
CXX_OF = {"gcc": "g++", "clang-22": "clang++-22"}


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


def rows_of(tree):
    """Of the answer of `reel why`."""
    yield tree
    for branch in tree["inputs"]:
        yield from rows_of(branch)


def verify_faults(dump, *options):
    verdict = ask("verify", dump, *options)
    if verdict["gaps"]:
        yield f"the dump has gaps: {ask('info', dump, *options)['gaps'][:2]}"
    for miss in verdict["misses"]:
        if miss["wrong"]:
            yield f"line {miss['line']} has {miss['wrong']} wrong, the first at @{miss['step']}: {miss['example']}"


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.01)
    return result


class Service:
    """A program that prints its pid, and then answers each line with a line."""

    def __init__(self, command, folder, **env):
        self.process = subprocess.Popen([str(word) for word in command], cwd=folder, env={**os.environ, **env}, text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.pid = int(self.process.stdout.readline())

    def say(self, line):
        print(line, file=self.process.stdin, flush=True)
        return self.process.stdout.readline().strip()

    def control(self, *words):
        return json.loads(succeed(REEL, "ctl", self.pid, *words, "--json"))

    def end(self):
        out, err = self.process.communicate(timeout=120) if not self.process.stdout.closed else ("", "")
        return Run(self.process.returncode, out, err)


class ReelTest(unittest.TestCase):
    """Each test gets a folder of its own."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.dump = self.folder / "run.reel"
        self.dumps = self.folder / "dumps"
        self.rings = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/dev/shm")))
        self.enterContext(mock.patch.dict(os.environ, REEL_RING_DIR=str(self.rings), XDG_CONFIG_HOME=str(self.folder / ".config")))

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path

    def build(self, source, *flags, name="program", cc="gcc", **env):
        """`source` is a file of C or C++, or the text of main.c."""
        self.source = path = source if isinstance(source, Path) else self.write("main.c", source)
        succeed(REEL_CXX if path.suffix == ".cpp" else REEL_CC, "-O2", "-pthread", path, *flags, "-o", name,
                cwd=self.folder, REEL_CC=cc, REEL_CXX=CXX_OF[cc], **env)
        return self.folder / name

    def record(self, *command, options=(), **more):
        return run(REEL, "record", "-o", self.dump, *options, "--", *command, cwd=self.folder, **more)

    def each_build(self, text, *flags):
        """The text is both C and C++, and is built as each by each compiler."""
        for name, cc in itertools.product(("main.c", "main.cpp"), COMPILERS):
            shutil.rmtree(self.dumps, ignore_errors=True)
            print(f"{name} with {cc}", file=sys.stderr)
            yield self.build(self.write(name, text), *flags, cc=cc)

    def serve(self, *command, **env):
        service = Service(command, self.folder, **env)
        self.addCleanup(service.end)
        return service

    def line(self, comment):
        """The line of the latest build's source that ends in this comment."""
        number, = (number for number, text in enumerate(self.source.read_text().splitlines(), 1) if text.endswith(f"// {comment}"))
        return f"{self.source.name}:{number}"

    def take_dumps(self):
        """Those in the folder, oldest first. The newest becomes the one to ask."""
        dumps = sorted(self.dumps.glob("*.reel"), key=lambda path: path.stat().st_mtime_ns)
        self.dump = dumps[-1] if dumps else self.dump
        return dumps

    def assert_verifies(self):
        """For a dump that may have gaps."""
        self.assertEqual([miss for miss in ask("verify", self.dump)["misses"] if miss["wrong"]], [])

    def values(self, where, *expressions):
        return succeed(REEL, "print", self.dump, "--at", where, *expressions).splitlines()

    def assert_never_wrong(self):
        self.assertEqual(list(verify_faults(self.dump)), [])
