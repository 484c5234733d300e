#!/usr/bin/env python3
"""The processor time that `gen` takes besides its search, alone and in a project that it has read before.

Each run gets a copy of examples/charger.c that the cache has not seen, and an empty folder for its results.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "charger.c"
PROJECT_FILES = 200


def processor_seconds(command: list[str], folder: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = {**os.environ, "XDG_CACHE_HOME": str(folder / "cache")}
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def write_project(folder: Path) -> None:
    (folder / "include").mkdir()
    (folder / "include" / "shared.h").write_text("#include <stdint.h>\n#include <string.h>\n", encoding="ascii")
    names = ["charger.c"]
    for number in range(1, PROJECT_FILES):
        names.append(f"part{number}.c")
        text = f'#include "shared.h"\nint32_t part{number}(int32_t n) {{ return n > {number} ? n : 0; }}\n'
        (folder / names[-1]).write_text(text, encoding="ascii")
    database = [{"directory": str(folder), "file": name, "command": f"cc -Iinclude -c {name}"} for name in names]
    (folder / "compile_commands.json").write_text(json.dumps(database), encoding="ascii")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the casewright executable")
    parser.add_argument("--repetitions", type=int, default=15)
    args = parser.parse_args()
    gen = [os.path.abspath(args.binary), "gen", "charger.c", "--runs", "2000", "-j", "1"]
    clang = os.environ.get("CASEWRIGHT_CLANG", "clang")
    times: dict[str, list[float]] = {"alone": [], "project": [], "build": []}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_project(folder)
        for number in range(args.repetitions + 1):
            source = f"{EXAMPLE.read_text(encoding='utf-8')}extern int version{number};\n"
            (folder / "charger.c").write_text(source, encoding="utf-8")
            commands = {
                "alone": [*gen, "-o", f"alone{number}"],
                "project": [*gen, "-p", ".", "-o", f"project{number}"],
                "build": [clang, "-O1", "-fsanitize=address,undefined", f"alone{number}/test_charger.c", "-lm"],
            }
            for what, command in commands.items():
                times[what].append(processor_seconds(command, folder))
    # The first round fills the cache.
    alone, project, build = (statistics.median(seconds[1:]) for seconds in times.values())
    print(f"a build of the suite: {build:.2f} s")
    print(f"gen alone: {alone:.2f} s, or {alone / build:.1f} builds; {times['alone'][0]:.2f} s with an empty cache")
    print(f"gen in the project: {project:.2f} s, or {project / alone:.2f} times that; {times['project'][0]:.2f} s at first")


if __name__ == "__main__":
    main()
