#!/usr/bin/env python3
"""Generate suites with the oldest and the newest clang, and run each suite under the newest gcc.

The subjects are the examples and five benchmark units. The oldest clang is the system's `clang-14`. The newest
clang and gcc come from conda-forge, so `micromamba` has to be installed.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from judge import Rejected, Subject, build_and_run, load, run

CHECKOUT = Path(__file__).resolve().parent.parent
UNITS = ["lv_math", "mbedtls_base64", "picohttpparser", "cjson", "freertos_queue"]
CLANG_PACKAGES = ["clang", "libclang13", "compiler-rt"]
GCC_PACKAGES = ["gcc"]


@dataclass
class Result:
    """What one suite reached, by its own report."""

    goals: int
    reached: int
    tests: int


def install(prefix: Path, packages: list[str]) -> Path:
    """Makes an environment with the newest of the packages, and returns its folder of programs."""
    if not prefix.is_dir():
        command = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(prefix), "--channel", "conda-forge"]
        subprocess.run([*command, *packages], check=True, stdout=subprocess.DEVNULL)
    return prefix / "bin"


def examples() -> list[Subject]:
    """Each example's source, with the headers of its folder or project."""
    folder = CHECKOUT / "examples"
    sources = [path for path in sorted(folder.rglob("*.c")) if path.parent.name != "test"]
    flags = [f"-I{folder / 'meter' / 'include'}"]
    return [Subject(path.stem, folder, str(path.relative_to(folder)), flags, []) for path in sources]


def version(compiler: str) -> str:
    return run("version", [compiler, "-dumpversion"], CHECKOUT).strip()


def generate_and_run(binary: str, subject: Subject, clang: str, gcc: str, runs: int) -> Result:
    """The newest gcc is also the `cc` that `gen` verifies with, as on a machine where it is the default."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        (scratch / "bin").mkdir()
        for name in ("cc", "gcc"):
            (scratch / "bin" / name).symlink_to(gcc)
        links = [word for file in subject.link for word in ("--link", file)]
        command = [binary, "gen", subject.file, *links, "--runs", str(runs), "-j", "2", "-o", str(scratch / "out")]
        path = f"{scratch / 'bin'}{os.pathsep}{os.environ['PATH']}"
        run("gen", [*command, "--", *subject.flags], subject.root, timeout=900, CASEWRIGHT_CLANG=clang, PATH=path)
        suite = scratch / "out" / f"test_{Path(subject.file).stem}.c"
        build_and_run([gcc, "-O2"], subject, suite, scratch)
        build_and_run([clang, "-O1", "-fsanitize=address,undefined", "-fno-sanitize=function",
                       "-fno-sanitize-recover=all"], subject, suite, scratch)
        unit = json.loads((scratch / "out" / "report.json").read_text(encoding="utf-8"))["units"][0]
    reached = sum(goal["test"] is not None for goal in unit["goals"])
    return Result(len(unit["goals"]), reached, len(unit["tests"]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the casewright executable")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "casewright-judge"),
                        help="keeps the sources and the compilers; delete it to get newer ones")
    parser.add_argument("--oldest", default="clang-14", help="the oldest clang")
    parser.add_argument("--runs", type=int, default=50_000, help="runs of each search")
    parser.add_argument("--only", type=lambda names: names.split(","), help="subjects, by name")
    args = parser.parse_args()

    binary = os.path.abspath(shutil.which(args.binary) or args.binary)
    work = args.work.resolve()
    clangs = [shutil.which(args.oldest) or args.oldest, str(install(work / "clang", CLANG_PACKAGES) / "clang")]
    gcc = str(install(work / "gcc", GCC_PACKAGES) / "gcc")
    units = [unit for unit in load(CHECKOUT / "bench" / "open.toml", work / "sources") if unit.name in UNITS]
    subjects = [subject for subject in examples() + units if not args.only or subject.name in args.only]

    print(f"Every suite is run under gcc {version(gcc)}.")
    print(f"{'subject':20}", *(f"{'clang ' + version(clang):32}" for clang in clangs))
    failures = 0
    for subject in subjects:
        cells = []
        for clang in clangs:
            try:
                result = generate_and_run(binary, subject, clang, gcc, args.runs)
                cells.append(f"{result.reached} of {result.goals} goals, {result.tests} tests")
            except Rejected as problem:
                failures += 1
                cells.append(f"FAILED: {problem}")
        print(f"{subject.name:20}", *(f"{cell:32}" for cell in cells), flush=True)
    print(f"{failures} of {len(subjects) * len(clangs)} failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
