#!/usr/bin/env python3
"""Replay the commits of one C file with `gen --accept`, and measure the diffs and the reverted fixes that are caught.

The suite is first written at the commit before the range. A fix counts as caught if the suite that was accepted at
that commit builds against the commit before it, and fails there. The checkout is only read. The suites run without
confinement, so use code that you trust. Options after `--` go to `gen`.
"""

import argparse
import difflib
import io
import re
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

SUITE_SECONDS = 600


class Revert(Enum):
    """What a suite does on the code from before a fix."""

    CAUGHT = "caught"
    MISSED = "missed"
    UNBUILT = "does not build"


@dataclass(frozen=True)
class Rerun:
    """The result of accepting one commit."""

    diff_lines: int
    revert: Revert | None


@dataclass(frozen=True)
class Replay:
    """A scratch folder in which `project` holds one commit at a time, and `tests` holds the suite."""

    checkout: Path
    file: Path
    command: list[str]
    folder: Path

    def check_out(self, commit: str) -> None:
        project = self.folder / "project"
        shutil.rmtree(project, ignore_errors=True)
        with tarfile.open(fileobj=io.BytesIO(git(self.checkout, "archive", commit))) as archive:
            # Only plain files are needed, and a link could lead out of the folder.
            for member in archive:
                contents = archive.extractfile(member) if member.isfile() else None
                if contents and ".." not in Path(member.name).parts:
                    path = project / member.name.lstrip("/")
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(contents.read())

    def generate(self, commit: str) -> str | None:
        """Brings the suite up to a commit. Gives what `gen` says if it fails."""
        self.check_out(commit)
        done = subprocess.run(self.command, cwd=self.folder / "project", capture_output=True, text=True, check=False)
        return None if done.returncode == 0 else done.stderr.strip() or f"exit status {done.returncode}"

    def suite(self) -> str:
        return (self.folder / "tests" / f"test_{self.file.stem}.c").read_text(errors="replace")

    def try_revert(self, fix: str) -> Revert:
        """Builds the suite by the command in its first comment against the commit before a fix, and runs it."""
        self.check_out(f"{fix}^")
        project = self.folder / "project"
        told = re.search(r"^ \* Build: (.*) \*/$", self.suite(), re.MULTILINE)
        if not told:
            sys.exit("the suite has no build command")
        if subprocess.run(["sh", "-c", told[1]], cwd=project, capture_output=True, check=False).returncode != 0:
            return Revert.UNBUILT
        ran = subprocess.run(["./a.out"], cwd=project, capture_output=True, timeout=SUITE_SECONDS, check=False)
        return Revert.MISSED if ran.returncode == 0 else Revert.CAUGHT


def git(checkout: Path, *arguments: str) -> bytes:
    done = subprocess.run(["git", "-C", str(checkout), *arguments], capture_output=True, check=False)
    if done.returncode != 0:
        sys.exit(f"git {arguments[0]}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def changed_lines(before: str, after: str) -> int:
    """The lines that a diff adds or removes."""
    matcher = difflib.SequenceMatcher(None, before.splitlines(), after.splitlines(), autojunk=False)
    return len(before.splitlines()) + len(after.splitlines()) - 2 * sum(b.size for b in matcher.get_matching_blocks())


def summary(reruns: list[Rerun], failures: int) -> str:
    lines = [f"{len(reruns)} commits were replayed, and gen failed on {failures} more."]
    if reruns:
        sizes = [rerun.diff_lines for rerun in reruns]
        lines.append(f"The median diff of the suite is {statistics.median(sizes):g} lines, and the largest {max(sizes)}.")
    reverts = [rerun.revert for rerun in reruns]
    caught = reverts.count(Revert.CAUGHT)
    lines.append(f"The suites caught {caught} of {caught + reverts.count(Revert.MISSED)} reverted fixes, "
                 f"and did not build on {reverts.count(Revert.UNBUILT)} more.")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the casewright executable")
    parser.add_argument("checkout", type=Path, help="a git repository")
    parser.add_argument("file", type=Path, help="the C file, as seen from the top of the repository")
    parser.add_argument("range", help="the commits, such as v1.0..v2.0; those that change the file or its header count")
    parser.add_argument("--runs", type=int, default=100_000, help="for each commit")
    parser.add_argument("--fix", action="append", default=[], metavar="COMMIT",
                        help="a commit that fixes a bug; without any, --fix-pattern chooses them")
    parser.add_argument("--fix-pattern", default=r"\b(fix|bug)", help="a regular expression for the subjects of fixes")
    own = sys.argv[1:sys.argv.index("--")] if "--" in sys.argv else sys.argv[1:]
    options = parser.parse_args(own)
    passed_on = sys.argv[len(own) + 2:]

    log = git(options.checkout, "log", "--reverse", "--first-parent", "--format=%H %s", "--end-of-options",
              options.range, "--", str(options.file), f":(glob)**/{options.file.stem}.h").decode(errors="replace")
    commits = dict(line.partition(" ")[::2] for line in log.splitlines())
    if not commits:
        sys.exit(f"no commit of {options.range} changes {options.file}")
    fixes = {git(options.checkout, "rev-parse", "--verify", f"{fix}^{{commit}}").decode().strip() for fix in options.fix}
    if not fixes:
        fixes = {commit for commit, subject in commits.items() if re.search(options.fix_pattern, subject, re.IGNORECASE)}

    command = [str(options.binary.resolve()), "gen", str(options.file), "-o", "../tests", "--accept", "-q", "-j", "1",
               "--runs", str(options.runs), *passed_on]
    with tempfile.TemporaryDirectory() as folder:
        replay = Replay(options.checkout, options.file, command, Path(folder))
        if failure := replay.generate(f"{next(iter(commits))}^"):
            sys.exit(f"there is no first suite: {failure}")
        reruns = []
        for commit, subject in commits.items():
            before = replay.suite()
            if failure := replay.generate(commit):
                print(f"{commit[:8]}  gen failed: {failure}", flush=True)
                continue
            rerun = Rerun(changed_lines(before, replay.suite()), replay.try_revert(commit) if commit in fixes else None)
            reruns.append(rerun)
            verdict = rerun.revert.value if rerun.revert else ""
            print(f"{commit[:8]}  {rerun.diff_lines:5} lines  {verdict:14}  {subject[:70]}", flush=True)
    print(summary(reruns, len(commits) - len(reruns)))


if __name__ == "__main__":
    main()
