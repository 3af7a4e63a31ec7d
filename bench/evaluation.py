"""The cost of one right-hand side: against numeric loops, hand-derived C++, MuJoCo and Pinocchio."""
import csv
import json
import math
import os
from dataclasses import replace
from pathlib import Path

from assur import Assur
from cases import ENGINE, MACPHERSON, Case, chain
from process import ROOT, Failed, run
from tables import duration, print_table, times


def hand_derived_seconds(case: Case, folder: Path) -> float:
    """Builds and times the C++ version, and holds its last values to the case's reference."""
    run([os.environ.get("CXX", "c++"), "-std=c++20", "-O2", "-march=native", "-fno-math-errno", f"-I{ROOT}",
         ROOT / f"bench/hand_derived/{case.name}.cpp", "-o", "hand_derived"], folder)
    values = {name: float(value) for name, value in
              map(str.split, run([folder / "hand_derived"], folder).output.splitlines())}
    seconds = values.pop("nanoseconds") * 1e-9
    with open(ROOT / f"tests/cases/mechanisms/{case.name}.csv", newline="", encoding="utf-8") as file:
        last = list(csv.DictReader(file))[-1]
    for name, value in values.items():
        if not math.isclose(value, float(last[name]), rel_tol=2e-4):  # fixed steps blur the engine's switches
            raise Failed(f"the hand-derived {name} ends at {value}, not at {last[name]}")
    return seconds


def report_hand_derived(assur: Assur) -> None:
    rows = []
    notes = ["Target: at most 1.5x."]
    for case in (ENGINE, MACPHERSON):
        try:
            ours, by_hand = assur.evaluation_seconds(case)[0], hand_derived_seconds(case, assur.folder)
        except Failed as why:
            notes.append(f"{case.name} is not measured: {why}")
            continue
        rows.append([case.name, duration(ours), duration(by_hand), times(ours / by_hand)])
    print_table("One evaluation, beside hand-derived C++", ["Model", "Assur", "C++", "Assur over C++"], rows, notes)


def report_loops(assur: Assur, rounds: int) -> None:
    rows = []
    notes = ["Targets for one evaluation: 2x for planar and 5x for spatial loops."]
    for path in sorted((ROOT / "models").glob("*.mdl")):
        try:
            if not (loops := assur.report("explain", path)["loops"]):
                continue
            report = assur.report("compare", path, "--repeat", str(rounds))
        except Failed as why:
            notes.append(f"{path.stem} is not measured: {why}")
            continue
        rows.append([path.stem, str(len(loops))])
        for key, unit in (("rhs_nanoseconds", 1e-9), ("simulate_seconds", 1)):
            analytic, numeric = (report[mode][key] * unit for mode in ("analytic", "numeric"))
            # A model without states has no right-hand side.
            rows[-1] += [duration(analytic), duration(numeric), times(numeric / analytic)] if analytic else [""] * 3
        rows[-1].append(f"{report['max_difference']:.0e}")
    print_table("Analytic and numeric loops",
                ["Example", "Loops", "One evaluation, analytic", "Numeric", "Ratio", "The run, analytic", "Numeric",
                 "Ratio", "Difference"], rows, notes)


def peer_seconds(python: Path, peer: str, links: int, acceleration: float, folder: Path) -> float:
    answer = json.loads(run([python, ROOT / "bench/chain_peers.py", peer, str(links)], folder).output.splitlines()[-1])
    if not math.isclose(answer["acceleration"], acceleration, rel_tol=1e-6):
        raise Failed(f"{peer} starts with an acceleration of {answer['acceleration']}, Assur with {acceleration}")
    return float(answer["seconds"])


def report_chains(assur: Assur, python: Path | None) -> None:
    rows = []
    notes = ["Target: 2x the faster peer." if python else "SKIPPED: MuJoCo and Pinocchio; set ASSUR_PEERS_PYTHON."]
    for links in (2, 10, 30, 100):
        case = replace(chain(links), outputs=("acceleration",))
        try:
            ours = assur.evaluation_seconds(case)[0]
            acceleration = assur.signals(case)["acceleration"][0]
            peers = [peer_seconds(python, peer, links, acceleration, assur.folder)
                     for peer in ("mujoco", "pinocchio") if python]
        except Failed as why:
            notes.append(f"{case.name} is not measured: {why}")
            continue
        rows.append([str(links), duration(ours), *([*map(duration, peers), times(min(peers) / ours)] if peers else [])])
    print_table("Forward dynamics of a chain",
                ["Links", "Assur", *(["MuJoCo", "Pinocchio", "Faster peer over Assur"] if python else [])], rows, notes)
