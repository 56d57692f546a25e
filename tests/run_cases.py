#!/usr/bin/env python3
"""Builds, records and questions annotated programs, and compares the answers with their comments.

    total += v;   // at: total == 0; v == 3          the state just before the line runs
    total += v;   // at#3: total == 7 | at#last: p->next->id == 2
    free(p);      // at: *q == <freed @*>            a * in what is expected stands for any number
    // at crash: p == nullptr                        any other moment
    // stack crash: inner outer main                 the functions on the stack at a moment
    // exit: 139                                     the status, where it is not 0
    // flags: -lz                                    more flags for the compiler
    // only: gcc                                     one compiler, or one level such as -O2

A case passes when the program behaves as its plain build does, recorded or not; every function has hooks; every
answer is as expected; and `reel verify` finds nothing wrong and no gap. Each runs under both compilers at -O0 and -O2,
and half of those builds are audit builds.
"""
import argparse
import os
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from harness import COMPILERS, CXX_OF, REEL, REEL_CC, REEL_CXX, ROOT, ask, run, verify_faults

LEVELS = ("-O0", "-O2")


def setting(text, name):
    return [word for line in re.findall(rf"^// {name}: (.*)$", text, re.M) for word in line.split()]


def expectations(case):
    for number, line in enumerate(case.read_text().splitlines(), 1):
        if comment := re.search(r"// (at(#\w+| \S+)?: .*)$", line):
            for group in comment[1].split(" | "):
                hit, checks = group.removeprefix("at").split(": ", 1)
                where = hit.strip() if hit.startswith(" ") else f"{case.name}:{number}{hit}"
                yield where, [check.rsplit(" == ", 1) for check in checks.split("; ")]


def matches(printed, wanted):
    if re.fullmatch(r"-?\d+\.0", wanted):
        wanted = wanted.removesuffix(".0")
    return re.fullmatch(re.escape(wanted).replace(r"\*", "[0-9a-fx]+") + "( '.*')?", printed)


def answer_faults(case, dump):
    for where, checks in expectations(case):
        answer = run(REEL, "print", dump, "--at", where, "--", *(expression for expression, _ in checks))
        values = answer.out.splitlines() + [""] * len(checks)
        for (expression, wanted), printed in zip(checks, values):
            if not matches(printed, wanted):
                yield f"{where}: {expression} is {printed}, not {wanted} {answer.err.strip()[:200]}"
    for where, wanted in re.findall(r"// stack (\S+): (.*)$", case.read_text(), re.M):
        if (seen := [frame["function"] for frame in ask("stack", dump, "--at", where)["frames"]]) != wanted.split():
            yield f"the stack at {where} is {seen}"


def faults(case, cc, level, folder):
    text = case.read_text()
    is_cxx = case.suffix == ".cpp"
    flags = ["-std=c++20" if is_cxx else "-std=gnu23", level, "-Wall", "-Wextra", "-Werror", "-pthread", case,
             *setting(text, "flags"), "-lm", "-o"]
    audit = "1" if (cc == "gcc") == (level == "-O0") else "0"
    plain, hooked, dump = folder / "plain", folder / "hooked", folder / "run.reel"
    for compiler, program in ((CXX_OF[cc] if is_cxx else cc, plain), (REEL_CXX if is_cxx else REEL_CC, hooked)):
        built = run(compiler, *flags, program, REEL_CC=cc, REEL_CXX=CXX_OF[cc], REEL_AUDIT=audit)
        if built.status or built.err:
            yield f"the {program.name} build says: {built.err[:600]}"
            return
    expected = run(plain, cwd=folder).behaviour
    if expected[0] != int(*setting(text, "exit")):
        yield f"the plain build gives {expected}"
    for how, command in {"unrecorded": [hooked], "recorded": [REEL, "record", "-o", dump, "--", hooked]}.items():
        if (seen := run(*command, cwd=folder, timeout=60).behaviour) != expected:
            yield f"{how}, it gives {seen} and not {expected}"
    yield from answer_faults(case, dump)
    yield from verify_faults(dump)


def passes(job):
    case, cc, level = job
    with tempfile.TemporaryDirectory() as folder:
        found = list(faults(case.resolve(), cc, level, Path(folder)))
    for fault in found:
        print(f"{case.name} ({cc} {level}): {fault}", flush=True)
    return not found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", type=Path, default=sorted((ROOT / "tests/cases").glob("[!.]*.c*")))
    parser.add_argument("--half", action="store_true", help="each case at one of the two levels, in turn, unless it has `only`")
    args = parser.parse_args()
    jobs = []
    for number, case in enumerate(args.cases):
        only = set(setting(case.read_text(), "only"))
        levels = [LEVELS[number % 2]] if args.half and not only else LEVELS
        jobs += [job for job in product([case], COMPILERS, levels) if only <= set(job)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(passes, jobs))
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
