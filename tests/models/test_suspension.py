"""The suspension examples against geometry, virtual work, and the textbook models of ride and handling."""
import math

from geometry import Vector, Z, dot, turned
from program import EXAMPLES, HERE, LOOP_MODES, ROOT, ModelTest, Run, read_signals, simulate, spread

RIG, QUARTER_CAR, AXLE, CAR = (EXAMPLES / f"{name}.mdl"
                               for name in ("macpherson_rig", "quarter_car", "front_axle", "car"))
G = 9.81
MASSES = {"corner.arm.plate.body": 3.8, "corner.upright": 14.0, "corner.rod": 1.6}
WHEEL, TYRE_RATE = 21, 210000
FRONT_CORNER, REAR_CORNER = sum(MASSES.values()) + WHEEL, 3.8 + 14 + 1.8 + WHEEL
DESIGN = 50  # the rig's row at zero travel


def slopes(values: list[float], step: float) -> list[float]:
    """Central differences of fourth order, for all rows but two at each end."""
    return [(a - 8 * b + 8 * d - e) / (12 * step) for a, b, d, e in zip(values, values[1:], values[3:], values[4:])]


def two_frequencies(samples: list[float], step: float) -> list[float]:
    """Of two undamped modes, by Prony's method: each cos(w step) is a root of the recurrence that the samples obey."""
    def neighbours(values: list[float]) -> list[float]:
        return [(a + b) / 2 for a, b in zip(values, values[2:])]
    changes = [b - a for a, b in zip(samples, samples[1:])]
    x, y, z = changes[2:-2], neighbours(changes)[1:-1], neighbours(neighbours(changes))
    determinant = dot(x, x) * dot(y, y) - dot(x, y)**2
    total = (dot(x, x) * dot(y, z) - dot(x, y) * dot(x, z)) / determinant
    product = (dot(x, y) * dot(y, z) - dot(y, y) * dot(x, z)) / determinant
    return [math.acos(total / 2 + sign * math.sqrt(total**2 / 4 - product)) / step for sign in (1, -1)]


def cornering_stiffness(load: float) -> float:
    return 65000 * 2 * load / (load + 4000)


def tyre(model: str, **settings: float) -> Run:
    return simulate(HERE / "tyre_rigs.mdl", "--model", model, tolerance=1e-9, **settings)


