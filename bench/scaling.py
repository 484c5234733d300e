#!/usr/bin/env python3
"""Time `casewright gen -p` on made-up projects of growing size, in which every file calls one shared file."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

SHARED = "int clamp(int n) { return n < 0 ? 0 : n; }\n"
UNIT = "int clamp(int n);\nint step{0}(int a, int b) {{ return clamp(a) > {0} && b == 7 ? 1 : 0; }}\n"


def measure(binary: str, files: int) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the largest process."""
    with tempfile.TemporaryDirectory() as folder:
        sources = {"shared.c": SHARED} | {f"unit{n}.c": UNIT.format(n) for n in range(1, files)}
        for name, text in sources.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        entries = [{"directory": folder, "file": name, "arguments": ["cc", "-c", name]} for name in sources]
        Path(folder, "compile_commands.json").write_text(json.dumps(entries), encoding="utf-8")
        start = time.monotonic()
        child = subprocess.Popen([binary, "gen", "-p", ".", "--runs", "10000"], cwd=folder,
                                 stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            raise SystemExit(f"gen failed on {files} files")
        return time.monotonic() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the casewright executable")
    binary = os.path.abspath(parser.parse_args().binary)
    for files in (10, 20, 40):
        seconds, megabytes = measure(binary, files)
        print(f"{files} files: {seconds:.1f} s, {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
