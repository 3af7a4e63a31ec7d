"""Dead centres, lock-ups, idle spins and loops that almost close: passed, or refused in the user's terms."""
import math
import re

from program import HERE, LOOP_MODES, ModelTest, Refused, Run, simulate, spread

JOINTS = "crankPin|rockerPin|pivot"


def run_model(name: str, loops: str, *options: str) -> Run:
    return simulate(HERE / "singular_mechanisms.mdl", "--model", name, "--loops", loops, *options)


class SingularMechanisms(ModelTest):
    def assert_slider_crank(self, run: Run) -> None:
        strokes = [0.3 * math.cos(q) + math.sqrt(1 - (0.3 * math.sin(q))**2) for q in run["angle"]]
        self.assert_close(run["stroke"], strokes, 1e-8)

    def test_dead_centres_are_passed(self) -> None:
        for loops in LOOP_MODES:
            with self.subTest(loops):
                run = run_model("DeadCentre", loops)
                self.assert_slider_crank(run)
                self.assertTrue(all(0 < b - a < 0.1 for a, b in zip(run["angle"], run["angle"][1:])))
                self.assertGreater(run["angle"][-1], 4 * math.pi)
                self.assertLess(spread(run["energy"]), 1e-5 * run["energy"][0])

    def test_lock_up_gives_its_time_and_joints(self) -> None:
        for loops in LOOP_MODES:
            with self.subTest(loops):
                with self.assertRaisesRegex(Refused, JOINTS) as refusal:
                    run_model("LockUp", loops)
                numbers = [float(word) for word in re.findall(r"\d+\.\d+", str(refusal.exception))]
                self.assertTrue(any(abs(number - (math.pi / 2 - 0.7)) < 2e-3 for number in numbers), refusal.exception)

    def test_a_milliradian_from_planar_is_not_planar(self) -> None:
        for loops in LOOP_MODES:
            with self.subTest(loops):
                self.assertGreater(spread(run_model("Falling", loops)["crankAngle"]), 0.01)
                with self.assertRaisesRegex(Refused, JOINTS):
                    run_model("Falling", loops, "--set", "tilt=0.001")

    def test_idle_spin_is_handled_or_its_fix_is_named(self) -> None:
        for loops in LOOP_MODES:
            with self.subTest(loops):
                try:
                    self.assert_slider_crank(run_model("IdleSpin", loops))
                except Refused as refusal:
                    self.assertRegex(str(refusal), "bigEnd.*wrist.*spin idly.*universal joint")

    def test_a_spin_without_inertia_is_refused(self) -> None:
        for loops in LOOP_MODES:
            with self.subTest(loops), self.assertRaisesRegex(Refused, "spin idly.*moment of inertia"):
                run_model("SlenderRod", loops)