class Rig(ModelTest):
    def test_rig_angles_match_geometry(self) -> None:
        reference = read_signals(ROOT / "tests/cases/macpherson_kinematics.csv")
        for loops in LOOP_MODES:
            run = simulate(RIG, "--interval", "5", "--loops", loops)
            for name, values in reference.items():
                self.assert_close(run[name], values, 1e-8, name)

    def test_rig_load_is_the_slope_of_the_potential_energy(self) -> None:
        heights = {body: [f"{body}.r_0[3]", *(f"{body}.frame_a.R.T[{i},3]" for i in (1, 2, 3))] for body in MASSES}
        names = ["wheelLoad", "corner.slide.s", *(name for group in heights.values() for name in group)]
        run = simulate(RIG, *(word for name in names for word in ("--vars", name)))
        centres = (Vector(-0.268 / 3 - 0.02, 1.455 / 3 - 0.36, 0), Vector(-0.012, -0.035, 0.16),
                   Vector(0.012, 0.012, -0.126))
        energies = []
        for row, length in enumerate(run["corner.slide.s"]):
            compression = math.hypot(0.04, 0.04, 0.42) - length
            weights = (MASSES[body] * G * dot((1, *centre), (run[name][row] for name in group))
                       for (body, group), centre in zip(heights.items(), centres))
            energies.append(3850 * compression + 27000 * compression**2 / 2 + sum(weights))
        self.assert_close(run["wheelLoad"][2:-2], slopes(energies, 0.001), 1e-3)

    def test_rig_rates_are_the_slopes_of_its_curves(self) -> None:
        run = simulate(RIG, "--vars", "*Rate", "--vars", "bumpSteer", "--vars", "motionRatio", "--vars", "toe",
                       "--vars", "wheelLoad", "--vars", "trackChange", "--vars", "rollCentreHeight",
                       "--vars", "corner.slide.s", "--vars", "corner.contact.r_0[3]")
        self.assert_close(run["bumpSteer"][2:-2], slopes(run["toe"], 0.001), 1e-7)
        self.assert_close(run["motionRatio"][2:-2], slopes(run["corner.slide.s"], -0.001), 1e-7)
        self.assert_close(run["wheelRate"][2:-2], slopes(run["wheelLoad"], 0.001), 0.01)
        outward, upward = slopes(run["trackChange"], 0.001), slopes(run["corner.contact.r_0[3]"], 0.001)
        heights = [(0.764 + change) * y / z for change, y, z in zip(run["trackChange"][2:], outward, upward)]
        self.assert_close(run["rollCentreHeight"][2:-2], heights, 1e-7)

    def test_rig_takes_other_hard_points(self) -> None:
        run = simulate(RIG, "--set", "points.strutTop={-0.088,0.615,0.775}")
        self.assertAlmostEqual(run["kingpin"][DESIGN], math.atan(1 / 6), 9)
        self.assertAlmostEqual(run["caster"][DESIGN], math.atan(1 / 6), 9)

    def test_rig_compliance_is_reciprocal(self) -> None:
        """Maxwell and Betti: the patch moves as far back under a side force as inboard under a braking force."""
        def measure(**forces: float) -> list[float]:
            run = simulate(RIG, "--set", "bushings=true", "--stop", "50", "--vars", "corner.patch*", "--vars", "toe",
                           "--vars", "camber", tolerance=1e-8, **forces)
            return [run[name][-1] for name in ("corner.patch[1]", "corner.patch[2]", "toe", "camber")]
        side, brake = ([(a - b) / 2 for a, b in zip(measure(**{force: 100}), measure(**{force: -100}))]
                       for force in ("sideForce", "brakeForce"))
        self.assertLess(side[1], 0)
        self.assertLess(brake[0], 0)
        self.assertGreater(side[3], 0, "an inboard force at the patch leans the top outboard")
        self.assertGreater(abs(brake[2]), 1e-6)
        self.assertAlmostEqual(side[0] / brake[1], 1, 2)

    def test_rig_in_bushings_starts_in_balance(self) -> None:
        run = simulate(RIG, "--stop", "3", bushings="true", sideForce=1000, tolerance=1e-8)
        toe = run["toe"]
        self.assertAlmostEqual(toe[0], 3 * toe[1] - 3 * toe[2] + toe[3], 6)
        self.assertAlmostEqual(run["wheelRate"][0] / run["wheelRate"][1], 1, delta=0.02)

    def test_rigid_rig_has_no_compliance(self) -> None:
        free, loaded = simulate(RIG), simulate(RIG, sideForce=1000, brakeForce=1000)
        self.assert_close(loaded["toe"], free["toe"], 1e-10)

    def test_double_wishbone_moves_as_a_rigid_upright_on_two_circles(self) -> None:
        text = RIG.read_text("utf-8").replace("MacPherson corner(points=points,", "DoubleWishbone corner(right=true,")
        run = simulate(text, "--vars", "corner.*.hinge.phi", "--vars", "kingpin", "--vars", "caster")
        self.assertGreater(spread(run["kingpin"]), 0.01)
        for row, (lower, upper) in enumerate(zip(run["corner.arm.hinge.phi"], run["corner.upperArm.hinge.phi"])):
            low = Vector(0, 0.33, 0.2).plus(turned(Vector(0, 0.37, -0.025), Vector(-1, 0, 0), lower))
            high = Vector(0, 0.42, 0.42).plus(turned(Vector(-0.005, 0.24, 0.03), Vector(-1, 0, 0), upper))
            axis = high.minus(low)
            self.assertAlmostEqual(math.hypot(*axis), math.hypot(0.005, 0.04, 0.275), 9)
            self.assertAlmostEqual(run["kingpin"][row], math.atan2(-axis.y, dot(axis, Z)), 9)


class Tyre(ModelTest):
    def test_tyre_follows_the_brush_formulas(self) -> None:
        for along, across in ((0, 0.02), (0.03, 0), (-0.05, -0.06), (0, 0.5), (-1, 0)):
            with self.subTest(along=along, across=across):
                run = tyre("Drum", along=along, across=across)
                tread = max(1, 1 + along)
                shear = (90000 * along / tread, 65000 * across / tread)
                slip = math.hypot(along, across) / tread
                limit = 4000 * (1.1 - 0.25 * min(1, slip))
                stuck = max(0, 1 - math.hypot(*shear) / (3 * limit))
                sliding = limit * (1 - 3 * stuck**2 + 2 * stuck**3) / (slip * tread)
                self.assertAlmostEqual(run["load"][-1], 4000, 4)
                self.assertAlmostEqual(run["force[1]"][-1], shear[0] * stuck**2 + sliding * along, 1)
                self.assertAlmostEqual(run["force[2]"][-1], shear[1] * stuck**2 + sliding * across, 1)
                if along == 0:
                    self.assertAlmostEqual(run["aligningTorque"][-1], -limit * 0.09 * (1 - stuck) * stuck**3, 2)

    def test_tyre_pushes_towards_its_lean(self) -> None:
        run = tyre("Drum", lean=0.001)
        self.assertAlmostEqual(run["force[2]"][-1], -2.5, 2)

    def test_tyre_lifts_off(self) -> None:
        run = tyre("Parked", hop=2)
        flight = [(z, load, fx) for z, load, fx in zip(run["height"], run["load"], run["force"]) if z > 0.33]
        self.assertGreater(len(flight), 10)
        self.assertTrue(all(load == 0 and force == 0 for _, load, force in flight))
        self.assertGreaterEqual(min(run["load"]), 0)

    def test_tyre_holds_at_standstill_and_slides_beyond_friction(self) -> None:
        held = tyre("Parked", push=1500)
        self.assertLess(spread(held["x"][-100:]), 1e-5)
        self.assertAlmostEqual(held["force"][-1], -1500, 0)
        self.assertGreater(tyre("Parked", push=5000)["x"][-1], 1)

    def test_tyre_does_not_recoil_after_a_skid(self) -> None:
        run = tyre("Parked", startSpeed=10)
        self.assertAlmostEqual(max(run["x"]), 10**2 / (2 * 0.85 * G), delta=0.1)
        self.assertLess(max(run["x"]) - run["x"][-1], 0.05)


