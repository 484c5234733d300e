#!/usr/bin/env python3
"""Compare the runs of `casewright gen -j 1` and of libFuzzer with ASan, in a second of processor time on one core.

The units are those that have a libFuzzer harness in fuzz/. Of casewright's time only the search counts, with that of
its workers. Its runs include those on mutants.
"""

import argparse
import json
import os
import re
import resource
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from judge import Subject, load

HERE = Path(__file__).resolve().parent
CRITERIA = ["branch,mcdc,mutation", "branch,mcdc"]
SAMPLE_SECONDS = 0.02


@dataclass
class Sample:
    """What casewright and its children had used at one moment."""

    clock: float
    processor_seconds: float
    has_worker: bool


def build_fuzzer(subject: Subject, program: Path) -> None:
    harness = HERE / "fuzz" / f"{subject.name}.c"
    subprocess.run(["clang-19", "-O1", "-w", "-fsanitize=fuzzer,address", *subject.flags, f"-I{Path(subject.file).parent}",
                    str(harness), subject.file, *subject.link, "-lm", "-o", str(program)], cwd=subject.root, check=True)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def libfuzzer_speed(program: Path, seconds: int, seed: int) -> float:
    command = [str(program), f"-max_total_time={seconds}", f"-seed={seed}", "-print_final_stats=1"]
    before = children_seconds()
    log = subprocess.run(command, capture_output=True, text=True, errors="replace", check=True, cwd=program.parent).stderr
    return int(re.findall(r"number_of_executed_units: *(\d+)", log)[0]) / (children_seconds() - before)


def take_sample(process: int) -> Sample:
    """Adds up a process, the children that it has waited for, and those that still run."""
    sample = Sample(time.monotonic(), 0.0, False)
    pending = [Path("/proc", str(process))]
    while pending:
        folder = pending.pop()
        try:
            times = (folder / "stat").read_bytes().rpartition(b")")[2].split()[11:15]
            sample.processor_seconds += sum(map(int, times)) / os.sysconf("SC_CLK_TCK")
            sample.has_worker |= (folder / "cmdline").read_bytes().endswith(b".worker\0")
            for children in folder.glob("task/*/children"):
                pending += [Path("/proc", child) for child in children.read_text(encoding="ascii").split()]
        except (FileNotFoundError, ProcessLookupError):
            continue  # It has just ended.
    return sample


def processor_share(samples: list[Sample], search_seconds: float) -> float:
    """The share of the core that casewright had during its search, which starts with the first worker."""
    first = next(sample for sample in samples if sample.has_worker)
    last = [sample for sample in samples if sample.clock <= first.clock + search_seconds][-1]
    if last.processor_seconds <= first.processor_seconds:
        raise SystemExit(f"the search ended after {search_seconds:.2f} s, which is too soon to measure it")
    return (last.processor_seconds - first.processor_seconds) / (last.clock - first.clock)


def casewright_speed(binary: str, subject: Subject, options: list[str], out: Path) -> float:
    links = [word for file in subject.link for word in ("--link", file)]
    command = [binary, "gen", subject.file, *links, "--fresh", "-q", "-j", "1", *options, "-o", str(out), "--", *subject.flags]
    samples = []
    with subprocess.Popen(command, cwd=subject.root, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            samples.append(take_sample(process.pid))
            time.sleep(SAMPLE_SECONDS)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    unit = json.loads((out / "report.json").read_text(encoding="utf-8"))["units"][0]
    processor_seconds = unit["search_seconds"] * processor_share(samples, unit["search_seconds"])
    return float((unit["runs"] + unit["mutant_runs"]) / processor_seconds)


def compare(binary: str, subject: Subject, seconds: int, repeats: int) -> dict[str, float]:
    """The median ratio of casewright's speed to libFuzzer's, for each list of criteria."""
    ratios: dict[str, list[float]] = {criteria: [] for criteria in CRITERIA}
    with tempfile.TemporaryDirectory() as folder:
        fuzzer = Path(folder, "fuzzer")
        build_fuzzer(subject, fuzzer)
        for seed in range(1, repeats + 1):
            theirs = libfuzzer_speed(fuzzer, seconds, seed)
            for criteria, own in ratios.items():
                options = ["--budget", f"{seconds}s", "--seed", str(seed), "--criteria", criteria]
                ours = casewright_speed(binary, subject, options, Path(folder, "out"))
                own.append(ours / theirs)
                print(f"{subject.name}, seed {seed}: libFuzzer {theirs:,.0f}, {criteria} {ours:,.0f} runs a second", flush=True)
    return {criteria: statistics.median(own) for criteria, own in ratios.items()}


def main() -> None:
    harnessed = sorted(harness.stem for harness in (HERE / "fuzz").glob("*.c"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the casewright executable")
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", type=lambda names: names.split(","), default=["lv_math"],
                        help=f"units, by name: any of {','.join(harnessed)} (default: lv_math)")
    args = parser.parse_args()
    if unknown := [name for name in args.only if name not in harnessed]:
        parser.error(f"fuzz/ has no harness for {', '.join(unknown)}")
    binary = os.path.abspath(args.binary)

    sources = Path(tempfile.gettempdir(), "casewright-judge", "sources")
    subjects = [subject for subject in load(HERE / "open.toml", sources) if subject.name in args.only]
    # casewright and its worker are two processes, and must not get two cores.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    medians = {subject.name: compare(binary, subject, args.seconds, args.repeats) for subject in subjects}
    for name, ratios in medians.items():
        for criteria, ratio in ratios.items():
            print(f"{name}, {criteria}: median ratio {ratio:.2f}")


if __name__ == "__main__":
    main()
