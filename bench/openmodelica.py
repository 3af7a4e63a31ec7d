"""Runs OpenModelica on a case, with its default settings or tuned. A bundled package becomes its counterpart in MSL."""
import os
import re
import tempfile
from pathlib import Path

from accuracy import Signals, read_signals
from cases import INTERVALS, Case
from process import Failed, Usage, first_complaint, run

# Version 1.27 accepts the flag for CVODE's Adams method, but runs BDF all the same.
SOLVERS = {
    "dassl": ["-s=dassl"],
    "ida": ["-s=ida"],
    "cvode": ["-s=cvode"],
    "gbode dopri45": ["-s=gbode", "-gbm=dopri45"],
}
PACKAGES = ("Mechanics.MultiBody", "Mechanics.Rotational", "Mechanics.Translational", "Blocks")


class Build:
    """One translation of a case. `usage` is the cost of it, and with default settings of a simulation too."""

    def __init__(self, omc: Path, msl: Path | None, case: Case, scratch: Path, tuned: bool) -> None:
        self.case = case
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        # An empty index keeps OpenModelica from going online for one.
        index = self.folder / ".openmodelica/libraries/index.json"
        index.parent.mkdir(parents=True)
        index.write_text('{"libs":{},"mirrors":[]}')
        self.environment = {**os.environ, "HOME": str(self.folder), "PATH": f"{omc.parent}:{os.environ['PATH']}"}

        text = case.file.read_text("utf-8") if case.file else ""
        imports = [name for name in PACKAGES if name.split(".")[-1] + "." in text]
        script = []
        if imports or not case.file:
            if not msl:
                raise Failed("SKIPPED: set ASSUR_MSL")
            script += [f'setModelicaPath("{msl}")', "loadModel(Modelica)"]
        (self.folder / "Case.mo").write_text(self.wrap(text, imports, tuned), "utf-8")
        script.append('loadFile("Case.mo")')
        if tuned:
            script += ['setCommandLineOptions("-d=evaluateAllParameters")',
                       'setCFlags(getCFlags() + " -O2 -march=native")']
        script += [f'{"buildModel" if tuned else "simulate"}(Case.Top, stopTime={case.stop}, '
                   f'numberOfIntervals={INTERVALS}, fileNamePrefix="model")', "getErrorString()"]
        (self.folder / "script.mos").write_text("".join(line + ";\n" for line in script))
        self.usage: Usage = run([omc, "script.mos"], self.folder, 900, self.environment)
        if not (self.folder / "model").exists() or not (tuned or "finished successfully" in self.usage.output):
            raise Failed(f"OpenModelica: {first_complaint(self.usage.output)}")

    def wrap(self, text: str, imports: list[str], tuned: bool) -> str:
        modifiers = [f"n={self.case.size}"] if self.case.size is not None else []
        if tuned and (not self.case.file or "MultiBody.World" in text):
            owner = "mechanics.world" if self.case.model.endswith("FullRobot") else "world"
            modifiers.append(f"{owner}.enableAnimation=false")
        return "\n".join(["package Case", *(f"import Modelica.{name};" for name in imports), text,
                          f"model Top extends {self.case.model}({', '.join(modifiers)}); end Top;", "end Case;"])

    def execute(self, solver: str, tolerance: float, output_format: str, limit: float) -> float:
        """Seconds by OpenModelica's own timers, which leave out its start and its reading of XML."""
        wanted = "|".join(re.sub(r"[][]", ".", name) for name in self.case.outputs)
        output = run([self.folder / "model", *SOLVERS[solver], f"-tolerance={tolerance}", f"-variableFilter={wanted}",
                      f"-outputFormat={output_format}", f"-r=result.{output_format}", "-noEventEmit", "-lv=LOG_STATS"],
                     self.folder, limit, self.environment).output
        timers = {name: float(value) for value, name in re.findall(r"([\d.e+-]+)s \[[ \d.-]+%\] ([\w-]+)", output)}
        return timers["total"] - timers["pre-initialization"] - timers["overhead"]

    def seconds(self, solver: str, tolerance: float, limit: float = 300) -> float:
        return self.execute(solver, tolerance, "mat", limit)

    def signals(self, solver: str, tolerance: float, limit: float = 300) -> Signals:
        self.execute(solver, tolerance, "csv", limit)
        return read_signals(self.folder / "result.csv", self.case)
