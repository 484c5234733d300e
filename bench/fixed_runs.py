#!/usr/bin/env python3
"""Measure coverage and mutation score at a fixed number of runs, to compare two builds on any machine.

Coverage is llvm-cov's, as in judge.py. The mutation score is the one in each unit's report.
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from judge import Rejected, Subject, load, measure, run


def generate(binary: str, subject: Subject, out: Path, options: list[str]) -> Path:
    links = [word for file in subject.link for word in ("--link", file)]
    shutil.rmtree(out, ignore_errors=True)
    command = [binary, "gen", subject.file, *links, *options, "-o", str(out), "--", *subject.flags]
    run("gen", command, subject.root, timeout=1800)
    return out / f"test_{Path(subject.file).stem}.c"


def mutation_score(out: Path) -> float:
    mutants = json.loads((out / "report.json").read_text(encoding="utf-8"))["units"][0]["mutants"]
    counted = [mutant["status"] for mutant in mutants if mutant["status"] != "equivalent"]
    return 100 * counted.count("killed") / len(counted)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the casewright executable")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "casewright-judge"),
                        help="keeps the sources, and each suite under suites/NAME")
    parser.add_argument("--runs", default="100000", help="runs of each search")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--only", type=lambda names: names.split(","), help="subjects, by name")
    args = parser.parse_args()

    binary = os.path.abspath(shutil.which(args.binary) or args.binary)
    work = args.work.resolve()
    subjects = load(Path(__file__).with_name("open.toml"), work / "sources")
    rows = []
    print(f"{'subject':20} {'branch':>7} {'mutants':>8} {'tests':>6}")
    for subject in (subject for subject in subjects if not args.only or subject.name in args.only):
        out = work / "suites" / subject.name
        try:
            suite = generate(binary, subject, out, ["--runs", args.runs, "--seed", args.seed, "-j", "1"])
            score = measure(subject, suite)
        except Rejected as problem:
            print(f"{subject.name:20} {problem}")
            return 1
        rows.append((score.branch, mutation_score(out)))
        print(f"{subject.name:20} {score.branch:7.1f} {rows[-1][1]:8.1f} {score.tests:6}", flush=True)
    branch, mutants = (statistics.mean(column) for column in zip(*rows))
    print(f"mean branch {branch:.2f}%, mean mutation score {mutants:.2f}%")
    return 0


if __name__ == "__main__":
    sys.exit(main())
