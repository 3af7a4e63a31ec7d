"""Writes a mechanism as a model, making at random every choice that must not matter.

usage: writing.py KIND SEED [BASE [SCRAMBLE]]      prints the model that a failed test names
"""
import math
import sys
from dataclasses import dataclass, replace
from random import Random
from typing import TypeVar

from geometry import (IDENTITY, ORIGIN, Rotation, Vector, cardan_angles, dot, into, out_of,
                      random_rotation, turned)
from kinds import draw
from mechanism import Body, Joint, Mechanism, Pose
from program import Signals

SCALES = (1e-6, 1e-3, 1, 1e3)
STIFFNESS = 1000
GRAVITY = Vector(0.3, -1, 0.5)
T = TypeVar("T")


@dataclass
class Frame:
    """In the assembled pose, before tilting and scaling."""
    origin: Vector
    axes: Rotation


def array(v: Vector) -> str:
    return "{" + ",".join(repr(float(value)) for value in v) + "}"


class Writing:
    """Scramble 0 is the plain way: unit scale, no tilt, parallel frames, whole joints, and everything in order."""

    def __init__(self, mechanism: Mechanism, scramble: int) -> None:
        self.mechanism, self.random, self.plain = mechanism, Random(scramble), scramble == 0
        self.scale = 1 if self.plain else SCALES[scramble % len(SCALES)]
        self.tilt = self.rotation()
        # The springs start this far from rest, which keeps the whole swing clear of singular poses.
        self.swing = min(0.1, mechanism.regularity() / 2)
        self.declarations: list[str] = []
        self.equations: list[str] = []
        self.energies: list[str] = []
        self.frames: dict[Body, Frame] = {}
        self.connectors: dict[Body, list[str]] = {}
        self.names = iter(self.shuffled(list(range(1000))))

        if not mechanism.base.mass:
            self.frames[mechanism.base] = Frame(ORIGIN, [into(self.tilt, axis) for axis in IDENTITY])
            self.connectors[mechanism.base] = ["world.frame_b"]
        for joint in self.shuffled([part for joint in mechanism.joints for part in self.spelled(joint)]):
            self.write_joint(joint)
        for index, body in enumerate(mechanism.bodies()):
            self.write_body(body, index)
        for connectors in self.connectors.values():
            for i, connector in enumerate(connectors[1:], 1):
                self.connect(self.random.choice(connectors[:i]), connector)

    def text(self) -> str:
        gravity = self.gravity()
        return "\n  ".join([
            "model Mechanism", f"inner MultiBody.World world(g={math.hypot(*gravity)!r}, n={array(gravity)});",
            *self.shuffled(self.declarations), f"output Real energy = ({' + '.join(self.energies)})/{self.scale**2!r};"
        ]) + "\n  ".join(["\nequation", *self.shuffled(self.equations),
                          "annotation(experiment(StopTime=1, Interval=0.04));"]) + "\nend Mechanism;\n"

    def pose(self, signals: Signals, row: int, body: Body) -> Pose:
        """Read from a result, with the tilt and the scale taken out again."""
        index, frame = self.mechanism.bodies().index(body), self.frames[body]
        origin, *axes = (into(self.tilt, Vector(*(signals[f"pose{index}[{i},{j}]"][row] for j in (1, 2, 3))))
                         for i in (1, 2, 3, 4))
        turn = [out_of(axes, into(frame.axes, axis)) for axis in IDENTITY]
        return Pose(origin.times(1 / self.scale).minus(out_of(turn, frame.origin)), turn)

    def chance(self, probability: float = 0.5) -> bool:
        return not self.plain and self.random.random() < probability

    def rotation(self) -> Rotation:
        return random_rotation(self.random) if self.chance(0.7) else IDENTITY

    def shuffled(self, items: list[T]) -> list[T]:
        return items if self.plain else self.random.sample(items, len(items))

    def gravity(self) -> Vector:
        return out_of(self.tilt, GRAVITY).times(20 * self.swing * self.scale)

    def declare(self, kind: str, *modifiers: str) -> str:
        name = f"{kind.rsplit('.')[-1].lower() if self.plain else 'part'}{next(self.names)}"
        self.declarations.append(f"{kind} {name}({', '.join(modifiers)});")
        return name

    def connect(self, *ends: str) -> None:
        self.equations.append(f"connect({', '.join(self.shuffled(list(ends)))});")

    def spelled(self, joint: Joint) -> list[Joint]:
        """A ball or a universal joint may be a row of revolutes, and either end of any joint may be its frame_a."""
        parts = [joint]
        if joint.kind in ("S", "U") and self.chance():
            axes = random_rotation(self.random) if joint.kind == "S" else (joint.axis, joint.other)
            links = [joint.a, *(Body() for _ in axes[1:]), joint.b]
            parts = [Joint("R", a, b, joint.point, axis) for a, b, axis in zip(links, links[1:], axes)]
        return [self.reversed(part) if self.chance() else part for part in parts]

    @staticmethod
    def reversed(joint: Joint) -> Joint:
        joint = replace(joint, a=joint.b, b=joint.a)
        if joint.kind == "rod":
            return replace(joint, point=joint.other, other=joint.point)
        if joint.kind == "U":
            return replace(joint, axis=joint.other, other=joint.axis)
        return replace(joint, axis=joint.axis.times(-1))

    def attach(self, body: Body, connector: str, frame: Frame) -> None:
        """A body's first connector gives it its frame, and the others reach that through a rigid offset."""
        home = self.frames.setdefault(body, frame)
        if home is not frame:
            ends = self.shuffled([(home, "home"), (frame, "joint")])
            a, b = ends[0][0], ends[1][0]
            r = f"r={array(into(a.axes, b.origin.minus(a.origin)).times(self.scale))}"
            offset = self.declare("MultiBody.Parts.FixedTranslation", r) if list(a.axes) == list(b.axes) else \
                self.declare("MultiBody.Parts.FixedRotation", r,
                             "rotationType=MultiBody.Types.RotationTypes.TwoAxesVectors",
                             f"n_x={array(into(a.axes, b.axes[0]))}", f"n_y={array(into(a.axes, b.axes[1]))}")
            side = {role: f"{offset}.frame_{letter}" for (_, role), letter in zip(ends, "ab")}
            self.connect(side["joint"], connector)
            connector = side["home"]
        self.connectors.setdefault(body, []).append(connector)

    def axis(self, frame: Frame, axis: Vector) -> str:
        return array(into(frame.axes, axis).times(1 if self.plain else 10**self.random.uniform(-3, 3)))

    def write_joint(self, joint: Joint) -> None:
        a = Frame(joint.point, self.rotation())
        b = Frame(joint.point, a.axes)
        if joint.kind == "rod":
            b = Frame(joint.other, self.rotation())
            length = math.dist(joint.point, joint.other) * self.scale
            name = self.declare("MultiBody.Joints.SphericalSpherical", f"rodLength={length!r}", f"m={joint.mass!r}")
            self.add_point_energy(joint.mass, f"{name}.r_CM_0", f"{name}.v_CM_0")
        elif joint.kind == "S":
            b = Frame(joint.point, self.rotation())
            name = self.declare("MultiBody.Joints.Spherical")
        elif joint.kind == "U":
            name = self.declare("MultiBody.Joints.Universal", f"n_a={self.axis(a, joint.axis)}",
                                f"n_b={self.axis(a, joint.other)}", "phi_a(start=0)", "phi_b(start=0)")
        elif joint.closes_plane and self.chance(0.3):
            name = self.declare("MultiBody.Joints.RevolutePlanarLoopConstraint", f"n={self.axis(a, joint.axis)}")
        else:
            name, b = self.write_coordinate(joint, a)
        self.attach(joint.a, f"{name}.frame_a", a)
        self.attach(joint.b, f"{name}.frame_b", b)

    def write_coordinate(self, joint: Joint, a: Frame) -> tuple[str, Frame]:
        sign = -1 if self.chance() else 1
        axis, value = joint.axis.times(sign), self.random.uniform(-3, 3) if self.chance() else 0
        if joint.kind == "R":
            b = Frame(a.origin, [turned(v, axis, value) for v in a.axes] if value else a.axes)
            kind, line, q, speed, unit = "Revolute", "Rotational", "phi", "w", 1.0
        else:
            value /= 3
            b = Frame(a.origin.plus(axis, value), a.axes)
            kind, line, q, speed, unit = "Prismatic", "Translational", "s", "v", self.scale
        n = f"n={self.axis(a, axis)}"
        if not joint.driver:
            guess = value + (0 if self.plain else self.random.uniform(-0.3, 0.3) * self.swing)
            return self.declare(f"MultiBody.Joints.{kind}", n, f"{q}(start={guess * unit!r})"), b
        name = self.declare(f"MultiBody.Joints.{kind}", n, "useAxisFlange=true",
                            f"{q}(start={value * unit!r}, fixed=true, nominal={unit!r})",
                            f"{speed}(fixed=true, nominal={unit!r})",
                            *(["stateSelect=StateSelect.always"] if self.chance() or joint.is_state else []))
        stiffness, rest = STIFFNESS * (self.scale / unit)**2, (value + sign * self.swing / 2) * unit
        spring = self.declare(f"{line}.Components.Spring", f"c={stiffness!r}", f"{q}_rel0={rest!r}")
        self.connect(f"{name}.support", f"{spring}.flange_a")
        self.connect(f"{name}.axis", f"{spring}.flange_b")
        self.energies.append(f"{stiffness / 2!r}*({name}.{q} - ({rest!r}))^2")
        return name, b

    def add_point_energy(self, mass: float, position: str, velocity: str) -> None:
        self.energies.append(f"{mass!r}*({velocity}*{velocity}/2 - {array(self.gravity())}*{position})")

    def write_body(self, body: Body, index: int) -> None:
        frame, at = self.frames[body], self.connectors[body][0]
        self.declarations.append(f"output Real pose{index}[4,3] = cat(1, {{{at}.r_0}}, {at}.R.T);")
        if not body.mass:
            return
        axes = [into(frame.axes, axis) for axis in body.principal_axes]
        inertia = [f"I_{i + 1}{j + 1}={dot(body.moments, (e[i] * e[j] for e in axes)) * self.scale**2!r}"
                   for i in range(3) for j in range(i + 1)]
        starts = [f"angles_start={array(cardan_angles([out_of(self.tilt, axis) for axis in frame.axes]))}"]
        if body is self.mechanism.base:
            origin, held = array(out_of(self.tilt, frame.origin).times(self.scale)), "each fixed=true, each nominal"
            starts += [f"r_0(start={origin}, {held}={self.scale!r})", f"v_0({held}={self.scale!r})",
                       "angles_fixed=true", "w_0_fixed=true", "enforceStates=true"]
        name = self.declare("MultiBody.Parts.Body", f"m={body.mass!r}", *inertia, *starts,
                            f"r_CM={array(into(frame.axes, body.centre.minus(frame.origin)).times(self.scale))}")
        self.connectors[body].append(f"{name}.frame_a")
        turn = f"{name}.frame_a.R.T"
        self.add_point_energy(body.mass, f"({name}.r_0 + {name}.r_CM*{turn})",
                              f"({name}.v_0 + cross({name}.w_a, {name}.r_CM)*{turn})")
        self.energies.append(f"{name}.w_a*({name}.I*{name}.w_a)/2")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    kind_, seed_, base_, scramble_ = [*sys.argv[1:], *("fixed", "0")[len(sys.argv) - 3:]]
    print(Writing(draw(kind_, int(seed_), base_), int(scramble_)).text())
