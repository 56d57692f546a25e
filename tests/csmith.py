#!/usr/bin/env python3
"""Checks random C programs: each must print the same checksum with and without Reel, and replay without a fault.

Every seed is built by both compilers, as an audit build, at -O0, -O1 or -O2 by turns.
"""
import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from pathlib import Path

from harness import COMPILERS, REEL, REEL_CC, ask, run, succeed, verify_faults

PATIENCE_SECONDS = 0.1  # many of Csmith's programs never end


def faults(source, cc, flags):
    plain, hooked, dump = (source.with_name(name) for name in ("plain", "hooked", "run.reel"))
    succeed(cc, *flags, source, "-o", plain)
    expected = run(plain).behaviour
    built = run(REEL_CC, *flags, source, "-o", hooked, REEL_CC=cc, REEL_AUDIT="1")
    if built.status or built.err:
        yield f"the build says: {built.err[:400]}"
        return
    for how, command in {"unrecorded": [hooked], "recorded": [REEL, "record", "-o", dump, "--", hooked]}.items():
        if (seen := run(*command).behaviour) != expected:
            yield f"{how}, it gives {seen} and not {expected}"
    yield from verify_faults(dump)
    if not ask("info", dump)["steps"]:
        yield "no step was recorded"


def check(seed):
    """None if the program runs too long to be of use."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "random.c")
        source.write_text(succeed("csmith", "--seed", seed, "--max-funcs", 6, cwd=folder))
        flags = ["-w", "-I/usr/include/csmith"]
        succeed("gcc", *flags, source, "-o", source.with_suffix(""))
        try:
            run(source.with_suffix(""), timeout=PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            return None
        found = [f"seed {seed} ({cc} -O{seed % 3}): {fault}"
                 for cc in COMPILERS for fault in faults(source, cc, [*flags, f"-O{seed % 3}"])]
    print(*found, sep="\n", end="\n" if found else "", flush=True)
    return not found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()
    seeds, results = count(args.first_seed), []
    with ThreadPoolExecutor(args.jobs) as pool:
        while len(results) < args.programs:
            batch = islice(seeds, min(args.programs - len(results), 100))
            results += [result for result in pool.map(check, batch) if result is not None]
            print(f"{len(results)} programs so far", file=sys.stderr)
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
