"""Random mechanisms of each kind, drawn around an assembled pose that is far from singular."""
import math
from collections.abc import Callable
from random import Random

from geometry import ORIGIN, Vector, Z, frame_along, random_direction, random_point, random_rotation, turned
from mechanism import Body, Joint, Mechanism

SPATIAL = ("SSR", "SSP", "USR", "USP", "UPS")
PLANAR = ("RRR", "RRP", "RPR", "PRP", "RPP")
DRAWS = 30


class Builder:
    def __init__(self, random: Random, base: str) -> None:
        """The base is "fixed", "sprung" on two joints, or "free"."""
        self.random = random
        self.mechanism = Mechanism(self.body() if base == "free" else Body())
        self.base = self.mechanism.base
        for kind in "PR" if base == "sprung" else "":
            self.base = self.join(kind, self.base, self.body(), driver=True).b

    def body(self, may_be_massless: bool = False) -> Body:
        if may_be_massless and self.random.random() < 0.3:
            return Body()
        mass = self.random.uniform(0.5, 2)
        moments = Vector(*(mass * self.random.uniform(0.06, 0.11) for _ in range(3)))
        return Body(mass, random_point(self.random), moments, random_rotation(self.random))

    def join(self, kind: str, a: Body, b: Body, *, planar: bool = False, point: Vector | None = None,
             axis: Vector | None = None, driver: bool = False) -> Joint:
        axis = axis or random_direction(self.random)
        if planar:
            axis = Z if kind == "R" else axis._replace(z=0).unit()
        joint = Joint(kind, a, b, point or random_point(self.random), axis, driver=driver)
        if kind == "U":
            joint.other = turned(frame_along(axis)[1], axis, self.random.uniform(-math.pi, math.pi))
        if kind == "rod":
            joint.other, joint.mass = random_point(self.random), self.random.choice((0, self.random.uniform(0.5, 2)))
        self.mechanism.joints.append(joint)
        return joint

    def crank(self, planar: bool = False, point: Vector | None = None) -> Body:
        return self.join("R", self.base, self.body(), planar=planar, point=point, driver=True).b

    def group(self, kind: str, start: Body) -> Body:
        """Three joints from a known body to the base. Gives the link next to the base."""
        last = self.body()
        if kind.startswith("SS"):
            self.join("rod", start, last)
            self.join(kind[2], self.base, last)
            return last
        first = self.body(may_be_massless=True)
        joints = [self.join(letter, a, b, planar=kind in PLANAR)
                  for letter, a, b in zip(kind, (start, first, last), (first, last, self.base))]
        hinges = [joint for joint in joints if joint.kind == "R"]
        if kind in PLANAR:
            self.random.choice(hinges).closes_plane = True
        return last


def single(kind: str) -> Callable[[Builder], None]:
    def build(builder: Builder) -> None:
        builder.group(kind, builder.crank(kind in PLANAR))
    return build


def several(family: tuple[str, ...], chained: bool) -> Callable[[Builder], None]:
    def build(builder: Builder) -> None:
        start = builder.crank(family == PLANAR)
        for kind in builder.random.sample(family, 2 if chained else 3):
            last = builder.group(kind, start)
            start = last if chained else start
    return build


def spherical_fourbar(builder: Builder) -> None:
    links = [builder.crank(point=ORIGIN), builder.body(may_be_massless=True), builder.body(), builder.base]
    for a, b in zip(links, links[1:]):
        axis = random_direction(builder.random)
        builder.join("R", a, b, axis=axis, point=axis.times(builder.random.uniform(-1, 1)))


def cardan(builder: Builder) -> None:
    """Two shafts whose axes meet in a universal joint, each normal to one arm of the cross."""
    joint = builder.join("U", builder.body(), builder.body(), point=ORIGIN)
    for shaft, arm in ((joint.a, joint.axis), (joint.b, joint.other)):
        axis = arm.cross(random_direction(builder.random)).unit()
        builder.join("R", builder.base, shaft, axis=axis, point=axis.times(builder.random.uniform(-1, 1)),
                     driver=shaft is joint.a)


