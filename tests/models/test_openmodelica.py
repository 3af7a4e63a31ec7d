"""OpenModelica simulates each example's `--emit modelica` file to our result. ASSUR_OMC names its compiler."""
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from program import EXAMPLES, ModelTest, Signals, assur, read_signals, required, simulate, spread

# A planar loop of plain revolute joints has redundant constraints, which OpenModelica cannot solve.
OVERCONSTRAINED = {"slider_crank"}
TOLERANCE = 1e-9


def run_openmodelica(omc: Path, text: str, model: str, names: list[str]) -> Signals:
    wanted = "|".join(re.sub(r"\W", ".", name) for name in names)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # An empty package index keeps it from asking the network for one.
        (folder / ".openmodelica/libraries").mkdir(parents=True)
        (folder / ".openmodelica/libraries/index.json").write_text('{"libs":{},"mirrors":[]}')
        (folder / "emitted.mo").write_text(text, "utf-8")
        (folder / "run.mos").write_text(
            f'loadFile("emitted.mo"); simulate({model}, tolerance={TOLERANCE}, outputFormat="csv", '
            f'fileNamePrefix="run", variableFilter="{wanted}"); getErrorString();')
        environment = {**os.environ, "HOME": scratch, "PATH": f"{omc.parent}{os.pathsep}{os.environ['PATH']}"}
        log = subprocess.run([omc, "run.mos"], cwd=folder, env=environment, capture_output=True, text=True).stdout
        if "simulation finished successfully" not in log:
            raise AssertionError(log[-3000:])
        return read_signals(folder / "run_res.csv")


class OpenModelica(ModelTest):
    def check(self, *names: str) -> None:
        omc = Path(required("ASSUR_OMC", "the path of OpenModelica's omc"))
        for name in names:
            with self.subTest(name):
                path = EXAMPLES / f"{name}.mdl"
                ours = simulate(path, tolerance=TOLERANCE).signals
                emitted = assur("compile", path, "--emit", "modelica")
                model = re.findall(r"^end (\w+);", path.read_text("utf-8"), re.MULTILINE)[-1]
                theirs = run_openmodelica(omc, emitted, model, list(ours))
                row_at = {round(t, 9): row for row, t in enumerate(theirs["time"])}
                theirs = {signal: [theirs[signal][row_at[round(t, 9)]] for t in ours["time"]] for signal in ours}
                worst = max(abs(a - b) / spread(values) for signal, values in ours.items() if spread(values) > 1e-6
                            for a, b in zip(values, theirs[signal]))
                print(f"{name}: differs by {worst:.0e} of a signal's range", file=sys.stderr)
                self.assert_same(ours, theirs, 1e-4)

    def test_examples_without_vehicles(self) -> None:
        self.check(*(path.stem for path in sorted(EXAMPLES.glob("*.mdl"))
                     if path.stem not in OVERCONSTRAINED and "Vehicle." not in path.read_text("utf-8")))

    def test_vehicles(self) -> None:
        self.check(*(path.stem for path in sorted(EXAMPLES.glob("*.mdl")) if "Vehicle." in path.read_text("utf-8")))
