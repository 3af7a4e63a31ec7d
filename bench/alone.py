"""What needs no peer: Assur's own budgets, its growth with a model's size, and its solvers beside each other."""
import statistics
from collections.abc import Callable
from dataclasses import replace

from accuracy import calibrate
from assur import Assur, Run
from cases import CAR, ENGINE, FOURBAR, FRICTION_DRIVE, MACPHERSON, RECTIFIER, TWO_MASS, Case, chain, fourbar_row, rod
from process import Failed, median, run
from tables import duration, print_table, times, verdict, with_spread


def report_budgets(assur: Assur, rounds: int) -> None:
    rows = []
    notes = []
    for case, most_seconds, most_megabytes in ((ENGINE, 1, 200), (TWO_MASS, 0.025, 200)):
        try:
            usages = [run([assur.program, "simulate", str(case.file), "-o", "assur.csv"], assur.folder)
                      for _ in range(rounds)]
        except Failed as why:
            notes.append(f"{case.name} is not measured: {why}")
            continue
        usage = median(usages)
        rows.append([case.name, with_spread([each.seconds for each in usages]), duration(usage.cpu_seconds),
                     f"{usage.megabytes:.0f} MB", f"{duration(most_seconds)}, {most_megabytes} MB",
                     verdict(usage.seconds < most_seconds and usage.megabytes < most_megabytes)])
    try:
        short, long = (assur.simulate(replace(ENGINE, stop=stop)).usage.megabytes for stop in (0.5, 50))
        notes.append(f"{ENGINE.name}, run 100 times as long, peaks at {long:.1f} MB, against {short:.1f} MB.")
    except Failed as why:
        notes.append(f"A long run is not measured: {why}")
    try:
        seconds = [assur.simulate(CAR).simulate_seconds() for _ in range(rounds)]
        notes.append(f"The car simulates {CAR.stop} s in {with_spread(seconds)} with default settings, which is "
                     f"{times(CAR.stop / statistics.median(seconds))} real time (target: 100x).")
    except Failed as why:
        notes.append(f"The car is not measured: {why}")
    print_table("The whole process", ["Model", "Time", "CPU", "Memory", "Budget", ""], rows, notes)


def median_of(runs: list[Run], measure: Callable[[Run], float]) -> float:
    return statistics.median(map(measure, runs))


def report_growth(assur: Assur, rounds: int) -> None:
    measures: list[tuple[Callable[[Run], float], Callable[[float], str]]] = [
        (lambda run: float(run.stats["compile_seconds"]), duration),
        (lambda run: run.usage.megabytes, lambda megabytes: f"{megabytes:.0f} MB"),
        (lambda run: run.simulate_seconds() / int(run.stats["steps"]), duration),
    ]
    rows = []
    notes = ["Target: at most 13x each."]
    for family, size in ((chain, 30), (fourbar_row, 10), (rod, 10_000)):
        try:
            small, large = ([assur.simulate(family(n), limit=20) for _ in range(rounds)] for n in (size, 10 * size))
        except Failed as why:
            notes.append(f"{family(size).name} to {10 * size} is not measured: {why}")
            continue
        rows.append([f"{family(size).name} to {10 * size}"])
        for measure, show in measures:
            before, after = median_of(small, measure), median_of(large, measure)
            rows[-1] += [f"{show(before)} to {show(after)}", times(after / before)]
    print_table("Ten times the model", ["Model", "Compilation", "", "Memory", "", "One step", ""], rows, notes)


def solver_cell(assur: Assur, case: Case, solver: str, error: float, rounds: int) -> str:
    try:
        reference = assur.signals(case, tolerance=1e-11)
        setting = calibrate(lambda tolerance: assur.signals(case, "--solver", solver, tolerance=tolerance, limit=2),
                            reference, error)
    except Failed as why:
        return str(why)
    runs = [assur.simulate(case, "--solver", solver, tolerance=setting.tolerance) for _ in range(rounds)]
    return f"{duration(median_of(runs, Run.simulate_seconds))} ({runs[0].stats['rhs_evaluations']})"


def report_solvers(assur: Assur, rounds: int) -> None:
    error = 1e-5
    solvers = ("auto", "erk", "adams", "bdf", "ida")
    cases = (TWO_MASS, FRICTION_DRIVE, ENGINE, FOURBAR, MACPHERSON, chain(10), RECTIFIER, rod(1000))
    print_table("Solvers", ["Model", *solvers],
                ([case.name, *(solver_cell(assur, case, solver, error, rounds) for solver in solvers)]
                 for case in cases), [f"Simulation time (evaluations) at an error of {error:.0e}."])
