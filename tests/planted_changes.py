#!/usr/bin/env python3
"""Plants a change of one token in each of three real programs, and checks that `reel diff` finds it there.

It also checks that two runs of the same program do not part. It takes about five minutes.
"""
import argparse
import json
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import REEL, REEL_CC, REEL_CXX, ROOT, run, succeed

LIBRARIES = {"/usr/share/duktape": ".", "/usr/include/stb": "stb", "/usr/include/nlohmann": "nlohmann"}
# The token, its replacement, and a text of the line that must be on the stack; a script's is the line that runs it.
CHANGES = {"js_engine.c": ("7919", "7918", "duk_eval_string"), "png_roundtrip.c": (">> 30", ">> 29", ">> 29"),
           "json_roundtrip.cpp": ("0.37", "0.38", "users.push_back")}


def faults_of(source, folder):
    old, new, place = CHANGES[source.name]
    texts = {"good": source.read_text(), "bad": source.read_text().replace(old, new, 1)}
    own = folder / source.stem
    for label, text in texts.items():
        own.mkdir(exist_ok=True)
        (own / source.name).write_text(text)
        succeed(REEL_CXX if source.suffix == ".cpp" else REEL_CC, "-O2", "-w", "-I..", source.name, "-lm", "-o", "program", cwd=own)
        # Duktape seeds its hashes with an address.
        launcher = ["setarch", "-R"] if source.stem == "js_engine" else []
        for dump in (label, "again") if label == "good" else (label,):
            succeed(*launcher, REEL, "record", "-o", dump, "--", "./program", 2, cwd=own)
    same, changed = (json.loads(run(REEL, "diff", "good", other, "--json", cwd=own).out)["differences"] for other in ("again", "bad"))
    print(run(REEL, "diff", "good", "bad", cwd=own).out)
    lines = [texts["bad"].splitlines()[frame["line"] - 1] for one in changed[:1] for frame in one["bad"]["frames"] if frame["file"].endswith(source.name)]
    return ([f"{source.name}: two runs part in {same[0]}"] if same else []) + (
        [] if any(place in line for line in lines) else [f"{source.name}: the change is not the first difference"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="?", type=Path, default=ROOT / "bench/workloads")
    parser.add_argument("--keep", type=Path, help="a folder for the builds and dumps")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        folder = args.keep or Path(scratch)
        for library, place in LIBRARIES.items():
            shutil.copytree(library, folder / place, dirs_exist_ok=True)
        faults = sum(pool.map(lambda name: faults_of(args.workloads / name, folder), CHANGES), [])
    print(*faults or ["Each change is found, and equal runs do not part."], sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
