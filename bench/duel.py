"""Assur beside OpenModelica, at the error that OpenModelica's default settings achieve."""
import statistics
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from accuracy import DEFAULT_TOLERANCE, Setting, Signals, calibrate, error_of
from assur import Assur
from cases import Case, Loops
from openmodelica import SOLVERS, Installation, Peer
from process import Failed, Usage, median
from tables import duration, print_table, times, with_spread

REFERENCE_TOLERANCE = 1e-10
LARGEST_DISAGREEMENT = 1e-4


@dataclass
class Contender:
    setting: Setting
    solver: str = ""
    seconds: list[float] = field(default_factory=list)  # of the simulation alone
    processes: list[Usage] = field(default_factory=list)  # from source to result


@dataclass
class Duel:
    case: Case
    disagreement: float
    default: Contender
    tuned: Contender
    analytic: Contender
    numeric: Contender | None

    def source_ratio(self) -> float:
        return median(self.default.processes).seconds / median(self.analytic.processes).seconds

    def simulation_ratio(self, ours: Contender | None = None) -> float:
        return statistics.median(self.tuned.seconds) / statistics.median((ours or self.analytic).seconds)


def best_solver(peer: Peer, reference: Signals, target: float) -> Contender:
    best: Contender | None = None
    for solver in SOLVERS:
        limit, guess = (5 + 5 * best.seconds[0], best.setting.tolerance) if best else (600, DEFAULT_TOLERANCE)
        try:
            setting = calibrate(partial(peer.signals, solver, limit=limit), reference, target, guess)
            seconds = [peer.seconds(solver, setting.tolerance)]
            while len(seconds) < 3 and sum(seconds) < 0.3:
                seconds.append(peer.seconds(solver, setting.tolerance))
        except Failed:
            continue
        if not best or min(seconds) < best.seconds[0]:
            best = Contender(setting, solver, [min(seconds)])
    if not best:
        raise Failed(f"none of OpenModelica's solvers achieves an error of {target:.0e}")
    return Contender(best.setting, best.solver)


def fight(case: Case, assur: Assur, installation: Installation, rounds: int, translations: int) -> Duel:
    own_reference = assur.signals(case, tolerance=REFERENCE_TOLERANCE)  # first, since it fails soonest
    peer = Peer(installation, case, assur.modelica_text(case))
    reference = peer.signals("dassl", REFERENCE_TOLERANCE)
    disagreement = error_of(own_reference, reference)
    if disagreement > LARGEST_DISAGREEMENT:
        raise Failed(f"at a tight tolerance the two tools differ by {disagreement:.0e}")

    usage, signals = peer.from_source()
    default = Contender(Setting(DEFAULT_TOLERANCE, error_of(signals, reference)), processes=[usage])
    target = max(default.setting.error, 3 * disagreement)  # a smaller error cannot be measured
    tuned = best_solver(peer, reference, target)
    ours = {loops: Contender(calibrate(lambda tolerance: assur.signals(case, "--loops", loops, tolerance=tolerance),
                                       reference, target))
            for loops in (["analytic", "numeric"] if case.loops is Loops.JOINTS else ["analytic"])}

    for turn in range(rounds):
        if 0 < turn < translations:
            default.processes.append(peer.from_source()[0])
        tuned.seconds.append(peer.seconds(tuned.solver, tuned.setting.tolerance))
        for loops, contender in ours.items():
            # Default settings weigh compilation against the run; for the run alone Assur is tuned, as its peer is.
            simulate = partial(assur.simulate, case, "--loops", loops, tolerance=contender.setting.tolerance)
            contender.seconds.append(simulate("--optimise", "always").simulate_seconds())
            if loops == "analytic":
                contender.processes.append(simulate().usage)
    return Duel(case, disagreement, default, tuned, ours["analytic"], ours.get("numeric"))


def process_cells(contender: Contender) -> list[str]:
    usage = median(contender.processes)
    return [with_spread([process.seconds for process in contender.processes]), duration(usage.cpu_seconds),
            f"{usage.megabytes:.0f} MB", f"{contender.setting.error:.0e}"]


def simulation_cells(contender: Contender) -> list[str]:
    return [with_spread(contender.seconds), f"{contender.solver} {contender.setting.tolerance:.0e}".strip(),
            f"{contender.setting.error:.0e}"]


def summary(what: str, duels: Sequence[Duel], ratio: Callable[[Duel], float], target: str) -> list[str]:
    if not duels:
        return []
    ratios = [ratio(duel) for duel in duels]
    return [f"{what}: geometric mean {times(statistics.geometric_mean(ratios))}, least {times(min(ratios))} "
            f"(target: {target})."]


def report(cases: Sequence[Case], assur: Assur, installation: Installation, rounds: int, translations: int) -> None:
    duels = []
    failures = []
    for case in cases:
        try:
            duels.append(duel := fight(case, assur, installation, rounds, translations))
            print(f"{case.name}: {times(duel.source_ratio())} from source, {times(duel.simulation_ratio())} alone",
                  file=sys.stderr)
        except Failed as why:
            failures.append(f"{case.name} is not measured: {why}")
            print(failures[-1], file=sys.stderr)

    print_table("From source to result",
                ["Model", "OpenModelica", "CPU", "Memory", "Error", "Assur", "CPU", "Memory", "Error", "Ratio"],
                ([duel.case.name, *process_cells(duel.default), *process_cells(duel.analytic),
                  times(duel.source_ratio())] for duel in duels),
                summary("All models", duels, Duel.source_ratio, "100x, none under 40x") + failures)

    def having(loops: Loops) -> list[Duel]:
        return [duel for duel in duels if duel.case.loops is loops]

    print_table("Simulation alone",
                ["Model", "OpenModelica, tuned", "Setting", "Error", "Assur", "Tolerance", "Error", "Ratio",
                 "Ratio, numeric loops", "References differ by"],
                ([duel.case.name, *simulation_cells(duel.tuned), *simulation_cells(duel.analytic),
                  times(duel.simulation_ratio()), times(duel.simulation_ratio(duel.numeric)) if duel.numeric else "",
                  f"{duel.disagreement:.0e}"] for duel in duels),
                summary("Loops from ordinary joints", having(Loops.JOINTS), Duel.simulation_ratio, "30x") +
                summary("The same with numeric loops", having(Loops.JOINTS),
                        lambda duel: duel.simulation_ratio(duel.numeric), "10x") +
                summary("Loops solved by the modeller", having(Loops.BY_HAND), Duel.simulation_ratio, "5x") +
                summary("No loops", having(Loops.NONE), Duel.simulation_ratio, "5x, none under 2x"))
