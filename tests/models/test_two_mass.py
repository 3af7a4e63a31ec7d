"""The two-mass examples against their modal solution, with each solver."""
import math
from collections.abc import Callable

from program import EXAMPLES, ModelTest, simulate

SOLVERS = ("bdf", "adams", "erk", "ida")
CHAINS = ({"m1": 1.0, "m2": 1.0, "k1": 1.0, "k2": 1.0}, {"m1": 2.0, "m2": 0.5, "k1": 3.0, "k2": 7.0})

Response = Callable[[float, float], float]  # of q'' + w^2 q = force(t), from w and t


def modes(m1: float, m2: float, k1: float, k2: float) -> list[tuple[float, float, float]]:
    """Each mode's frequency and its shape, scaled to unit modal mass."""
    half_sum = (k1 / m1 + (k1 + k2) / m2) / 2
    half_gap = math.sqrt(half_sum**2 - k1 * k2 / (m1 * m2))
    result = []
    for square in (half_sum - half_gap, half_sum + half_gap):
        ratio = 1 - square * m1 / k1
        norm = math.sqrt(m1 + m2 * ratio**2)
        result.append((math.sqrt(square), 1 / norm, ratio / norm))
    return result


def step(w: float, t: float) -> float:
    return (1 - math.cos(w * t)) / w**2


class TwoMass(ModelTest):
    def check(self, example: str, response: Response) -> None:
        for solver in SOLVERS:
            for chain in CHAINS:
                with self.subTest(solver=solver, chain=chain):
                    run = simulate(EXAMPLES / example, "--solver", solver, tolerance=1e-10, **chain)
                    for mass in (1, 2):
                        exact = [sum(mode[1] * mode[mass] * response(mode[0], t) for mode in modes(**chain))
                                 for t in run["time"]]
                        self.assert_close(run[f"x{mass}"], exact, 1e-6, f"x{mass}")

    def test_step(self) -> None:
        self.check("two_mass_step.mdl", step)

    def test_step_as_blocks(self) -> None:
        self.check("two_mass_blocks.mdl", step)

    def test_impulse(self) -> None:
        self.check("two_mass_impulse.mdl", lambda w, t: math.sin(w * max(0, t - 1)) / w)

    def test_sine(self) -> None:
        self.check("two_mass_sine.mdl", lambda w, t: (math.sin(2 * t) - 2 / w * math.sin(w * t)) / (w**2 - 4))