class Vehicles(ModelTest):
    def test_quarter_car_frequencies(self) -> None:
        rate = simulate(RIG)["wheelRate"][DESIGN]
        run = simulate(QUARTER_CAR, "--set", "corner.strut.damperTable=[0,0;1,0]", "--set", "wheel.tyre.damping=0",
                       "--interval", "0.025", bumpHeight=0, tolerance=1e-11)
        frequencies = two_frequencies(run["travel"], 0.025)
        # The wheel carries about a sixth of the arm; the rest of it and the strut's rod move with the body.
        unsprung = WHEEL + 14 + 3.8 / 6
        sprung = 375 + FRONT_CORNER - unsprung
        half_sum = (rate / sprung + (rate + TYRE_RATE) / unsprung) / 2
        half_gap = math.sqrt(half_sum**2 - rate * TYRE_RATE / (sprung * unsprung))
        wanted = [math.sqrt(half_sum - half_gap), math.sqrt(half_sum + half_gap)]
        self.assert_close([a / b for a, b in zip(frequencies, wanted)], [1, 1], 0.02)

    def test_axle_is_symmetric_and_steers_both_wheels(self) -> None:
        run = simulate(AXLE, kerb=0)
        before = run["time"].index(2)
        for left, right in (("leftToe", "rightToe"), ("leftTravel", "rightTravel")):
            self.assert_close(run[left][:before], run[right][:before], 1e-9)
        self.assertGreater(run["leftToe"][-1], 0.2, "the rack moves left behind the wheels, which turn right")
        self.assertLess(run["rightToe"][-1], -0.2)
        self.assertAlmostEqual(run["leftLoad"][-1] + run["rightLoad"][-1], (750 + 2 * FRONT_CORNER) * G, delta=10)

    def test_anti_roll_bar_resists_roll(self) -> None:
        def lean(stiffness: float) -> float:
            run = simulate(AXLE, "--steady", "--set", "body.r_CM={0,0.02,0.55}", "--stop", "0.1",
                           "--set", f"antiRollBar.stiffness={stiffness}")
            return abs(run["roll"][0])
        self.assertLess(lean(700), 0.8 * lean(0))

    def test_steady_car_rests_on_its_weight(self) -> None:
        for loops in LOOP_MODES:
            run = simulate(CAR, "--steady", "--loops", loops, rackTravel=0)
            for name in ("x", "y", "height", "roll"):
                self.assertLess(spread(run[name]), 1e-7, name)
            totals = [sum(loads) for loads in zip(*(run[f"tyreLoad[{i}]"] for i in (1, 2, 3, 4)))]
            self.assert_close(totals, [(1300 + 2 * FRONT_CORNER + 2 * REAR_CORNER) * G] * len(totals), 0.01)

    def test_car_yaws_as_the_single_track_model(self) -> None:
        for speed in (10, 25):
            with self.subTest(speed=speed):
                run = simulate(CAR, speed=speed, rackTravel=-0.03 / speed**2 * 4, tolerance=1e-8)
                end = {name: values[-1] for name, values in run.signals.items()}
                self.assertLess(end["lateralAcceleration"], 0.5)
                axles = [(end[f"tyreLoad[{i}]"] + end[f"tyreLoad[{i + 1}]"]) / 2 for i in (1, 3)]
                # The side forces act a sixth of the contact length behind the wheel centres, which loads the front.
                shift = sum(axles) * 0.18 / 6 / 2.6
                understeer = sum((sign * load + shift) / G / cornering_stiffness(load)
                                 for sign, load in zip((1, -1), axles))
                v = end["forwardSpeed"]
                wanted = v * (end["frontSteer"] - end["rearSteer"]) / (2.6 + understeer * v**2)
                self.assertAlmostEqual(end["yawRate"] / wanted, 1, delta=0.03)
