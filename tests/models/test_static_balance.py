"""`--steady` on mechanisms: through loops and tyre contact, to a stable rest, or to a refusal that names the cause."""
import math

from program import EXAMPLES, HERE, LOOP_MODES, ModelTest, Refused, report, simulate, spread

QUARTER_CAR = EXAMPLES / "quarter_car.mdl"
WEIGHT = (375 + 3.8 + 14 + 1.6 + 21) * 9.81


class StaticBalance(ModelTest):
    def test_an_upright_pendulum_falls_to_the_bottom(self) -> None:
        run = simulate(EXAMPLES / "pendulum.mdl", "--steady", "--set", "x.start=0.01", "--set", "y.start=0.4999")
        self.assert_close(run["y"], [-0.5] * len(run["time"]), 1e-9)

    def test_a_linkage_hangs_where_its_weight_does_no_work(self) -> None:
        def height(crank: float) -> float:
            """Of the three bars' centres, weighted by their masses, which go with the cubes of their lengths."""
            pin = 3 * complex(math.cos(crank), math.sin(crank))
            gap = abs(4 - pin)
            turn = math.acos((2**2 + gap**2 - 3**2) / (4 * gap))
            return min(27 * pin.imag / 2 + 8 * (pin + knee).imag / 2 + 27 * knee.imag / 2 for knee in
                       (pin + 2 * (4 - pin) / gap * complex(math.cos(turn), side * math.sin(turn)) for side in (1, -1)))
        for loops in LOOP_MODES:
            run = simulate(HERE / "singular_mechanisms.mdl", "--model", "Falling", "--steady", "--loops", loops,
                           "--set", "main.phi.start=-1.2", "--set", "pivot.phi.start=1.2",
                           "--set", "crankPin.phi.start=1.2", "--set", "rockerPin.phi.start=-1.9")
            crank = run["crankAngle"][0]
            self.assertLess(spread(run["crankAngle"]), 1e-9)
            self.assertLess(height(crank), min(height(crank - 1e-4), height(crank + 1e-4)))

    def test_a_tyre_finds_the_road_from_above_and_below(self) -> None:
        for loops in LOOP_MODES:
            for start in (0.5, 0, -0.2):
                with self.subTest(loops=loops, start=start):
                    run = simulate(QUARTER_CAR, "--steady", "--loops", loops, "--set", f"heave.s.start={start}",
                                   bumpHeight=0)
                    self.assert_close(run["tyreLoad"], [WEIGHT] * len(run["time"]), 1e-3)

    def test_other_commands_start_there_too(self) -> None:
        self.assertTrue(report("compare", QUARTER_CAR, "--steady", "--repeat", "1")["agree"])
        near, far = (report("linearize", QUARTER_CAR, "--steady", "--set", f"heave.s.start={start}")["eigenvalues"]
                     for start in (0, 0.5))
        self.assert_close([part for value in near for part in value], [part for value in far for part in value], 1e-6)

    def test_a_driven_crank_has_no_rest(self) -> None:
        with self.assertRaisesRegex(Refused, r"no steady state.*main\.w"):
            simulate(EXAMPLES / "slider_crank.mdl", "--steady")
