"""assur linearize against linear forms worked out by hand."""
import math

from harness import CommandTest

CHAIN = """
model Chain
  parameter Real m1 = 1, m2 = 1, d = 0;
  input Real f;
  output Real x1(start = 0, fixed = true);
  output Real a1 = der(v1);
  Real x2(start = 0, fixed = true), v1(start = 0, fixed = true), v2(start = 0, fixed = true);
equation
  v1 = der(x1);
  v2 = der(x2);
  0 = m2*der(v2) + 2*x2 - x1 + d*v2;
  m1*der(v1) + x1 - x2 = f;
end Chain;
"""

CHAIN_OF_EQUATIONS = CHAIN.replace("output Real a1 = der(v1);", "")

GEARED = """
model Geared
  Rotational.Components.Inertia motor(J = 2, phi(fixed = true, stateSelect = StateSelect.always),
                                      w(fixed = true, stateSelect = StateSelect.always));
  Rotational.Components.IdealGear gear(ratio = 3);
  Rotational.Components.Inertia load(J = 45);
  Rotational.Components.Spring spring(c = 18);
  Rotational.Components.Fixed ground;
equation
  connect(motor.flange_b, gear.flange_a);
  connect(gear.flange_b, load.flange_a);
  connect(load.flange_b, spring.flange_a);
  connect(spring.flange_b, ground.flange);
end Geared;
"""

DOUBLE_PENDULUM = """
model Double
  inner MultiBody.World world(g = 10);
  MultiBody.Joints.Revolute upper(phi(fixed = true), w(fixed = true)), lower(phi(fixed = true), w(fixed = true));
  MultiBody.Parts.FixedTranslation arm(r = {0, -2, 0});
  MultiBody.Parts.Body bob(m = 3, r_CM = {0, -1, 0}, I_33 = 0.5);
equation
  connect(world.frame_b, upper.frame_a);
  connect(upper.frame_b, arm.frame_a);
  connect(arm.frame_b, lower.frame_a);
  connect(lower.frame_b, bob.frame_a);
end Double;
"""

# A parallelogram: the coupler moves on a circle of radius 2 without turning.
PARALLELOGRAM = """
model Parallelogram
  inner MultiBody.World world(g = 10);
  MultiBody.Joints.Revolute a(phi(fixed = true, stateSelect = StateSelect.always),
                              w(fixed = true, stateSelect = StateSelect.always)), b, c, d;
  MultiBody.Parts.FixedTranslation left(r = {0, -2, 0}), right(r = {0, -2, 0});
  MultiBody.Parts.FixedTranslation top(r = {1, 0, 0}), coupler(r = {1, 0, 0});
  MultiBody.Parts.Body load(m = 3, r_CM = {0.5, 0, 0});
equation
  connect(world.frame_b, a.frame_a);
  connect(a.frame_b, left.frame_a);
  connect(left.frame_b, b.frame_a);
  connect(b.frame_b, coupler.frame_a);
  connect(b.frame_b, load.frame_a);
  connect(world.frame_b, top.frame_a);
  connect(top.frame_b, c.frame_a);
  connect(c.frame_b, right.frame_a);
  connect(right.frame_b, d.frame_a);
  connect(d.frame_b, coupler.frame_b);
end Parallelogram;
"""

LOGISTIC = "model Logistic Real x(start = 0.9); equation der(x) = x*(1 - x); end Logistic;"


