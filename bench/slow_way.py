"""Judges a mutant with no help from casewright: patch the source, build, run."""

import contextlib
import json
import os
import shlex
import signal
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TEST_SECONDS = 10
Json = dict[str, Any]


@dataclass
class Suite:
    """Shell commands for a project's root. `build` follows a change of the unit."""

    build: str
    test: str


def succeeds(command: str, root: Path, seconds: float = 900) -> bool:
    with subprocess.Popen(command, shell=True, cwd=root, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL, start_new_session=True) as child:
        try:
            return child.wait(seconds) == 0
        except subprocess.TimeoutExpired:
            return False
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)


def require(command: str, root: Path) -> None:
    if not succeeds(command, root):
        raise SystemExit(f"failed in {root}: {command}")


def generated_suite(root: Path, test_file: str, flags: list[str], link: list[str]) -> Suite:
    """Compiles the linked files once, so that only the suite and its unit are compiled for each mutant."""
    compiler = shlex.join(["gcc", "-w", *flags])
    for number, file in enumerate(link):
        require(f"{compiler} -c {file} -o linked{number}.o", root)
    objects = " ".join(f"linked{number}.o" for number in range(len(link)))
    return Suite(f"{compiler} {test_file} {objects} -lm -o generated", "./generated")


def kills(suite: Suite, root: Path, unit: str, mutated: bytes) -> bool:
    original = (root / unit).read_bytes()
    try:
        (root / unit).write_bytes(mutated)
        require(suite.build, root)
        return not succeeds(f"ulimit -v 2000000; {suite.test}", root, TEST_SECONDS)
    finally:
        (root / unit).write_bytes(original)


def patched(source: bytes, mutant: Json) -> bytes:
    start, end = mutant["bytes"]
    return source[:start] + str(mutant["replacement"]).encode() + source[end:]


def agreement(suite: Suite, root: Path, unit: str, sample: list[Json]) -> tuple[int, float]:
    """How many of the sample's verdicts hold, and the median seconds for one mutant."""
    source, agreed, seconds = (root / unit).read_bytes(), 0, []
    for mutant in sample:
        start = time.monotonic()
        is_killed = kills(suite, root, unit, patched(source, mutant))
        seconds.append(time.monotonic() - start)
        if is_killed == (mutant["status"] == "killed"):
            agreed += 1
        else:
            print(f"  disagrees: line {mutant['line']}, {mutant['name']}, {mutant['status']}")
    return agreed, statistics.median(seconds)


def read_unit(folder: Path) -> Json:
    unit: Json = json.loads((folder / "report.json").read_text(encoding="utf-8"))["units"][0]
    return unit


def score(unit: Json) -> tuple[int, int]:
    """The mutants that are killed, and those that are not proved equivalent."""
    statuses = [mutant["status"] for mutant in unit["mutants"]]
    return statuses.count("killed"), len(statuses) - statuses.count("equivalent")
