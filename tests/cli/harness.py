"""Runs the program that the variable ASSUR names, in a scratch folder for each test."""
import csv
import io
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("ASSUR", str(ROOT / "build/assur"))
SECONDS_PER_RUN = 120

# x = exp(-k t)
DECAY = """
model Part
  Real y[2] = {time, 2*time};
end Part;
model Decay
  parameter Real k = 1 "Rate";
  Real x(start = 1, fixed = true, unit = "m") "Distance";
  Real twice = 2*x;
  Part part;
protected
  Real hidden = 3*x;
equation
  der(x) = -k*x;
  annotation(experiment(StopTime = 2, Interval = 0.5));
end Decay;
"""

# Fails once time passes 1.
LEAVES_DOMAIN = """model Leaves Real y = sqrt(1 - time);
annotation(experiment(StopTime = 2, Interval = 0.25)); end Leaves;"""

# Runs for hours.
ENDLESS = """
model Endless
  Real x(start = 1, fixed = true), v(start = 0, fixed = true);
equation
  der(x) = v;
  der(v) = -x;
  annotation(experiment(StopTime = 1e10, Interval = 1e4));
end Endless;
"""


def columns(text: str) -> dict[str, list[float]]:
    header, *rows = csv.reader(io.StringIO(text))
    return {name: [float(row[i]) for row in rows] for i, name in enumerate(header)}


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.write("decay.mdl", DECAY)

    def write(self, name: str, text: str) -> str:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return name

    def read(self, name: str) -> str:
        return (self.folder / name).read_text(encoding="utf-8")

    def assur(self, *words: str | Path, status: int = 0) -> subprocess.CompletedProcess[str]:
        run = subprocess.run([PROGRAM, *words], cwd=self.folder, capture_output=True, encoding="utf-8",
                             timeout=SECONDS_PER_RUN)
        self.assertEqual(run.returncode, status, run.stdout + run.stderr)
        return run

    def start(self, *words: str, **options: Any) -> subprocess.Popen[str]:
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        process = subprocess.Popen([PROGRAM, *words], cwd=self.folder, encoding="utf-8", **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def json(self, *words: str | Path, status: int = 0) -> Any:
        return json.loads(self.assur(*words, "--json", status=status).stdout)

    def result(self, *words: str) -> dict[str, list[float]]:
        return columns(self.assur("simulate", *words, "-o", "-").stdout)

    def assert_close(self, got: Any, wanted: Any, tolerance: float = 1e-10) -> None:
        if isinstance(wanted, list):
            self.assertEqual(len(got), len(wanted))
            for pair in zip(got, wanted):
                self.assert_close(pair[0], pair[1], tolerance)
        else:
            self.assertAlmostEqual(got, wanted, delta=tolerance)
