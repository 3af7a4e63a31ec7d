"""What the runtime does with whole models: failures in the model's terms, delays and the fixed step."""
import math

from harness import ROOT, CommandTest


class Running(CommandTest):
    def test_a_failure_names_the_time_the_line_the_expression_and_its_values(self) -> None:
        self.write("m.mdl", """model M
              Real h(start = 1, fixed = true);
              Real q = 3 + sqrt(h - 0.25);
            equation
              der(h) = -1;
            end M;""")
        message = self.assur("simulate", "m.mdl", "-o", "m.csv", status=1).stderr
        self.assertRegex(message, r"m\.mdl:3:.* at time 0\.75")
        self.assertRegex(message, r"the expression is sqrt\(.*h.*\), where h = 0\.25")

    def test_delays_of_fixed_and_of_varying_length(self) -> None:
        for shift, fixed, share in (("0.3", 0.3, 0.0), ("time/2, 1", 0.0, 0.5)):
            self.write("m.mdl", f"model M Real y = delay(sin(9*time), {shift}); end M;")
            got = self.result("m.mdl")
            wanted = [math.sin(9 * max(0, time - fixed - share * time)) for time in got["time"]]
            self.assert_close(got["y"], wanted, 2e-6)

    def test_the_car_at_a_fixed_millisecond_is_close_to_the_variable_step(self) -> None:
        for bushings in ("false", "true"):
            words = [str(ROOT / "models/car.mdl"), "--set", f"front.bushings=fill({bushings}, 2)", "--stop", "0.5",
                     "--set", "steerTime=0.1", "--vars", "yawRate", "--vars", "roll", "--vars", "tyreLoad[1]"]
            got = self.result(*words, "--solver", "fixed", "--step", "1e-3")
            for name, wanted in self.result(*words).items():
                self.assert_close(got[name], wanted, 1e-3 * (max(wanted) - min(wanted)))
