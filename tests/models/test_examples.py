"""Every example runs, and those whose answer is known give it."""
import math
from pathlib import Path

from program import EXAMPLES, ModelTest, report, simulate, spread

CLOSED_FORM = ("slider_crank", "fourbar_planar", "engine_v6", "fourbar", "fourbar_ssp", "macpherson", "delta_robot",
               "walking_linkage", "cardan_shaft", "quarter_car", "front_axle", "car")


def example(name: str) -> Path:
    return EXAMPLES / f"{name}.mdl"


class Examples(ModelTest):
    def test_each_runs_and_moves(self) -> None:
        paths = sorted(EXAMPLES.glob("*.mdl"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.stem):
                signals = simulate(path, tolerance=1e-6).signals
                self.assertTrue(all(math.isfinite(value) for values in signals.values() for value in values))
                self.assertTrue(any(spread(values) > 0 for name, values in signals.items() if name != "time"))

    def test_loops_are_closed_form_and_agree_with_iteration(self) -> None:
        for name in CLOSED_FORM:
            with self.subTest(name):
                analytic, numeric = simulate(example(name)), simulate(example(name), "--loops", "numeric")
                self.assertEqual(analytic.stats["loop_iterations"], 0)
                self.assertGreater(numeric.stats["loop_iterations"], 0)
                self.assert_same(analytic.signals, numeric.signals, 1e-4)

    def test_compare_reports_a_ratio(self) -> None:
        comparison = report("compare", example("quarter_car"), "--tolerance", "1e-8")
        self.assertGreater(comparison["speedup"], 0)
        self.assertLess(comparison["max_difference"], 1e-4)

    def test_pendulum_tension(self) -> None:
        run = simulate(example("pendulum"))
        self.assertLess(min(run["x"]), -0.49)
        self.assert_close(run["tension"], [-3 * 9.81 * y / 0.5 for y in run["y"]], 1e-4)

    def test_ball_bounces_on_time(self) -> None:
        run = simulate(example("bouncing_ball"))
        fall = math.sqrt(2 / 9.81)
        impacts = [fall * (9 - 8 * 0.8**n) for n in range(20)]
        self.assertEqual(run["bounces"], [sum(impact < t for impact in impacts) for t in run["time"]])

    def test_fourbar_is_the_same_from_an_assembly(self) -> None:
        joints = simulate(example("fourbar"))
        self.assert_same(simulate(example("fourbar_ssp")).signals, joints.signals, 1e-5)
        pins = [(0.5 * math.cos(q) - 0.1 * math.sin(q), 0.5 * math.sin(q) + 0.1 * math.cos(q))
                for q in joints["crankAngle"]]
        self.assert_close(joints["travel"], [math.sqrt(1.1 - (y - 0.2)**2 - z**2) - 1.2 for y, z in pins], 1e-12)

    def test_cardan_joints_cancel(self) -> None:
        run = simulate(example("cardan_shaft"))
        self.assertGreater(run["inputAngle"][-1], 4 * math.pi)
        self.assert_close(run["outputAngle"], run["inputAngle"], 1e-10)
        ratios = [math.cos(0.5) / (1 - (math.sin(0.5) * math.sin(q))**2) for q in run["inputAngle"]]
        self.assert_close(run["speedRatio"], ratios, 1e-10)

    def test_delta_forearm_keeps_its_length(self) -> None:
        run = simulate(example("delta_robot"))
        lengths = [math.hypot(x - 0.15 - 0.3 * math.cos(q), y, z + 0.3 * math.sin(q))
                   for x, y, z, q in zip(run["x"], run["y"], run["z"], run["armAngle"])]
        self.assert_close(lengths, [0.7] * len(lengths), 1e-12)

    def test_walking_foot_stays_level_for_its_stride(self) -> None:
        run = simulate(example("walking_linkage"))
        stride = [x for x, y in zip(run["x"], run["y"]) if y < min(run["y"]) + 0.01]
        self.assertGreater(spread(stride), 0.7 * spread(run["x"]))