def parallel_robot(builder: Builder) -> None:
    """A platform with three freedoms of its own, and three legs that follow it."""
    platform = builder.base
    for kind in builder.random.choice(("PPP", "PPR", "RRP")):
        platform = builder.join(kind, platform, builder.body(), driver=True).b
    for kind in builder.random.choices(SPATIAL, k=3):
        builder.group(kind, platform)


def triad(builder: Builder) -> None:
    """A planar group of the third class, which has no closed form, on a dyad, which has one."""
    plate = builder.body()
    for holder in (builder.group("RRR", builder.crank(planar=True)), builder.base, builder.base):
        builder.join("R", builder.join("R", holder, builder.body(), planar=True).b, plate, planar=True)
    for joint in builder.mechanism.joints:
        joint.is_state = joint.driver


def upright(builder: Builder) -> Body:
    """A body with a ball on the crank and a rod to the base, which leaves it two freedoms."""
    body = builder.join("S", builder.crank(), builder.body()).b
    builder.join("rod", builder.base, body)
    return body


def wishbones(builder: Builder) -> None:
    builder.join("S", upright(builder), builder.join("R", builder.base, builder.body()).b)


def strut(builder: Builder) -> None:
    builder.join("S", builder.join("P", upright(builder), builder.body()).b, builder.base)


def paired_rods(builder: Builder) -> None:
    """Two rods that meet in one ball act as a wishbone."""
    body = upright(builder)
    builder.join("rod", builder.base, body).other = builder.join("rod", builder.base, body).other


def five_links(builder: Builder) -> None:
    """No closed form. The telescope is the spring."""
    body = builder.body()
    for _ in range(5):
        builder.join("rod", builder.base, body)
    tube = builder.join("U", builder.base, builder.body()).b
    builder.join("S", builder.join("P", tube, builder.body(), driver=True).b, body)


def nearly_a_ball(builder: Builder) -> None:
    """A USR group in which one of the ball's three axes misses the others by a thousandth: no closed form."""
    link = builder.join("U", builder.crank(), builder.body()).b
    centre, axes = random_point(builder.random), random_rotation(builder.random)
    for axis, miss, body in zip(axes, (0, 0, 1e-3), (Body(), Body(), builder.body())):
        link = builder.join("R", link, body, axis=axis, point=centre.plus(axes[0].plus(axes[1]), miss)).b
    builder.join("R", builder.base, link)


def nearly_planar(builder: Builder) -> None:
    """An SSR group whose axis is a milliradian from parallel to the crank's."""
    builder.group("SSR", builder.crank(planar=True))
    builder.mechanism.joints[-1].axis = Vector(1e-3, 0, 1).unit()


def bennett(builder: Builder) -> None:
    """A skew quadrilateral with equal opposite sides, and each axis normal to the two sides at its corner."""
    corners = [random_point(builder.random), random_point(builder.random)]
    corners += [Vector(-corner.x, -corner.y, corner.z) for corner in corners]
    links = [builder.base, builder.body(), builder.body(), builder.body()]
    for i, corner in enumerate(corners):
        axis = corners[i - 1].minus(corner).cross(corners[i - 3].minus(corner)).unit()
        builder.join("R", links[i], links[i - 3], point=corner, axis=axis, driver=i == 0)


KINDS: dict[str, Callable[[Builder], None]] = {
    **{kind: single(kind) for kind in SPATIAL + PLANAR},
    "spatial_chain": several(SPATIAL, chained=True), "spatial_fan": several(SPATIAL, chained=False),
    "planar_chain": several(PLANAR, chained=True), "planar_fan": several(PLANAR, chained=False),
    **{build.__name__: build for build in (spherical_fourbar, cardan, parallel_robot, wishbones, strut, paired_rods,
                                           triad, five_links, nearly_a_ball, nearly_planar, bennett)},
}


def draw(kind: str, seed: int, base: str = "fixed") -> Mechanism:
    """The most regular of several random mechanisms."""
    random = Random(f"{kind} {base} {seed}")
    builders = [Builder(random, base) for _ in range(DRAWS)]
    for builder in builders:
        KINDS[kind](builder)
    return max((builder.mechanism for builder in builders), key=Mechanism.regularity)
