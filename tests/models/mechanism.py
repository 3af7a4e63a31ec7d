"""A mechanism as bare geometry: bodies and joints in one assembled pose of about unit size, with no way of writing."""
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from geometry import IDENTITY, ORIGIN, Rotation, Vector, dot, frame_along, least_singular_value, out_of


@dataclass(eq=False)
class Body:
    mass: float = 0
    centre: Vector = ORIGIN
    moments: Vector = ORIGIN
    principal_axes: Rotation = IDENTITY


@dataclass(eq=False)
class Joint:
    kind: str  # R, P, S, U, or "rod": a ball at each end
    a: Body
    b: Body
    point: Vector
    axis: Vector = ORIGIN  # for U, the one fixed in a
    other: Vector = ORIGIN  # for U, the axis fixed in b; for a rod, its end on b
    mass: float = 0  # at the middle of a rod
    driver: bool = False  # one of the independent coordinates; it has a spring, and starts at rest
    is_state: bool = False  # a driver that must be a state, though another might give a closed form
    closes_plane: bool = False  # a planar loop constraint could stand for it


@dataclass
class Pose:
    """How a body has moved since the assembled pose."""
    shift: Vector
    turn: Rotation

    def direction(self, v: Vector) -> Vector:
        return out_of(self.turn, v)

    def point(self, p: Vector) -> Vector:
        return self.shift.plus(self.direction(p))


@dataclass
class Mechanism:
    base: Body = field(default_factory=Body)  # the ground if it has no mass, and otherwise free in space
    joints: list[Joint] = field(default_factory=list)

    def bodies(self) -> list[Body]:
        return list(dict.fromkeys([self.base, *(body for joint in self.joints for body in (joint.a, joint.b))]))

    def regularity(self) -> float:
        """The least singular value of the constraints' Jacobian with the drivers held: zero at a singular pose."""
        moving = self.bodies()[1:]
        rows = []
        for joint in self.joints:
            end = joint.other if joint.kind == "rod" else joint.point
            for force, torque in reactions(joint):
                wrenches = {joint.a: [-v for v in (*force, *torque.plus(joint.point.cross(force)))],
                            joint.b: [*force, *torque.plus(end.cross(force))]}
                rows.append([v for body in moving for v in wrenches.get(body, [0.0] * 6)])
        return least_singular_value(rows)

    def closure_error(self, pose_of: Callable[[Body], Pose]) -> float:
        return max(gap(joint, pose_of(joint.a), pose_of(joint.b)) for joint in self.joints)


def reactions(joint: Joint) -> Iterator[tuple[Vector, Vector]]:
    """The forces and torques that a joint can carry."""
    if joint.kind == "rod":
        yield joint.other.minus(joint.point).unit(), ORIGIN
        return
    slides, turns = (joint.kind == kind and not joint.driver for kind in "PR")
    yield from ((force, ORIGIN) for force in (frame_along(joint.axis)[1:] if slides else IDENTITY))
    if joint.kind == "U":
        yield ORIGIN, joint.axis.cross(joint.other)
    elif joint.kind != "S":
        yield from ((ORIGIN, torque) for torque in (frame_along(joint.axis)[1:] if turns else IDENTITY))


def gap(joint: Joint, a: Pose, b: Pose) -> float:
    """How far two poses are from what the joint between them allows."""
    if joint.kind == "rod":
        return abs(math.dist(a.point(joint.point), b.point(joint.other)) - math.dist(joint.point, joint.other))
    apart = b.point(joint.point).minus(a.point(joint.point))
    if joint.kind == "S":
        return math.hypot(*apart)
    if joint.kind == "P":
        return math.hypot(*apart.cross(a.direction(joint.axis)), *map(math.dist, a.turn, b.turn))
    if joint.kind == "U":
        return math.hypot(*apart, dot(a.direction(joint.axis), b.direction(joint.other)) - dot(joint.axis, joint.other))
    return math.hypot(*apart, math.dist(a.direction(joint.axis), b.direction(joint.axis)))
