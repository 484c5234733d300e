#!/usr/bin/env python3
"""Compare generated suites with their maintainers' on casewright's mutants and on universalmutator's.

It also times `casewright mutate -j 1` against building each mutant.
"""

import argparse
import os
import random
import shlex
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from judge import Subject, load
from slow_way import Suite, agreement, generated_suite, kills, read_unit, require, score, succeeds

HERE = Path(__file__).resolve().parent
TIMED = 10
CJSON_TESTS = "$(grep -l UNITY_BEGIN *.c | grep -v -e utils -e json_patch | sed 's/.c$//')"


@dataclass
class Case:
    subject: Subject
    prepare: str
    theirs: Suite


def cases(cjson: Path) -> list[Case]:
    known = {s.name: s for s in load(HERE / "open.toml", Path(tempfile.gettempdir(), "casewright-judge", "sources"))}
    return [
        Case(known["erfa_dtf2d"], "cd ext/erfa/src && gcc -w -I. -c $(ls *.c | grep -v -e _extra -e version)",
             Suite("cd ext/erfa/src && gcc -c dtf2d.c && gcc *.o -lm -o theirs", "ext/erfa/src/theirs")),
        Case(known["mbedtls_base64"], "chmod -R +x vendor/tests/scripts",
             Suite("cd vendor && make -C library CFLAGS=-O0 && make -C tests CFLAGS=-O0 test_suite_base64",
                   "cd vendor/tests && ./test_suite_base64")),
        Case(Subject("cjson", cjson.resolve(), "cJSON.c", [], []), "cd tests && gcc -w -c unity/src/unity.c",
             Suite(f"cd tests && for t in {CJSON_TESTS}; do gcc -w $t.c unity.o -lm -o $t.out || exit 1; done",
                   "cd tests && for t in *.out; do ./$t || exit 1; done")),
    ]


def outside_mutants(mutator: str, root: Path, subject: Subject, build: str, count: int) -> list[bytes]:
    """A sample of those that build, to other code than the original and than each other."""
    (root / "outside").mkdir()
    require(f"{mutator} {subject.file} --noCheck --mutantDir outside", root)
    files = sorted((root / "outside").iterdir())
    random.Random(1).shuffle(files)
    unit, sample = root / subject.file, list[bytes]()
    original, seen = unit.read_bytes(), set[bytes]()
    compiler = shlex.join(["gcc", "-w", *subject.flags, "-S", subject.file, "-o", "outside.s"])
    for text in [original, *(file.read_bytes() for file in files)]:
        unit.write_bytes(text)
        if succeeds(compiler, root) and (code := (root / "outside.s").read_bytes()) not in seen \
                and succeeds(build, root):
            seen.add(code)
            sample.append(text)
        if len(sample) > count:
            break
    unit.write_bytes(original)
    shutil.rmtree(root / "outside")
    return sample[1:]


def compare(case: Case, root: Path, args: argparse.Namespace) -> None:
    subject, binary = case.subject, os.path.abspath(args.binary)
    flags, links = ["--", *subject.flags], [word for file in subject.link for word in ("--link", file)]
    require(f"{case.prepare} && cd {root} && {case.theirs.build}", root)
    require(shlex.join([binary, "gen", subject.file, *links, "--budget", str(args.budget), "-o", "out", *flags]), root)
    ours = generated_suite(root, read_unit(root / "out")["test_file"], subject.flags, subject.link)
    outside = outside_mutants(args.mutator, root, subject, ours.build, args.sample)
    for name, suite in ("maintainers", case.theirs), ("generated", ours):
        commands = ["--build", suite.build, "--test", suite.test]
        require(shlex.join([binary, "mutate", subject.file, *commands, "-j", "1", "-o", "scored", *flags]), root)
        unit = read_unit(root / "scored")
        killed, counted = score(unit)
        agreed, seconds = agreement(suite, root, subject.file, random.Random(1).sample(unit["mutants"], TIMED))
        slow = seconds * len(unit["mutants"])
        outside_kills = sum(kills(suite, root, subject.file, text) for text in outside)
        print(f"{subject.name}, {name}: {killed} of {counted} own mutants, {outside_kills} of {len(outside)} outside; "
              f"mutate {unit['total_seconds']:.1f} s, the slow way {slow:.0f} s, {agreed} of {TIMED} agree", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the casewright executable")
    parser.add_argument("cjson", type=Path, help="the folder that `apt-get source cjson` unpacks")
    parser.add_argument("--mutator", default="mutate", help="universalmutator's command")
    parser.add_argument("--budget", type=int, default=30, help="seconds for each search")
    parser.add_argument("--sample", type=int, default=60, help="outside mutants for each unit")
    parser.add_argument("--only", type=lambda names: names.split(","), help="subjects, by name")
    args = parser.parse_args()
    for case in cases(args.cjson):
        if not args.only or case.subject.name in args.only:
            with tempfile.TemporaryDirectory() as folder:
                compare(case, shutil.copytree(case.subject.root, Path(folder, "project")), args)


if __name__ == "__main__":
    main()
