#!/usr/bin/env python3
"""Runs the Modelica Association's compliance suite, and prints each miss and a table of coverage.

ASSUR_COMPLIANCE names a copy of modelica/Modelica-Compliance, and ASSUR the program.
"""
import argparse
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

PROGRAM = os.environ.get("ASSUR", str(Path(__file__).resolve().parents[2] / "build/assur"))
SECONDS_PER_RUN = 60
LEAST_SHARE = 0.9
QUOTED = r"'(?:[^'\\]|\\.)*'"
# A name in quotes and the word "builtin" are matched too, so that they can be kept.
STRINGS_AND_COMMENTS = re.compile(rf'({QUOTED})|"(builtin)"|"(?:[^"\\]|\\.)*"|//[^\n]*|/\*.*?\*/', re.DOTALL)
STREAM_OR_FOREIGN = re.compile(r"\b(stream|inStream|actualStream)\b|\bexternal\b(?!\s*builtin)")


@dataclass
class Case:
    name: str
    should_pass: bool
    left_out: bool  # it has a stream connector or a function in another language

    @property
    def chapter(self) -> str:
        return self.name.split(".")[1]


@dataclass
class Outcome:
    case: Case
    right: bool
    message: str


def read_case(suite: Path, file: Path) -> Case | None:
    code = STRINGS_AND_COMMENTS.sub(r"\1\2", file.read_text("utf-8"))
    marked = re.search(rf"shouldPass\s*=\s*(\w+).*?\bend\s+(\w+|{QUOTED})\s*;", code, re.DOTALL)
    parts = file.relative_to(suite).with_suffix("").parts
    if not marked:
        return None
    if re.search(rf"\bpackage\s+{file.stem}\b", code):
        parts += (marked[2],)
    return Case(".".join(parts), marked[1] == "true", bool(STREAM_OR_FOREIGN.search(code)))


def run(suite: Path, case: Case) -> Outcome:
    """A model that must be rejected counts only on an error other than "not supported"."""
    command = [PROGRAM, "simulate", case.name, "--lib", str(suite), "-o", "-"]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=SECONDS_PER_RUN)
    except subprocess.TimeoutExpired:
        return Outcome(case, False, f"no answer in {SECONDS_PER_RUN} s")
    errors = re.findall(r"\berror: (.*)", done.stderr)
    rejected = done.returncode == 1 and any("not supported" not in error for error in errors)
    message = errors[0] if errors else f"exit status {done.returncode}"
    return Outcome(case, done.returncode == 0 if case.should_pass else rejected, message)


def row(title: str, outcomes: Sequence[Outcome]) -> str:
    counted = [outcome for outcome in outcomes if not outcome.case.left_out]
    cells = [f"{sum(outcome.right for outcome in part)} of {len(part)}" for part in (counted, outcomes)]
    return f"| {title} | {' | '.join(cells)} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="run only the tests whose names contain this")
    parser.add_argument("--verbose", action="store_true", help="list the tests that pass too, with their errors")
    options = parser.parse_args()
    if not os.environ.get("ASSUR_COMPLIANCE"):
        print("SKIPPED: set ASSUR_COMPLIANCE to a copy of modelica/Modelica-Compliance")
        return 0
    suite = Path(os.environ["ASSUR_COMPLIANCE"])
    cases = [read_case(suite, file) for file in sorted(suite.glob("ModelicaCompliance/**/*.mo"))]
    outcomes = [run(suite, case) for case in cases if case and options.pattern in case.name]
    for outcome in outcomes:
        if options.verbose or not outcome.right:
            label = "ok" if outcome.right else "--" if outcome.case.left_out else "FAIL"
            wanted = "" if outcome.case.should_pass else " (must be rejected)"
            print(f"{label:4}  {outcome.case.name}{wanted}: {outcome.message}")

    print("\n| Chapter | Without streams and foreign code | All |\n|---|---|---|")
    for chapter in sorted({outcome.case.chapter for outcome in outcomes}):
        print(row(chapter, [outcome for outcome in outcomes if outcome.case.chapter == chapter]))
    print(row("Total", outcomes))
    counted = [outcome.right for outcome in outcomes if not outcome.case.left_out]
    return 0 if counted and sum(counted) >= LEAST_SHARE * len(counted) else 1


if __name__ == "__main__":
    sys.exit(main())
