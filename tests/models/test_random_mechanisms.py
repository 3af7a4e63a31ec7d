"""Seeded random mechanisms: closed form, right, and the same however they are written.

ASSUR_SEEDS sets how many of each kind are drawn. `python3 writing.py KIND SEED BASE SCRAMBLE` prints one.
"""
import math
import os
from random import Random

from geometry import IDENTITY
from kinds import PLANAR, SPATIAL, draw
from program import LOOP_MODES, ModelTest, Run, report, simulate, spread
from writing import SCALES, STIFFNESS, Writing

SEEDS = range(int(os.environ.get("ASSUR_SEEDS", "2")))
ROUNDING = 1e-11  # at unit size, after the loss of digits in a pose that is a hundredth from singular
NEWTON = 1e-8
INTEGRATION = 1e-4  # of the swing


def hand_written(unknowns: tuple[str, str], seed: int) -> tuple[str, float]:
    """A loop of four vectors as two bare equations, driven by the first angle; and the energy of its swing."""
    random, scale = Random(f"{unknowns} {seed}"), SCALES[seed % len(SCALES)]
    second = random.uniform(-math.pi, math.pi)
    skew = random.uniform(1, 2) if unknowns == ("a1", "a2") else random.uniform(-0.5, 0.5)
    start = {"a0": random.uniform(-math.pi, math.pi), "a1": second, "a2": second + random.choice((-1, 1)) * skew,
             **{f"l{i}": scale * random.uniform(0.8, 1.5) for i in range(3)}}
    coordinates = ["a0", *unknowns]
    names = {key: f"q{number}" for key, number in zip(start, random.sample(range(99), 6))}
    declarations = [f"parameter Real {names[key]} = {start[key]!r};" for key in start if key not in coordinates]
    equations, energies, gaps = [], [], []
    for trig in (math.cos, math.sin):
        terms = [f"{names[f'l{i}']}*{trig.__name__}({names[f'a{i}']})" for i in range(3)]
        terms.append(f"({-sum(start[f'l{i}'] * trig(start[f'a{i}']) for i in range(3))!r})")
        random.shuffle(terms)
        cut = random.randint(1, 4)
        equations.append(f"{' + '.join(terms[:cut])} = {' - '.join(['0', *terms[cut:]])};")
        gaps.append(f"({' + '.join(terms)})^2")
    for key in coordinates:
        q, angle, length = names[key], names["a" + key[1]], names["l" + key[1]]
        unit, driver = scale if key[0] == "l" else 1, key == "a0"
        mass = random.uniform(0.5, 2) * (scale / unit)**2
        guess = start[key] + (0 if driver else random.uniform(-0.1, 0.1) * unit)
        declarations += [f"output Real {q}(start={guess!r}, fixed={str(driver).lower()});",
                         f"Real v{q}(fixed={str(driver).lower()}) = der({q});"]
        force = f"fx*cos({angle}) + fy*sin({angle})" if key[0] == "l" else \
            f"{length}*(fy*cos({angle}) - fx*sin({angle}))"
        spring = f"{STIFFNESS * scale**2!r}*({start[key] + 0.05!r} - {q})" if driver else "0"
        equations.append(f"{mass!r}*der(v{q}) = {spring} + {force};")
        energies.append(f"{mass / 2!r}*v{q}^2 + {spring}*({start[key] + 0.05!r} - {q})/2")
    lines = [*random.sample(declarations, len(declarations)), "Real fx, fy;",
             f"output Real energy = ({' + '.join(energies)})/{scale**2!r};",
             f"output Real gap = sqrt({' + '.join(gaps)})/{scale!r};", "equation", *random.sample(equations, 5)]
    return "\n".join(["model Loop", *lines, "annotation(experiment(StopTime=1, Interval=0.04));", "end Loop;"]), \
        STIFFNESS * 0.05**2 / 2


