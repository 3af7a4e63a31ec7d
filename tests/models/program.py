"""Runs the program as a user would, and compares the signals that it writes."""
import csv
import json
import os
import subprocess
import tempfile
import unittest
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
EXAMPLES = ROOT / "models"
PROGRAM = os.environ.get("ASSUR", str(ROOT / "build" / "assur"))
LOOP_MODES = ("analytic", "numeric")
SECONDS_PER_RUN = 120

Signals = dict[str, list[float]]


class Refused(AssertionError):
    """The program ended with exit status 1; the text is its message."""


@dataclass
class Run:
    signals: Signals
    stats: dict[str, float]

    def __getitem__(self, name: str) -> list[float]:
        return self.signals[name]


def read_signals(path: Path) -> Signals:
    with open(path, newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    return {name: [float(row[i]) for row in rows] for i, name in enumerate(header)}


def assur(command: str, model: Path | str, *options: str) -> str:
    """Standard output of one command. A string is the model's own text."""
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(model, str):
            text, model = model, Path(folder, "model.mdl")
            model.write_text(text, "utf-8")
        done = subprocess.run([PROGRAM, command, str(model), *options], capture_output=True, text=True,
                              timeout=SECONDS_PER_RUN)
    if done.returncode == 1:
        raise Refused(done.stderr)
    if done.returncode != 0:
        raise AssertionError(f"exit status {done.returncode}: {done.stderr}")
    return done.stdout


def report(command: str, model: Path | str, *options: str) -> dict[str, Any]:
    return dict(json.loads(assur(command, model, "--json", *options)))


def simulate(model: Path | str, *options: str, tolerance: float = 1e-9, **settings: object) -> Run:
    """One row for each point of the grid. Each further keyword sets a parameter."""
    changes = [word for name, value in settings.items() for word in ("--set", f"{name}={value}")]
    with tempfile.TemporaryDirectory() as folder:
        result, stats = Path(folder, "result.csv"), Path(folder, "stats.json")
        assur("simulate", model, "--tolerance", str(tolerance), "--no-event-rows", "-o", str(result),
              "--stats", str(stats), *changes, *options)
        return Run(read_signals(result), json.loads(stats.read_text("utf-8")))


def spread(values: Sequence[float]) -> float:
    return max(values) - min(values)


def required(variable: str, purpose: str) -> str:
    if not os.environ.get(variable):
        raise unittest.SkipTest(f"SKIPPED: set {variable} to {purpose}")
    return os.environ[variable]


class ModelTest(unittest.TestCase):
    def assert_close(self, got: Sequence[float], wanted: Sequence[float], limit: float, name: str = "") -> None:
        self.assertEqual(len(got), len(wanted), name)
        self.assertTrue(got, name)
        for row, (value, expected) in enumerate(zip(got, wanted)):
            self.assertLessEqual(abs(value - expected), limit, f"{name} is {value} in row {row}, not {expected}")

    def assert_same(self, got: Signals, wanted: Signals, limit: float) -> None:
        """Each wanted signal, to within a part of its range, or of a hundredth of its size if it hardly moves."""
        for name, values in wanted.items():
            scale = max(spread(values), 1e-2 * max(abs(value) for value in values), 1e-6)
            self.assert_close(got[name], values, limit * scale, name)
