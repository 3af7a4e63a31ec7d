"""assur test: a small library against references that are written here from its closed forms."""
import math
from typing import Callable

from harness import ENDLESS, CommandTest

LIBRARY = """
package Lib
  model Part Real x(start = 1, fixed = true); equation der(x) = -x; end Part;
  package Examples
    model Decay extends Part; annotation(experiment(StopTime = 1)); end Decay;
    model Step Real x = if time < 0.5 then 0 else 1; annotation(experiment(StopTime = 1)); end Step;
  end Examples;
  package Troubles
    model Broken Real x = y; annotation(experiment(StopTime = 1)); end Broken;
    model Early Real x = time; equation when time > 0.5 then terminate("done"); end when; end Early;
    %s
  end Troubles;
end Lib;
""" % ENDLESS


class References(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("lib/Lib.mo", LIBRARY)
        (self.folder / "ref").mkdir()

    def reference(self, model: str, signal: Callable[[float], float], name: str = "x", stop: float = 1) -> None:
        rows = "".join(f"{stop * i / 2000},{signal(stop * i / 2000)}\r\n" for i in range(2001))
        self.write(f"ref/Lib/{model}/{model.split('/')[-1]}.csv", f'"time","{name}"\r\n{rows}')

    def lines(self, package: str, *options: str, status: int = 0) -> list[str]:
        return self.assur("test", package, "--lib", "lib", "--reference", "ref", *options,
                          status=status).stdout.splitlines()

    def test_an_example_without_a_reference_is_counted_apart(self) -> None:
        self.assertEqual(self.lines("Lib.Examples", status=1)[-1], "0 passed, 0 failed")
        self.reference("Examples/Decay", lambda t: -math.exp(-t), "der(x)")
        self.assertEqual(self.lines("Lib.Examples")[-2:],
                         ["1 without a reference, of which 1 ran to the end", "1 passed, 0 failed"])

    def test_the_tube_is_two_thousandths_in_time_and_in_value(self) -> None:
        for delay, offset, status in ((0.0014, 0, 0), (0.003, 0, 1), (0, 0.0019, 0), (0, 0.0021, 1), (0, -0.0021, 1)):
            self.reference("Examples/Step", lambda t: offset + (t >= 0.5 + delay))
            self.assertEqual(self.lines("Lib.Examples", status=status)[-1], f"{1 - status} passed, {status} failed")

    def test_a_missing_signal_and_an_unreadable_reference_fail(self) -> None:
        self.reference("Examples/Decay", math.exp, "z")
        self.write("ref/Lib/Examples/Step/Step.csv", "time,x\n0,0\n1,one\n")
        decay, step, total = self.lines("Lib.Examples", status=1)
        self.assertIn("the model has no z", decay)
        self.assertIn("Step.csv:3:1: error: 'one'", step)
        self.assertEqual(total, "0 passed, 2 failed")

    def test_one_examples_trouble_loses_no_other(self) -> None:
        self.reference("Examples/Decay", lambda t: math.exp(-t))
        self.reference("Troubles/Broken", float)
        self.reference("Troubles/Early", float)
        self.reference("Troubles/Endless", math.cos, stop=1e10)
        text = "\n".join(self.lines("Lib", "--time-limit", "3", status=1))
        self.assertRegex(text, r"FAIL  Lib.Troubles.Broken .*Lib.mo:\d+")
        self.assertRegex(text, r"FAIL  Lib.Troubles.Early .*covers time 0 to 0.5")
        self.assertRegex(text, r"FAIL  Lib.Troubles.Endless .*time limit")
        self.assertTrue(text.endswith("1 passed, 3 failed"))