class RandomMechanisms(ModelTest):
    def check_run(self, writing: Writing, loops: str, closed_form: bool) -> list[float]:
        """Checks what one run can show, and gives the paths of points on every body."""
        run = simulate(writing.text(), "--loops", loops, tolerance=1e-10)
        explicit = closed_form and loops == "analytic"
        self.assertEqual(run.stats["loop_iterations"] == 0, explicit, "whether the loops are explicit")
        self.assertLess(spread(run["energy"]), INTEGRATION * STIFFNESS * writing.swing**2 / 8, "energy")
        paths: list[float] = []
        for row in range(len(run["time"])):
            poses = {body: writing.pose(run.signals, row, body) for body in writing.mechanism.bodies()}
            self.assertLess(writing.mechanism.closure_error(poses.__getitem__), ROUNDING if explicit else NEWTON, "gap")
            paths += [shift for pose in poses.values() for p in IDENTITY for shift in pose.point(p).minus(p)]
        self.assert_close(paths[:9 * len(poses)], [0.0] * 9 * len(poses), 1e-7, "the first pose")
        self.assertGreater(spread(paths), writing.swing / 4, "motion")
        return paths

    def check(self, *kinds: str, base: str = "fixed", closed_form: bool = True) -> None:
        for number, kind in enumerate(kinds):
            for seed in SEEDS:
                mechanism, first = draw(kind, seed, base), None
                for scramble in (0, 1 + 2 * seed + 10 * number, 2 + 2 * seed + 10 * number):
                    for loops in LOOP_MODES:
                        with self.subTest(f"writing.py {kind} {seed} {base} {scramble}", loops=loops):
                            writing = Writing(mechanism, scramble)
                            paths = self.check_run(writing, loops, closed_form)
                            first = first or paths
                            self.assert_close(paths, first, INTEGRATION * writing.swing, "a point's path")

    def test_spatial_groups(self) -> None:
        self.check(*SPATIAL)

    def test_planar_groups(self) -> None:
        self.check(*PLANAR)

    def test_spherical_fourbar(self) -> None:
        self.check("spherical_fourbar", "cardan")

    def test_parallel_robot(self) -> None:
        self.check("parallel_robot")

    def test_bodies_on_balls_and_rods(self) -> None:
        self.check("wishbones", "strut")

    def test_rods_that_meet(self) -> None:
        self.check("paired_rods")

    def test_chains_and_fans(self) -> None:
        self.check("spatial_chain", "spatial_fan", "planar_chain", "planar_fan")

    def test_sprung_base(self) -> None:
        self.check("SSR", "UPS", "RRP", "strut", base="sprung")

    def test_free_base(self) -> None:
        self.check("USR", "RRR", "wishbones", base="free")

    def test_nearly_planar_stays_spatial(self) -> None:
        self.check("nearly_planar")

    def test_nearly_a_ball_iterates(self) -> None:
        self.check("nearly_a_ball", closed_form=False)

    def test_bennett_linkage(self) -> None:
        self.check("bennett")

    def test_five_links_iterate(self) -> None:
        self.check("five_links", closed_form=False)

    def test_triad_iterates_and_its_dyad_does_not(self) -> None:
        self.check("triad", closed_form=False)
        for seed in SEEDS:
            loops = report("explain", Writing(draw("triad", seed), 1 + seed).text())["loops"]
            self.assertEqual([loop["kind"] for loop in loops if loop["closed_form"]], ["RRR"])

    def test_hand_written_closures(self) -> None:
        for unknowns in (("a1", "a2"), ("a1", "l2"), ("a1", "l1")):
            for seed in range(2 * len(SEEDS)):
                text, energy = hand_written(unknowns, seed)
                with self.subTest(unknowns=unknowns, seed=seed, text=text):
                    runs: list[Run] = [simulate(text, "--loops", loops, tolerance=1e-10) for loops in LOOP_MODES]
                    self.assertEqual([run.stats["loop_iterations"] > 0 for run in runs], [False, True])
                    for run, limit in zip(runs, (ROUNDING, NEWTON)):
                        self.assertLess(max(run.signals.pop("gap")), limit)
                        self.assert_close(run.signals.pop("energy"), [energy] * len(run["time"]), INTEGRATION * energy)
                    self.assert_same(runs[0].signals, runs[1].signals, INTEGRATION)
