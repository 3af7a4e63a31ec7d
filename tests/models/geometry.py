"""Vectors and rotations in space. A rotation's rows are the axes of a frame, as in MultiBody's R.T."""
import math
from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple


class Vector(NamedTuple):
    x: float
    y: float
    z: float

    def plus(self, other: "Vector", factor: float = 1) -> "Vector":
        return Vector(*(a + factor * b for a, b in zip(self, other)))

    def minus(self, other: "Vector") -> "Vector":
        return self.plus(other, -1)

    def times(self, factor: float) -> "Vector":
        return Vector(*(factor * a for a in self))

    def cross(self, other: "Vector") -> "Vector":
        return Vector(self.y * other.z - self.z * other.y, self.z * other.x - self.x * other.z,
                      self.x * other.y - self.y * other.x)

    def unit(self) -> "Vector":
        return self.times(1 / math.hypot(*self))


ORIGIN, X, Y, Z = Vector(0, 0, 0), Vector(1, 0, 0), Vector(0, 1, 0), Vector(0, 0, 1)
Rotation = Sequence[Vector]
IDENTITY: Rotation = (X, Y, Z)


def dot(a: Iterable[float], b: Iterable[float]) -> float:
    return sum(x * y for x, y in zip(a, b))


def into(frame: Rotation, v: Vector) -> Vector:
    return Vector(*(dot(axis, v) for axis in frame))


def out_of(frame: Rotation, v: Vector) -> Vector:
    return Vector(*(dot(column, v) for column in zip(*frame)))


def turned(v: Vector, axis: Vector, angle: float) -> Vector:
    along = axis.times(dot(axis, v))
    return along.plus(v.minus(along), math.cos(angle)).plus(axis.cross(v), math.sin(angle))


def frame_along(x: Vector) -> Rotation:
    z = x.cross(min(IDENTITY, key=lambda axis: abs(dot(axis, x)))).unit()
    return x, z.cross(x), z


def cardan_angles(frame: Rotation) -> Vector:
    """The turns about x, the new y and the newest z that reach the frame."""
    return Vector(math.atan2(-frame[2].y, frame[2].z), math.asin(max(-1, min(1, frame[2].x))),
                  math.atan2(-frame[1].x, frame[0].x))


def random_point(random: Random) -> Vector:
    return Vector(*(random.uniform(-1, 1) for _ in range(3)))


def random_direction(random: Random) -> Vector:
    return Vector(*(random.gauss(0, 1) for _ in range(3))).unit()


def random_rotation(random: Random) -> Rotation:
    x, angle = random_direction(random), random.uniform(-math.pi, math.pi)
    return [turned(axis, x, angle) for axis in frame_along(x)]


def least_singular_value(rows: list[list[float]]) -> float:
    """By inverse iteration on the Cholesky factor of the normal matrix; zero where the columns are dependent."""
    columns = list(zip(*rows))
    factor: list[list[float]] = []
    for column in columns:
        row: list[float] = []
        for earlier, above in zip(columns, factor):
            row.append((dot(column, earlier) - dot(row, above)) / above[-1])
        pivot = dot(column, column) - dot(row, row)
        if pivot < 1e-10:
            return 0
        factor.append([*row, math.sqrt(pivot)])
    vector, growth = [math.sin(i + 1) for i in range(len(factor))], 1.0
    for _ in range(8):
        forward: list[float] = []
        for row, value in zip(factor, vector):
            forward.append((value - dot(row, forward)) / row[-1])
        for i in reversed(range(len(factor))):
            forward[i] /= factor[i][-1]
            forward[:i] = [value - forward[i] * entry for value, entry in zip(forward[:i], factor[i])]
        growth = math.hypot(*forward)
        vector = [value / growth for value in forward]
    return 1 / math.sqrt(growth)
