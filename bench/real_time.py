"""The car at a fixed step, and the export of FMUs."""
import statistics

from accuracy import error_of, read_signals
from assur import Assur
from cases import CAR, ENGINE, MACPHERSON, TWO_MASS
from process import median, run
from tables import duration, print_table, verdict, with_spread

STEP = 1e-3


def report_fixed_step(assur: Assur, rounds: int) -> None:
    rows = []
    for name, bushings in (("On hinges", "false"), ("In bushings", "true")):
        options = ("--set", f"front.bushings=fill({bushings}, 2)")
        reference = assur.signals(CAR, *options, tolerance=1e-9)
        runs = [assur.simulate(CAR, *options, "--solver", "fixed", "--step", repr(STEP)) for _ in range(rounds)]
        error = error_of(read_signals(assur.folder / "assur.csv", CAR), reference)
        worst = [float(each.stats["longest_step_seconds"]) for each in runs]
        mean = [each.simulate_seconds() / each.stats["steps"] for each in runs]
        rows.append([name, str(runs[0].stats["states"]), with_spread(mean), with_spread(worst), f"{error:.0e}",
                     verdict(statistics.median(worst) < STEP)])
    print_table(f"The car at a fixed step of {duration(STEP)}",
                ["Lower front arms", "States", "Mean step", "Worst step", "Error", "Real time"], rows)


def report_exports(assur: Assur, rounds: int) -> None:
    rows = []
    for case in (TWO_MASS, ENGINE, MACPHERSON, CAR):
        usage = median([run([assur.program, "compile", str(case.file), "-o", "assur.fmu"], assur.folder, 300)
                        for _ in range(rounds)])
        rows.append([case.name, duration(usage.seconds), f"{(assur.folder / 'assur.fmu').stat().st_size / 1e6:.1f} MB"])
    print_table("Exporting an FMU", ["Model", "Time", "File"], rows)
