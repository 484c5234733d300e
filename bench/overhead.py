#!/usr/bin/env python3
"""How much the crate `search` adds to the time of a run, by sampling `gen -j 1` with perf.

A sample is the crate's if the innermost of casewright's frames is, so allocations count for their caller. What the
compiler inlined into its functions from the engine counts too, so the figures err on the high side.
"""

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path

from judge import Subject, load

HERE = Path(__file__).resolve().parent
ALGORITHMS = ["guided", "random", "hill-climbing", "avm", "annealing", "tabu", "genetic"]
CRATE = re.compile(r"casewright_(\w+?)::")


def overhead(binary: str, subject: Subject, algorithm: str, seconds: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        data, links = f"{folder}/perf.data", [word for file in subject.link for word in ("--link", file)]
        gen = [binary, "gen", subject.file, *links, "--algorithm", algorithm, "--criteria", "branch", "-j", "1",
               "--budget", f"{seconds}s", "-o", folder, "--", *subject.flags]
        record = ["perf", "record", "-N", "-e", "cpu-clock", "-F", "400", "--call-graph", "dwarf,4096", "-o", data]
        subprocess.run([*record, *gen], cwd=subject.root, check=True, capture_output=True)
        script = ["perf", "script", "--no-inline", "-F", "comm,time,ip,sym", "-i", data]
        samples = subprocess.run(script, check=True, capture_output=True, text=True).stdout.strip().split("\n\n")
    # The search lasts from the first sample in its loop to the last, and no compiler runs in that time.
    searching = [index for index, sample in enumerate(samples) if "casewright_engine::lane::" in sample]
    crates = [CRATE.search(sample) for sample in samples[searching[0]:searching[-1]]]
    own = len([crate for crate in crates if crate and crate[1] == "search"])
    return 100 * own / (len(crates) - own)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the casewright executable, with its symbols")
    parser.add_argument("--seconds", type=int, default=3)
    parser.add_argument("--only", default="lv_math,picohttpparser", help="names of units, separated by commas")
    args = parser.parse_args()
    for subject in load(HERE / "open.toml", Path(tempfile.gettempdir(), "casewright-judge", "sources")):
        for algorithm in ALGORITHMS if subject.name in args.only.split(",") else []:
            added = overhead(os.path.abspath(args.binary), subject, algorithm, args.seconds)
            print(f"{subject.name}, {algorithm}: {added:.1f}%", flush=True)


if __name__ == "__main__":
    main()
