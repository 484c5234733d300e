#!/usr/bin/env python3
"""Compare the runs a second of `casewright gen -j 1` and of libFuzzer with ASan, on lv_math and on one core."""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

from judge import Subject, load

HERE = Path(__file__).resolve().parent


def libfuzzer_speed(program: Path, seconds: int, seed: int) -> float:
    command = [str(program), f"-max_total_time={seconds}", f"-seed={seed}", "-print_final_stats=1"]
    log = subprocess.run(command, capture_output=True, text=True, check=True, cwd=program.parent).stderr
    return float(re.findall(r"average_exec_per_sec: *(\d+)", log)[0])


def casewright_speed(binary: str, subject: Subject, seconds: int, seed: int, criteria: str, out: Path) -> float:
    options = ["-j", "1", "--budget", f"{seconds}s", "--seed", str(seed), "--criteria", criteria, "-o", str(out)]
    subprocess.run([binary, "gen", subject.file, "--fresh", *options, "--", *subject.flags], cwd=subject.root, check=True,
                   capture_output=True)
    unit = json.loads((out / "report.json").read_text(encoding="utf-8"))["units"][0]
    return float((unit["runs"] + unit["mutant_runs"]) / unit["search_seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the casewright executable")
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    binary = os.path.abspath(args.binary)

    sources = Path(tempfile.gettempdir(), "casewright-judge", "sources")
    subject = next(s for s in load(HERE / "open.toml", sources) if s.name == "lv_math")
    # casewright and its worker are two processes, and must not get two cores.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        fuzzer = Path(folder, "fuzzer")
        subprocess.run(["clang-19", "-O1", "-fsanitize=fuzzer,address", *subject.flags,
                        f"-I{Path(subject.file).parent}", str(HERE / "fuzz" / "lv_math.c"), subject.file, "-lm",
                        "-o", str(fuzzer)], cwd=subject.root, check=True)
        ratios: dict[str, list[float]] = {"branch,mcdc,mutation": [], "branch,mcdc": []}
        for seed in range(1, args.repeats + 1):
            theirs = libfuzzer_speed(fuzzer, args.seconds, seed)
            for criteria, own in ratios.items():
                ours = casewright_speed(binary, subject, args.seconds, seed, criteria, Path(folder, "out"))
                own.append(ours / theirs)
                print(f"seed {seed}: libFuzzer {theirs:,.0f}, {criteria} {ours:,.0f} runs a second", flush=True)
    for criteria, own in ratios.items():
        print(f"{criteria}: median ratio {statistics.median(own):.2f}")


if __name__ == "__main__":
    main()
