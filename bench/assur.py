"""Runs Assur on a case. Every run starts from the source: there is no cache."""
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from accuracy import DEFAULT_TOLERANCE, Signals, read_signals
from cases import INTERVALS, Case
from process import Failed, Usage, run


@dataclass(frozen=True)
class Run:
    usage: Usage
    stats: dict[str, Any]

    def simulate_seconds(self) -> float:
        return float(self.stats["simulate_seconds"])


@dataclass(frozen=True)
class Assur:
    program: Path
    msl: Path | None
    folder: Path

    def arguments(self, case: Case) -> list[str]:
        if case.file:
            words = [str(case.file)]
        elif self.msl:
            words = [case.model, "--lib", str(self.msl)]
        else:
            raise Failed("SKIPPED: set ASSUR_MSL")
        if case.size is not None:
            words += ["--set", f"n={case.size}"]
        for name in case.outputs:
            words += ["--vars", name]
        return words + ["--stop", repr(case.stop), "--interval", repr(case.stop / INTERVALS)]

    def simulate(self, case: Case, *options: str, tolerance: float = DEFAULT_TOLERANCE, limit: float = 60) -> Run:
        usage = run([self.program, "simulate", *self.arguments(case), "--tolerance", repr(tolerance), *options,
                     "--no-event-rows", "-o", "assur.csv", "--stats", "assur.json"], self.folder, limit)
        return Run(usage, json.loads((self.folder / "assur.json").read_text()))

    def signals(self, case: Case, *options: str, tolerance: float = DEFAULT_TOLERANCE, limit: float = 60) -> Signals:
        self.simulate(case, *options, tolerance=tolerance, limit=limit)
        return read_signals(self.folder / "assur.csv", case)

    def modelica_text(self, case: Case) -> str:
        """The case's file with the bundled classes that it uses, or nothing for a class of MSL."""
        if not case.file:
            return ""
        run([self.program, "compile", case.file, "--emit", "modelica", "-o", "assur.mo"], self.folder)
        return (self.folder / "assur.mo").read_text("utf-8")

    def report(self, *arguments: str | Path, limit: float = 300) -> dict[str, Any]:
        output = run([self.program, *arguments, "--json"], self.folder, limit).output
        return dict(json.JSONDecoder().raw_decode(output, output.index("{\n"))[0])

    def evaluation_seconds(self, case: Case) -> tuple[float, float]:
        """The cost of one right-hand side, with analytic and with numeric loops."""
        report = self.report("compare", *self.arguments(case), "--repeat", "1", limit=30)
        return report["analytic"]["rhs_nanoseconds"] * 1e-9, report["numeric"]["rhs_nanoseconds"] * 1e-9
