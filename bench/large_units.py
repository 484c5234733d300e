#!/usr/bin/env python3
"""Processor time and memory of `casewright gen` on made-up units of growing size, with runs in step with the size."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

# One module of firmware: a state, a table, a stubbed input, a static helper, and a call into an earlier module.
MODULE = """\
struct channel{n} {{ int level; unsigned flags; }};
static const int steps{n}[4] = {{1, 2, 5, {n}}};
static int faults{n};
int read_sensor{n}(void);

static int clamp{n}(int value)
{{
    if (value < 0)
        return 0;
    return value > 1000 + {n} ? 1000 : value;
}}

int scale{n}(short value, unsigned char mode)
{{
    if (mode == 3 && value > {n})
        return {earlier};
    return clamp{n}(value) * steps{n}[mode & 3];
}}

int update{n}(struct channel{n} *channel, const char *command)
{{
    if (command[0] == 'r' || channel->flags & 4)
        channel->level = clamp{n}(read_sensor{n}());
    else if (++faults{n} > 2)
        return -1;
    for (int i = 0; i < 4 && channel->level > steps{n}[i]; i++)
        channel->level -= steps{n}[i];
    return channel->level;
}}

"""
RUNS_PER_LINE = 10


def unit(lines: int) -> str:
    modules = range(lines // MODULE.count("\n"))
    return "".join(MODULE.format(n=n, earlier=f"scale{n // 2}(value, 1)" if n else "7") for n in modules)


def measure(binary: str, source: Path, arguments: list[str]) -> str:
    """The time is that of all processes, and the memory that of the largest."""
    with tempfile.TemporaryDirectory() as folder:
        child = subprocess.Popen([binary, "gen", str(source), "-q", "-j", "1", "-o", folder, *arguments],
                                 stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            raise SystemExit(f"gen failed on {source}")
        report = json.loads(Path(folder, "report.json").read_text(encoding="utf-8"))["units"][0]
    covered = sum(goal.get("test") is not None for goal in report["goals"])
    return (f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:.0f} MB, "
            f"{covered} of {len(report['goals'])} goals, {len(report['mutants'])} mutants")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the casewright executable")
    parser.add_argument("--lines", type=int, nargs="*", default=[3000, 30000])
    parser.add_argument("--sqlite", type=Path, help="sqlite3.c, as in the crate libsqlite3-sys")
    parser.add_argument("--function", default="sqlite3_incomplete", help="the function of SQLite to test")
    options = parser.parse_args()
    for lines in options.lines:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "unit.c")
            source.write_text(unit(lines), encoding="utf-8")
            print(f"{lines} lines: {measure(options.binary, source, ['--runs', str(lines * RUNS_PER_LINE)])}", flush=True)
    if options.sqlite:
        arguments = ["--function", options.function, "--runs", "100000"]
        print(f"{options.function}: {measure(options.binary, options.sqlite, arguments)}")


if __name__ == "__main__":
    main()
