#!/usr/bin/env python3
"""Run `worst` and `falsify` on the examples with many seeds, beside random search with as many runs."""

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from slow_way import Json, read_unit

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
SIZE = 64
SUBJECTS = {
    "insertion_sort": "worst insertion_sort.c --function insertion_sort",
    "quicksort": "worst quicksort.c --function quicksort",
    "hash_table": "worst hash_table.c --function count_distinct",
    "boiler": "falsify boiler.c --link boiler_plant.c --function boiler_step --init boiler_init --plant plant_step "
              "--steps 1000 --property 'level < 350 implies eventually[0,20] level > 400'",
    "cruise": "falsify cruise.c --function cruise_step --init cruise_init --plant car_step --steps 1000 "
              "--property 'c->speed < SET_SPEED + 8'",
}
# McIlroy's adversary (1999) fixes an item's value only when a comparison forces it to.
ADVERSARY = f"""
#include <stdio.h>
static int value[{SIZE}], solid, candidate;
static int is_less(int a, int b)
{{
    if (value[a] == {SIZE} && value[b] == {SIZE})
        value[a == candidate ? a : b] = solid++;
    candidate = value[a] == {SIZE} ? a : value[b] == {SIZE} ? b : candidate;
    return value[a] < value[b];
}}
SORT
int main(void)
{{
    int items[{SIZE}];
    for (int i = 0; i < {SIZE}; i++)
        items[i] = i, value[i] = {SIZE};
    quicksort(items, {SIZE});
    for (int i = 0; i < {SIZE}; i++)
        printf("%d,", value[i]);
}}
"""


def run(binary: str, command: str, folder: Path | None = None) -> Json:
    words = shlex.split(command)
    with tempfile.TemporaryDirectory() as out:
        done = subprocess.run([binary, words[0], "-o", out, *words[1:]], cwd=folder or EXAMPLES / words[0],
                              capture_output=True, text=True, check=False)
        if done.returncode > 1:
            raise SystemExit(f"{command}: {done.stderr}")
        return read_unit(Path(out))


def worst_input(unit: Json) -> Json:
    found: Json = unit["worst"]["sizes"][0]["inputs"][0]
    return found


def numbers(unit: Json) -> list[int]:
    """The array of the input, as C reads it."""
    declaration = worst_input(unit)["code"].split(";")[0]
    name = re.findall(r"(\w+)\[", declaration)[0]
    return [int(n) for n in output_of(
        f"#include <stdint.h>\n#include <stdio.h>\nint main(void) {{ {declaration}; "
        f'for (size_t i = 0; i < sizeof {name} / sizeof *{name}; i++) printf("%ld ", (long){name}[i]); }}').split()]


def output_of(source: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["cc", "-x", "c", "-", "-o", "program"], input=source, text=True, cwd=folder, check=True)
        return subprocess.run([Path(folder, "program")], capture_output=True, text=True, check=True).stdout


def adversarys_steps(binary: str) -> int:
    sort = (EXAMPLES / "worst" / "quicksort.c").read_text(encoding="utf-8")
    killer = output_of(ADVERSARY.replace("SORT", re.sub(r"static int is_less.*", "", sort)))
    with tempfile.TemporaryDirectory() as folder:
        fixed = f"void sort_killer(void) {{ int items[] = {{{killer}}}; quicksort(items, {SIZE}); }}"
        Path(folder, "killer.c").write_text(sort + fixed, encoding="utf-8")
        unit = run(binary, "worst killer.c --function sort_killer --runs 100", Path(folder))
    # One step is the call itself.
    return int(worst_input(unit)["costs"]["steps"]) - 1


def inversions(items: list[int]) -> int:
    return sum(a > b for at, a in enumerate(items) for b in items[at:])


def colliding(keys: list[int]) -> int:
    slots = [((key ^ key >> 15) * 2654435761) % 2**32 >> 25 for key in set(keys)]
    return max(map(slots.count, slots))


def judge_of(name: str, binary: str) -> tuple[Callable[[Json], float], float]:
    """What is measured in a result, and the figure that counts as success."""
    if name == "quicksort":
        known = adversarys_steps(binary)
        return lambda unit: round(100 * int(worst_input(unit)["costs"]["steps"]) / known, 1), 90
    judges: dict[str, tuple[Callable[[Json], float], float]] = {
        "insertion_sort": (lambda unit: inversions(numbers(unit)), SIZE * (SIZE - 1) // 2),
        "hash_table": (lambda unit: colliding(numbers(unit)), SIZE),
    }
    return judges.get(name, (lambda unit: (unit["falsification"]["violation"] or {"steps": 0})["steps"], 1))


def compare(name: str, binary: str, args: argparse.Namespace) -> None:
    (measure, bar), command = judge_of(name, binary), f"{SUBJECTS[name]} -j {args.jobs}"

    def report(label: str, options: Callable[[int], str]) -> list[Json]:
        with ThreadPoolExecutor(max(1, len(os.sched_getaffinity(0)) // args.jobs)) as pool:
            units = list(pool.map(lambda n: run(binary, f"{command} --seed {n + 1} {options(n)}"), range(args.seeds)))
        figures, runs = sorted(map(measure, units)), statistics.median(unit["runs"] for unit in units)
        print(f"{name}, {label}: {sum(figure >= bar for figure in figures)} of {args.seeds} reach {bar}; "
              f"median {runs:.0f} runs; {json.dumps(figures)}", flush=True)
        return units

    guided = report("guided", lambda _: f"--budget {args.budget}")
    if args.guided_only:
        return
    report("random", lambda n: f"--algorithm random --runs {guided[n]['runs']}")
    if command.startswith("falsify"):
        report("random for the whole budget", lambda _: f"--algorithm random --budget {args.budget}")
        report("mended", lambda _: f"--budget {args.budget} -- -DMENDED")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the casewright executable")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--budget", type=int, default=10, help="seconds for each run")
    parser.add_argument("--jobs", type=int, default=1, help="cores for each run")
    parser.add_argument("--only", type=lambda names: names.split(","), default=list(SUBJECTS), help="subjects")
    parser.add_argument("--guided-only", action="store_true")
    args = parser.parse_args()
    for name in args.only:
        compare(name, os.path.abspath(args.binary), args)


if __name__ == "__main__":
    main()