class Linearize(CommandTest):
    def second_order(self, model: str, order: list[str], *options: str) -> dict[str, list[list[float]]]:
        form = self.json("linearize", self.write("model.mdl", model), *options)["second_order"]
        at = [form["coordinates"].index(name) for name in order]
        return {key: [[form[key][i][j] for j in at] for i in at] for key in ("mass", "damping", "stiffness")}

    def test_two_masses(self) -> None:
        linear = self.json("linearize", self.write("chain.mdl", CHAIN))
        at = [linear["states"].index(name) for name in ("x1", "x2", "v1", "v2")]
        self.assertEqual((linear["inputs"], linear["outputs"], linear["at_rest"]), (["f"], ["x1", "a1"], True))
        self.assertEqual([[linear["A"][i][j] for j in at] for i in at],
                         [[0, 0, 1, 0], [0, 0, 0, 1], [-1, 1, 0, 0], [1, -2, 0, 0]])
        self.assertEqual([linear["B"][i] for i in at], [[0], [0], [1], [0]])
        self.assertEqual([[row[j] for j in at] for row in linear["C"]], [[1, 0, 0, 0], [-1, 1, 0, 0]])
        self.assertEqual(linear["D"], [[0], [1]])
        slow, fast = (math.sqrt(5) - 1) / 2, (math.sqrt(5) + 1) / 2
        self.assert_close(linear["eigenvalues"], [[0, slow], [0, -slow], [0, fast], [0, -fast]], 1e-13)
        self.assert_close([linear["modes"][0]["shape"][i] for i in at[:2]], [[1, 0], [slow, 0]])
        self.assert_close(linear["modes"][1]["frequency_hz"], fast / (2 * math.pi))
        self.assertIn("0.618034", self.assur("linearize", "chain.mdl").stdout)

    def test_mass_of_equations_as_written(self) -> None:
        form = self.second_order(CHAIN_OF_EQUATIONS, ["x1", "x2"], "--set", "m1=2", "--set", "m2=5", "--set", "d=3")
        self.assert_close(list(form.values()), [[[2, 0], [0, 5]], [[0, 0], [0, 3]], [[1, -1], [-1, 2]]])

    def test_mass_through_a_gear(self) -> None:
        self.assert_close(list(self.second_order(GEARED, ["motor.phi"]).values()), [[[2 + 45 / 9]], [[0]], [[18 / 9]]])

    def test_a_filter_beside_the_mechanism_is_held(self) -> None:
        filtered = GEARED.replace("equation", "Real y(fixed = true);\nequation der(y) = der(load.w) - y;")
        self.assert_close(list(self.second_order(filtered, ["motor.phi"]).values()), [[[7]], [[0]], [[2]]])

    def test_mass_of_a_double_pendulum(self) -> None:
        form = self.second_order(DOUBLE_PENDULUM, ["upper.phi", "lower.phi"])
        self.assert_close(form["mass"], [[27.5, 9.5], [9.5, 3.5]])
        self.assert_close(form["stiffness"], [[90, 30], [30, 30]], 1e-8)

    def test_mass_of_a_closed_loop_in_both_modes(self) -> None:
        for loops in ("analytic", "numeric"):
            form = self.second_order(PARALLELOGRAM, ["a.phi"], "--loops", loops)
            self.assert_close(list(form.values()), [[[12]], [[0]], [[60]]], 1e-8)

    def test_the_point_may_be_the_start_a_later_time_or_a_steady_state(self) -> None:
        model = self.write("logistic.mdl", LOGISTIC)
        self.assertIn("not at rest", self.assur("linearize", model).stderr)
        self.assert_close(self.json("linearize", model)["A"], [[-0.8]])
        later = 1 / (1 + math.exp(-2) / 9)
        linear = self.json("linearize", model, "--at", "2", "--tolerance", "1e-10")
        self.assert_close(linear["A"], [[1 - 2 * later]], 1e-8)
        steady = self.json("linearize", model, "--steady")
        self.assertTrue(steady["at_rest"])
        self.assert_close(steady["eigenvalues"], [[-1, 0]])

    def test_what_has_no_linear_form_is_refused(self) -> None:
        driven = self.write("driven.mdl", "model Driven input Real u; output Real y = der(u); end Driven;")
        self.assertIn("derivative of the input u", self.assur("linearize", driven, status=1).stderr)
        tank = self.write("tank.mdl", "model Tank Real h(fixed = true); equation der(h) = -sqrt(h); end Tank;")
        self.assertIn("der(h) has no finite slope", self.assur("linearize", tank, status=1).stderr)
