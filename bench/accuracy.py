"""The error of a result, and the tolerance that achieves a given one."""
import csv
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cases import INTERVALS, Case
from process import Failed

Signals = dict[str, list[float]]

TOLERANCES = [float(f"{digit}e-{power}") for power in range(3, 12) for digit in (3, 1)]
DEFAULT_TOLERANCE = 1e-6


def read_signals(path: Path, case: Case) -> Signals:
    """The case's outputs on its grid. Of two rows at one time the later counts."""
    on_grid = {}
    with open(path, newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            place = float(row["time"]) / case.stop * INTERVALS
            if abs(place - round(place)) < 1e-7:
                on_grid[round(place)] = row
    # OpenModelica leaves out a grid point that falls on an event.
    if len(on_grid) < 0.9 * INTERVALS or INTERVALS not in on_grid:
        raise Failed("the result lacks rows")
    return {name: [float(on_grid[k][name]) if k in on_grid else float("nan") for k in range(INTERVALS + 1)]
            for name in case.outputs}


def error_of(result: Signals, reference: Signals) -> float:
    """The largest difference, relative to each signal's range."""
    worst = 0.0
    for name, wanted in reference.items():
        pairs = [(a, b) for a, b in zip(result[name], wanted) if a == a and b == b]
        scale = max(b for _, b in pairs) - min(b for _, b in pairs) or 1
        worst = max(worst, max(abs(a - b) for a, b in pairs) / scale)
    return worst


@dataclass(frozen=True)
class Setting:
    tolerance: float
    error: float


def calibrate(simulate: Callable[[float], Signals], reference: Signals, target: float,
              guess: float = DEFAULT_TOLERANCE) -> Setting:
    """Walks from a guess of the tolerance, in half decades, to the last one that meets the target."""
    def attempt(index: int) -> Setting:
        return Setting(TOLERANCES[index], error_of(simulate(TOLERANCES[index]), reference))

    index = TOLERANCES.index(guess)
    best = attempt(index)
    if best.error > target:
        for tighter in range(index + 1, len(TOLERANCES)):
            if (best := attempt(tighter)).error <= target:
                return best
        raise Failed(f"no tolerance achieves an error of {target:.0e}")
    for looser in reversed(range(index)):
        try:
            if (setting := attempt(looser)).error > target:
                break
        except Failed:
            break
        best = setting
    return best
