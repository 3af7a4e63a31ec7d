"""Exported FMUs, as FMPy sees them. The variable ASSUR_FMPY_PYTHON names a Python that has it."""
import bisect
import json
import math
import os
import subprocess
import unittest
import zipfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from harness import ROOT, SECONDS_PER_RUN, CommandTest

FMPY_PYTHON = os.environ.get("ASSUR_FMPY_PYTHON")
MODES = ("ModelExchange", "CoSimulation")

DRIVEN = """model Driven
  parameter Real k = 1;
  parameter Real twice = 2*k;
  input Real u(start = 1);
  input Boolean on(start = true);
  output Real x(start = k, fixed = true);
  output Boolean high = u > 1.5;
equation
  der(x) = (if on then u else 0) - twice*x;
  assert(x < 100, "x is 100% #too large");
  when time > 5 then terminate("done"); end when;
end Driven;"""


class FmuTest(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        complaint = self.assur("compile", "missing.mdl", "-o", "model.fmu", status=1).stderr
        if "this build cannot export" in complaint:
            self.skipTest(complaint)

    def export(self, model: str | Path, *words: str) -> ElementTree.Element:
        self.assur("compile", model, "-o", "model.fmu", *words)
        with zipfile.ZipFile(self.folder / "model.fmu") as archive:
            return ElementTree.fromstring(archive.read("modelDescription.xml"))

    def parameters(self, model: str, *words: str) -> list[str]:
        found = self.export(model, *words).iterfind(".//ScalarVariable[@causality='parameter']")
        return [variable.attrib["name"] for variable in found]


class Export(FmuTest):
    def test_only_parameters_that_leave_the_structure_alone_are_exposed(self) -> None:
        model = self.write("m.mdl", """model Part parameter Real rate = 3; end Part;
            model M
              parameter Real k = 1, size = 2, follows = 2*k;
              final parameter Real fixed = 1;
              parameter Integer n = 2;
              Part part;
              Real x[integer(size)](each start = 1, each fixed = true);
            equation
              der(x) = -follows*fixed*n*part.rate*x;
            end M;""")
        self.assertEqual(self.parameters(model), ["k"])
        self.assertCountEqual(self.parameters(model, "--tunable", "part.*"), ["k", "part.rate"])
        self.assertIn("'size'", self.assur("compile", model, "-o", "m.fmu", "--tunable", "size", status=1).stderr)

    def test_a_parameter_that_would_make_a_planar_loop_spatial_is_not_exposed(self) -> None:
        model = self.write("m.mdl", """model M
              parameter Real tilt = 0, rod = 0.5, mass = 1;
              inner MultiBody.World world;
              MultiBody.Joints.Revolute crank(phi(start = 1, fixed = true), w(fixed = true)), pin;
              MultiBody.Joints.Revolute wrist(n = {tilt, 0, 1});
              MultiBody.Joints.Prismatic slider(s(start = 0.5));
              MultiBody.Parts.FixedTranslation arm(r = {0.1, 0, 0}), link(r = {rod, 0, 0});
              MultiBody.Parts.Body body(m = mass, r_CM = {0, 0, 0});
            equation
              connect(world.frame_b, crank.frame_a); connect(crank.frame_b, arm.frame_a);
              connect(arm.frame_b, body.frame_a); connect(arm.frame_b, pin.frame_a);
              connect(pin.frame_b, link.frame_a); connect(link.frame_b, wrist.frame_a);
              connect(world.frame_b, slider.frame_a); connect(slider.frame_b, wrist.frame_b);
            end M;""")
        self.assertEqual(self.parameters(model), ["rod", "mass"])

    def test_text_stays_text(self) -> None:
        text = "<b a=\"1\">&amp; ]]> größe"
        literal = '"' + text.replace('"', '\\"') + '\\a"'
        root = self.export(self.write("m.mdl", f"model 'a <b>' Real 'x&<y>' = time {literal}; end 'a <b>';"))
        self.assertEqual(root.attrib["modelName"], "'a <b>'")
        self.assertEqual([(v.get("name"), v.get("description")) for v in root.iter("ScalarVariable")],
                         [("'x&<y>'", text + " ")])

    def test_the_derivative_of_an_input_is_refused_and_an_earlier_file_kept(self) -> None:
        self.write("m.fmu", "earlier")
        model = self.write("m.mdl", "model M input Real u; Real x = u; Real v = der(x); end M;")
        self.assertIn("derivative of the input u", self.assur("compile", model, "-o", "m.fmu", status=1).stderr)
        self.assertEqual(self.read("m.fmu"), "earlier")


@unittest.skipUnless(FMPY_PYTHON, "ASSUR_FMPY_PYTHON is not set")
class Import(FmuTest):
    def fmpy(self, *jobs: dict[str, Any]) -> Any:
        """Validates model.fmu, and gives the columns or the error of each call of simulate_fmu."""
        run = subprocess.run([str(FMPY_PYTHON), Path(__file__).with_name("fmpy_runs.py"), json.dumps(jobs)],
                             cwd=self.folder, capture_output=True, encoding="utf-8", timeout=SECONDS_PER_RUN)
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
        return json.loads(self.read("runs.json"))

    def assert_same_as_simulate(self, name: str, stop: float, **values: float) -> None:
        model = str(ROOT / "models" / name)
        self.export(model)
        runs = self.fmpy(*({"fmi_type": mode, "stop_time": stop, "output_interval": stop / 50, "record_events": False,
                            "relative_tolerance": 1e-10, "start_values": values} for mode in MODES))
        wanted = self.result(model, "--stop", str(stop), "--interval", str(stop / 50), "--tolerance", "1e-10",
                             "--no-event-rows", *(f"--set={key}={value}" for key, value in values.items()))
        for mode, got in zip(MODES, runs):
            self.assertCountEqual(got, wanted, got.get("error"))
            rows = [bisect.bisect(got["time"], time - 1e-9) for time in wanted["time"]]
            for signal, column in wanted.items():
                with self.subTest(mode=mode, signal=signal):
                    size = max(abs(value) for value in column)
                    self.assert_close([got[signal][row] for row in rows], column, 1e-5 * size + 1e-9)

    def test_the_engine(self) -> None:
        self.assert_same_as_simulate("engine_v6.mdl", 0.2)

    def test_the_macpherson_corner_with_a_hard_point_moved(self) -> None:
        self.assert_same_as_simulate("macpherson.mdl", 1, **{"tieOuter[3]": 0.265})

    def test_the_bouncing_ball(self) -> None:
        self.assert_same_as_simulate("bouncing_ball.mdl", 2, e=0.7)

    def test_a_pendulum_that_changes_states(self) -> None:
        self.assert_same_as_simulate("pendulum.mdl", 3, L=0.8)

    def test_inputs_assertions_and_termination(self) -> None:
        self.export(self.write("m.mdl", DRIVEN))
        # A co-simulation sees these steps at its next points, which are 1 and 2.
        inputs = {"time": [0, 1 - 1e-9, 1 - 1e-9, 2 - 1e-9, 2 - 1e-9, 9], "u": [1, 1, 2, 2, 2, 2],
                  "on": [True] * 4 + [False] * 2}
        job: dict[str, Any] = {"stop_time": 9, "output_interval": 0.25, "relative_tolerance": 1e-9, "input": inputs}
        runs = self.fmpy(*({**job, "fmi_type": mode, "start_values": {"k": k}} for k in (0.5, 200) for mode in MODES))
        for got in runs[:2]:
            at_two = 2 + (1 - 0.5 / math.e - 2) / math.e
            self.assert_close(got["time"][-1], 5)
            self.assert_close(got["x"][-1], at_two * math.exp(-3), 1e-6)
            self.assertEqual((got["high"][0], got["high"][-1]), (False, True))
        for got in runs[2:]:
            self.assertIn("x is 100% #too large", got["error"].replace("##", "#").replace("%%", "%"))

    def test_a_fixed_step(self) -> None:
        self.export("decay.mdl", "--solver", "fixed", "--step", "0.1")
        got, = self.fmpy({"fmi_type": "CoSimulation"})
        self.assert_close(got["x"], self.result("decay.mdl", "--solver", "fixed", "--step", "0.1")["x"], 1e-14)

    def test_a_call_out_of_order_is_an_error_until_a_reset(self) -> None:
        self.export("decay.mdl")
        calls = [["doStep", 0, 1], ["enterInitializationMode"], ["reset"], ["enterInitializationMode"],
                 ["exitInitializationMode"], ["doStep", 0, 1], ["doStep", 0, 1], ["terminate"]]
        past_the_stop = [["setupExperiment", None, 0, 1], *calls[3:6], ["doStep", 1, 1]]
        self.assertEqual(self.fmpy({"calls": calls}, {"calls": past_the_stop}),
                         [[False, False, True, True, True, True, False, False], [True, True, True, True, False]])
