"""Modes that leave unknowns open, roots that vanish, and postures where two assemblies meet."""
import math

from program import EXAMPLES, HERE, LOOP_MODES, ModelTest, Refused, Run, report, simulate

MODELS = HERE / "hybrid.mdl"


def run_model(name: str, *options: str) -> Run:
    return simulate(MODELS, "--model", name, *options)


class Hybrid(ModelTest):
    def test_two_locked_brakes_hold_the_load(self) -> None:
        run = run_model("TwoBrakes")
        self.assert_close(run["w"], [1.5 * max(0.0, t - 1) for t in run["time"]], 1e-8)
        self.assertAlmostEqual(run["first"][1] + run["second"][1], 3)

    def test_a_mode_that_holds_only_once_entered(self) -> None:
        self.assertAlmostEqual(run_model("Breakaway")["v"][-1], (1 - 0.2**2) / 4)

    def test_an_open_unknown_keeps_its_value(self) -> None:
        run = run_model("Mixing")
        self.assert_close(run["mixture"], [300 + 10 * min(t, 0.5) for t in run["time"]], 1e-9)

    def test_a_trigger_jumps_to_its_other_root(self) -> None:
        for name in ("TriggerWithEvents", "TriggerWithoutEvents"):
            with self.subTest(name):
                run = run_model(name)
                out = run["out"]
                edges = [t for t, a, b in zip(run["time"][1:], out, out[1:]) if a * b < 0]
                self.assert_close(edges, [math.log(2) + k * math.log(3) for k in range(7)], 0.015)

    def test_a_preferred_velocity_is_a_state(self) -> None:
        self.assertAlmostEqual(run_model("RelativeState")["u"][-1], 2)

    def test_a_preferred_variable_is_a_state_though_it_equals_a_derivative(self) -> None:
        self.assertEqual(report("explain", MODELS, "--model", "Vessel")["states"], ["pressure"])
        run = run_model("Vessel")
        self.assert_close(run["pressure"], [1 / (1 - math.exp(-t) / 2) for t in run["time"]], 1e-7)

    def test_an_angle_keeps_its_root_where_its_equation_vanishes(self) -> None:
        run = run_model("Gimbal")
        self.assert_close(run["angle"], [0.3 * t for t in run["time"]], 1e-9)

    def test_a_parallelogram_passes_its_flat_postures(self) -> None:
        for loops in LOOP_MODES:
            run = run_model("FourbarThroughFlat", "--loops", loops)
            for name in ("crankAngle", "rockerAngle"):
                self.assert_close(run[name], [1 + 2 * t for t in run["time"]], 1e-6, name)

    def test_a_crossed_one_stops_where_its_assemblies_meet(self) -> None:
        with self.assertRaisesRegex(Refused, "at time .*two assemblies of the loop through .*pivot"):
            run_model("FourbarThroughFlat", "--set", "rockerStart=-1.8")

    def test_states_change_alike_whatever_is_written(self) -> None:
        model = HERE / "singular_mechanisms.mdl"
        alone, both = (simulate(model, "--model", "DeadCentre", "--vars", "stroke", *more)
                       for more in ((), ("--vars", "angle")))
        self.assertGreater(alone.stats["state_changes"], 0)
        self.assert_close(alone["stroke"], both["stroke"], 1e-6)

    def test_a_constraint_that_two_equations_hide(self) -> None:
        run = run_model("Star")
        self.assert_close(run["star"], [1 + math.sin(t) / 3 for t in run["time"]], 1e-12)

    def test_a_tilted_cross_is_not_taken_for_a_parallel_link(self) -> None:
        tilt = ("--set", "firstCross.revolute_a.n[1]=0.004", "--stop", "0.3")
        analytic, numeric = (simulate(EXAMPLES / "cardan_shaft.mdl", "--loops", loops, *tilt) for loops in LOOP_MODES)
        self.assert_same(analytic.signals, numeric.signals, 1e-6)

    def test_bounds_choose_among_roots(self) -> None:
        run = run_model("BoundedRoots")
        self.assert_close(run["square"], [-math.sqrt(4 + t) for t in run["time"]], 1e-9)
        self.assert_close([run["cubic"][-1], run["boxed"][-1]], [3, math.pi], 1e-9)

    def test_a_failed_start_names_its_largest_residual(self) -> None:
        with self.assertRaisesRegex(Refused, r"(?s)nearest at x = .*off by 1\.7.*exp\(y\)"):
            run_model("NoRoot")

    def test_missing_initial_conditions_are_named(self) -> None:
        self.assertIn("hinge.phi", report("explain", MODELS, "--model", "TumblingArm")["assumed_starts"])
        self.assertEqual(report("explain", MODELS, "--model", "TwoBrakes")["assumed_starts"], [])

    def test_a_free_body_counts_among_the_degrees_of_freedom(self) -> None:
        self.assertEqual(report("explain", MODELS, "--model", "TumblingArm")["degrees_of_freedom"], 7)
