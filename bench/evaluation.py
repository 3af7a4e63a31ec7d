"""The cost of one right-hand side: against numeric loops, hand-derived C++, MuJoCo and Pinocchio."""
import csv
import json
import math
import os
from dataclasses import replace
from pathlib import Path

from assur import Assur
from cases import ENGINE, FOURBAR, MACPHERSON, PLANAR_FOURBAR, Case, chain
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


def report_loops(assur: Assur) -> None:
    rows = []
    notes = ["Targets: numeric over analytic 2x for planar and 5x for spatial loops; analytic over C++ at most 1.5x."]
    for case in (PLANAR_FOURBAR, ENGINE, FOURBAR, MACPHERSON):
        try:
            analytic, numeric = assur.evaluation_seconds(case)
            by_hand = hand_derived_seconds(case, assur.folder) if case in (ENGINE, MACPHERSON) else None
        except Failed as why:
            notes.append(f"{case.name} is not measured: {why}")
            continue
        rows.append([case.name, duration(analytic), duration(numeric), times(numeric / analytic),
                     duration(by_hand) if by_hand else "", times(analytic / by_hand) if by_hand else ""])
    print_table("One evaluation",
                ["Model", "Analytic", "Numeric", "Numeric over analytic", "Hand-derived C++", "Analytic over C++"],
                rows, notes)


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
