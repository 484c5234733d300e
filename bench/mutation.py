#!/usr/bin/env python3
"""Judge each benchmark unit's suite as judge.py does, then confirm and time a sample of its mutants the slow way."""

import argparse
import os
import random
import shutil
import statistics
import tempfile
from pathlib import Path

from judge import Subject, judge, load
from slow_way import Json, agreement, generated_suite, read_unit, score

HERE = Path(__file__).resolve().parent
SAMPLE = 10


def confirm(subject: Subject, out: Path, unit: Json) -> tuple[int, int, float]:
    """How many verdicts of the sample agree, its size, and the median seconds for one mutant."""
    draw = random.Random(1)
    groups = [[m for m in unit["mutants"] if m["status"] in statuses]
              for statuses in (["killed"], ["survived", "not_reached", "equivalent"])]
    sample = [mutant for group in groups for mutant in draw.sample(group, min(SAMPLE, len(group)))]
    with tempfile.TemporaryDirectory() as folder:
        # The suite includes its unit by a relative path.
        root = shutil.copytree(subject.root, Path(folder, "sources", subject.root.name))
        copy = shutil.copytree(out, Path(folder, "suites", out.name))
        suite = generated_suite(root, str(copy / Path(unit["test_file"]).name), subject.flags, subject.link)
        agreed, seconds = agreement(suite, root, subject.file, sample)
    return agreed, len(sample), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the casewright executable")
    parser.add_argument("--budget", type=int, default=60, help="seconds for each subject")
    parser.add_argument("--only", type=lambda names: names.split(","), help="subjects, by name")
    args = parser.parse_args()

    work, jobs = Path(tempfile.gettempdir(), "casewright-judge"), len(os.sched_getaffinity(0))
    rows, fast, slow = [], 0.0, 0.0
    print("subject, branch, MC/DC, tests, outcomes covered, killed, mutants, agreed, sampled, times faster")
    for subject in load(HERE / "open.toml", work / "sources"):
        if args.only and subject.name not in args.only:
            continue
        out = work / "suites" / subject.name
        coverage = judge(os.path.abspath(args.binary), subject, out, args.budget, [])
        if coverage.problem:
            raise SystemExit(f"{subject.name} is rejected: {coverage.problem}")
        unit = read_unit(out)
        (killed, counted), (agreed, sampled, seconds) = score(unit), confirm(subject, out, unit)
        # The slow way is taken to use every core perfectly.
        compiling = seconds * len(unit["mutants"]) / jobs
        fast, slow = fast + unit["judging_seconds"], slow + compiling
        outcomes = round(coverage.branch * subject.branches / 100)
        rows.append((coverage.branch, coverage.mcdc or 0.0, 100 * killed / counted, coverage.tests, outcomes))
        print(f"{subject.name}, {coverage.branch:.1f}, {coverage.mcdc:.1f}, {coverage.tests}, {outcomes}, {killed}, "
              f"{counted}, {agreed}, {sampled}, {compiling / unit['judging_seconds']:.0f}", flush=True)
    branch, mcdc, mutation, tests, covered = (statistics.mean(column) for column in zip(*rows, strict=True))
    print(f"mean branch {branch:.1f}%, MC/DC {mcdc:.1f}%, mutation score {mutation:.1f}%; "
          f"{covered / tests:.1f} outcomes for each test; judged in {fast:.1f} s, the slow way {slow:.0f} s")


if __name__ == "__main__":
    main()
