#!/usr/bin/env python3
"""Compare every algorithm of `gen` on the units of a manifest, with `casewright study`.

The plan is written into the folder of results, so a second call resumes. Options after `--` go to `study`.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from judge import Subject, load

HERE = Path(__file__).resolve().parent
ALGORITHMS = ["guided", "random", "art", "eart", "boundary", "hill-climbing", "avm", "annealing", "tabu", "genetic",
              "swarm", "ant-colony", "genetic-swarm", "memetic", "whole-suite", "mosa", "dynamosa", "mio"]


def table(kind: str, **keys: str | list[str]) -> str:
    return f"\n[[{kind}]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


def plan(subjects: list[Subject], configurations: str, budget: str, repetitions: int, seed: int) -> str:
    head = f'version = 1\ntitle = "The algorithms on real units"\nrepetitions = {repetitions}\nseed = {seed}\n{budget}\n'
    units = (table("subject", name=s.name, folder=str(s.root), file=s.file, link=s.link, flags=s.flags)
             for s in subjects)
    return head + "".join(units) + configurations


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the casewright executable")
    parser.add_argument("results", type=Path, help="the folder of results")
    parser.add_argument("--seconds", type=float, default=1.0, help="for each trial")
    parser.add_argument("--runs", type=int, help="for each trial, instead of seconds")
    parser.add_argument("--repetitions", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", help="names of units, separated by commas")
    parser.add_argument("--configurations", type=Path, help="a file of [[configuration]] tables to compare instead")
    parser.add_argument("options", nargs="*")
    args = parser.parse_intermixed_args()

    subjects = load(HERE / "open.toml", Path(tempfile.gettempdir(), "casewright-judge", "sources"))
    subjects = [s for s in subjects if not args.only or s.name in args.only.split(",")]
    configurations = (args.configurations.read_text(encoding="utf-8") if args.configurations
                      else "".join(table("configuration", algorithm=name) for name in ALGORITHMS))
    budget = f"runs = {args.runs}" if args.runs else f"seconds = {args.seconds}"
    args.results.mkdir(parents=True, exist_ok=True)
    path = args.results / "plan.toml"
    path.write_text(plan(subjects, configurations, budget, args.repetitions, args.seed), encoding="utf-8")
    command = [os.path.abspath(args.binary), "study", str(path), "-o", str(args.results), *args.options]
    raise SystemExit(subprocess.run(command, check=False).returncode)


if __name__ == "__main__":
    main()
