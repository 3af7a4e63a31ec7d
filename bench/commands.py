"""Times the commands and formats for studying a model, each on a small case and a large one."""
import json
import math
import os
import statistics
from pathlib import Path

from process import ROOT, Failed, median, run
from tables import duration, print_table, verdict

TWO_MASS = str(ROOT / "models/two_mass_step.mdl")
CORNER = str(ROOT / "models/macpherson.mdl")
CAR = str(ROOT / "models/car.mdl")
MILLION_ROWS = [TWO_MASS, "--stop", "100", "--interval", "1e-4"]
HARD_POINTS = {"tieOuter[3]": (0.25, 0.27), "strutTop[2]": (0.555, 0.595), "lowerBall[3]": (0.165, 0.185)}

RIDE = """model Ride
  parameter Integer n = 1;
  input Real road;
  Real x[n](each fixed = true), v[n](each fixed = true);
  output Real top = x[n];
equation
  der(x) = v;
  der(v) = 100*(cat(1, {road}, x[1:n - 1]) - 2*x + cat(1, x[2:n], {x[n]})) - v;
end Ride;"""

CASES = {
    "`simulate`, two masses, CSV": ["simulate", TWO_MASS, "-o", "out.csv"],
    "the same, `.mat`": ["simulate", TWO_MASS, "-o", "out.mat"],
    "the same, HTML": ["simulate", TWO_MASS, "-o", "out.html"],
    "`simulate`, a million rows, CSV": ["simulate", *MILLION_ROWS, "-o", "out.csv"],
    "a million rows, `.mat`": ["simulate", *MILLION_ROWS, "-o", "out.mat"],
    "a million rows, HTML": ["simulate", *MILLION_ROWS, "-o", "out.html"],
    "`simulate`, the V6, CSV": ["simulate", str(ROOT / "models/engine_v6.mdl"), "-o", "out.csv"],
    "the V6, HTML with animation": ["simulate", str(ROOT / "models/engine_v6.mdl"), "-o", "out.html"],
    "`simulate`, the car, CSV": ["simulate", CAR, "-o", "out.csv"],
    "the car, HTML with animation": ["simulate", CAR, "-o", "out.html"],
    "`compare`, the corner, one round, HTML": ["compare", CORNER, "--repeat", "1", "-o", "out.html"],
    "`linearize`, two masses": ["linearize", TWO_MASS, "--json"],
    "`linearize --steady`, the car": ["linearize", CAR, "--steady", "--json"],
    "`linearize`, 400 states": ["linearize", "ride.mdl", "--set", "n=200"],
    "400 states, HTML with Bode plots": ["linearize", "ride.mdl", "--set", "n=200", "-o", "out.html"],
    "`--input`, 1,000 rows": ["simulate", "ride.mdl", "--input", "short.csv", "--no-event-rows", "-o", "out.csv"],
    "`--input`, a million rows": ["simulate", "ride.mdl", "--input", "long.csv", "--no-event-rows", "-o", "out.csv"],
    "`--against`, 1,000 rows": ["simulate", "ride.mdl", "--against", "short.csv", "--stop", "1"],
    "`--against`, a million rows": ["simulate", "ride.mdl", "--against", "long.csv", "--stop", "1000"],
    "`sweep`, two masses, 10 designs": ["sweep", TWO_MASS, "--vary", "k1=1:2:10", "-o", "out.csv"],
    "`sweep`, two masses, 20,000 designs": ["sweep", TWO_MASS, "--vary", "k1=1:2:20000", "-o", "out.csv"],
    "`sweep`, two masses, 1,000 designs, HTML": ["sweep", TWO_MASS, "--vary", "k1=1:2:1000", "-o", "out.html"],
}


def report_commands(program: Path, folder: Path, rounds: int) -> None:
    (folder / "ride.mdl").write_text(RIDE)
    for name, count in (("short.csv", 1000), ("long.csv", 1_000_000)):
        with (folder / name).open("w") as table:
            table.write("time,road\n")
            table.writelines(f"{i / 1000},{0.01 * math.sin(i / 70):.7f}\n" for i in range(count + 1))
    rows, notes = [], []
    for title, words in CASES.items():
        try:
            usage = median([run([program, *words], folder) for _ in range(rounds)])
        except Failed as failure:
            notes.append(f"{title}: {failure}")
            continue
        size = f"{(folder / words[-1]).stat().st_size / 1e6:.2f} MB" if "-o" in words else ""
        rows.append([title, duration(usage.seconds), duration(usage.cpu_seconds), f"{usage.megabytes:.0f} MB", size])
    print_table("Commands and formats", ["Case", "Time", "Processor time", "Memory", "File"], rows, notes)


def report_sweep(program: Path, folder: Path, rounds: int) -> None:
    """The simulations' own time is 1,000 times the mean `simulate_seconds` of an even sample of single runs."""
    grid = [word for name, (low, high) in HARD_POINTS.items() for word in ("--vary", f"{name}={low}:{high}:10")]
    usage = median([run([program, "sweep", CORNER, *grid, "-o", "sweep.csv"], folder) for _ in range(rounds)])
    header, *designs = [line.split(",") for line in (folder / "sweep.csv").read_text().splitlines()]
    own, difference = [], 0.0
    for design in designs[::37]:
        settings = [f"--set={name}={value}" for name, value in zip(HARD_POINTS, design)]
        run([program, "simulate", CORNER, *settings, "-o", "one.csv", "--stats", "stats.json"], folder)
        own.append(json.loads((folder / "stats.json").read_text())["simulate_seconds"])
        names, *lines = [line.split(",") for line in (folder / "one.csv").read_text().splitlines()]
        for column, name in list(enumerate(names))[1:]:
            values = [float(line[column]) for line in lines]
            size = max(abs(value) for value in values)
            difference = max(difference, abs(float(design[header.index(name)]) - values[-1]) / size)
    ideal = statistics.mean(own) * len(designs) / len(os.sched_getaffinity(0))
    print_table("A sweep of 1,000 MacPherson designs",
                ["Time", "Simulations' own time over the cores", "Ratio", "At most 1.2", "Difference from single runs"],
                [[duration(usage.seconds), duration(ideal), f"{usage.seconds / ideal:.2f}",
                  verdict(usage.seconds <= 1.2 * ideal), f"{difference:.0e}"]])
