"""The benchmark's models."""
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from process import ROOT


class Loops(Enum):
    NONE = "no loops"
    JOINTS = "loops from ordinary joints"
    BY_HAND = "loops solved by the modeller"


@dataclass(frozen=True)
class Case:
    name: str
    model: str  # the class
    file: Path | None  # none for a class of MSL
    stop: float
    outputs: tuple[str, ...]
    loops: Loops = Loops.NONE
    size: int | None = None  # the parameter n
    world: str = "world"  # the component that switches MSL's animation off


def own(file: str, model: str, stop: float, outputs: str, loops: Loops = Loops.NONE) -> Case:
    return Case(Path(file).stem, model, ROOT / file, stop, tuple(outputs.split()), loops)


def msl(model: str, stop: float, outputs: str, loops: Loops = Loops.NONE, world: str = "world") -> Case:
    return Case("MSL " + model.split(".")[-1], "Modelica.Mechanics.MultiBody.Examples." + model, None, stop,
                tuple(outputs.split()), loops, world=world)


def chain(links: int) -> Case:
    return Case(f"chain {links}", "Chain", ROOT / "bench/models/chain.mdl", 0.2, ("angle",), size=links)


def fourbar_row(stages: int) -> Case:
    return Case(f"fourbar_row {stages}", "FourbarRow", ROOT / "bench/models/fourbar_row.mdl", 1,
                ("firstSpeed", "lastAngle"), Loops.JOINTS, stages)


def rod(cells: int) -> Case:
    return Case(f"rod {cells}", "Rod", ROOT / "bench/models/rod.mdl", 5, ("middle", "far"), size=cells)


INTERVALS = 500
TWO_MASS = own("models/two_mass_step.mdl", "TwoMassStep", 20, "x1 x2")
ENGINE = own("tests/cases/mechanisms/engine_v6.mdl", "EngineV6", 0.5, "crankSpeed filteredTorque", Loops.JOINTS)
MACPHERSON = own("tests/cases/mechanisms/macpherson.mdl", "MacPherson", 1, "wheelHeight toe camber", Loops.JOINTS)
CAR = own("models/car.mdl", "Car", 5, "yawRate roll y", Loops.JOINTS)
FOURBAR = own("models/fourbar.mdl", "Fourbar", 5, "crankSpeed travel", Loops.JOINTS)
RECTIFIER = own("bench/models/rectifier.mdl", "Rectifier", 0.2, "reservoir choke supply")
FRICTION_DRIVE = own("bench/models/friction_drive.mdl", "FrictionDrive", 20, "loadAngle shaft")

CASES = (
    TWO_MASS, RECTIFIER, FRICTION_DRIVE, FOURBAR, MACPHERSON, CAR, ENGINE, chain(10), fourbar_row(4), rod(1000),
    msl("Elementary.DoublePendulum", 3, "revolute1.phi revolute2.phi"),
    msl("Systems.RobotR3.FullRobot", 1.85, "mechanics.q[1] mechanics.q[2] mechanics.q[3]", world="mechanics.world"),
    msl("Loops.Engine1b", 0.5, "inertia.phi inertia.w", Loops.JOINTS),
    msl("Loops.Fourbar1", 5, "j1.phi j1.w", Loops.JOINTS),
    msl("Loops.EngineV6", 1.01, "load.w filter.y", Loops.JOINTS),
    msl("Loops.Fourbar_analytic", 5, "j1.phi j1.w", Loops.BY_HAND),
    msl("Loops.EngineV6_analytic", 1.01, "load.w filter.y", Loops.BY_HAND),
)
