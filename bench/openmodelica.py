"""Runs OpenModelica on a case, with its default settings or tuned."""
import hashlib
import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from accuracy import DEFAULT_TOLERANCE, Signals, read_signals
from cases import INTERVALS, Case
from process import Failed, Usage, first_complaint, run

# Version 1.27 accepts the flag for CVODE's Adams method, but runs BDF all the same.
SOLVERS = {
    "dassl": ["-s=dassl"],
    "ida": ["-s=ida"],
    "cvode": ["-s=cvode"],
    "gbode dopri45": ["-s=gbode", "-gbm=dopri45"],
}


@dataclass(frozen=True)
class Installation:
    omc: Path
    version: str
    msl: Path | None
    cache: Path


class Peer:
    """OpenModelica on one case. The tuned executable and every untimed result are kept in the cache."""

    def __init__(self, installation: Installation, case: Case, source: str) -> None:
        """The source is the model's `--emit modelica` file, and empty for a class of MSL."""
        if not case.file and not installation.msl:
            raise Failed("SKIPPED: set ASSUR_MSL")
        self.installation, self.case, self.source = installation, case, source
        key = hashlib.sha256(repr((installation.version, case.outputs, self.files(tuned=True))).encode()).hexdigest()
        self.folder = installation.cache / f"{case.name.replace(' ', '_')}-{key[:12]}"
        if not (self.folder / "model").exists():
            self.translate(self.folder, tuned=True)

    def files(self, tuned: bool) -> dict[str, str]:
        modifiers = [f"n={self.case.size}"] if self.case.size is not None else []
        script = []
        if not self.case.file:
            script += [f'setModelicaPath("{self.installation.msl}")', "loadModel(Modelica)"]
            modifiers += [f"{self.case.world}.enableAnimation=false"] if tuned else []
        script.append('loadFile("Case.mo")')
        if tuned:
            script += ['setCommandLineOptions("-d=evaluateAllParameters")',
                       'setCFlags(getCFlags() + " -O2 -march=native")']
        script += [f'{"buildModel" if tuned else "simulate"}(Top, stopTime={self.case.stop}, '
                   f'numberOfIntervals={INTERVALS}, fileNamePrefix="model")', "getErrorString()"]
        return {"Case.mo": f"{self.source}\nmodel Top extends {self.case.model}({', '.join(modifiers)}); end Top;\n",
                "script.mos": "".join(line + ";\n" for line in script),
                # An empty index keeps OpenModelica from going online for one.
                ".openmodelica/libraries/index.json": '{"libs":{},"mirrors":[]}'}

    def launch(self, command: list[str | Path], folder: Path, limit: float) -> Usage:
        path = f"{self.installation.omc.parent}:{os.environ['PATH']}"
        return run(command, folder, limit, {**os.environ, "HOME": str(folder), "PATH": path})

    def translate(self, folder: Path, tuned: bool) -> Usage:
        for name, text in self.files(tuned).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8")
        usage = self.launch([self.installation.omc, "script.mos"], folder, 600)
        if not (folder / "model").exists() or not (tuned or "finished successfully" in usage.output):
            raise Failed(f"OpenModelica: {first_complaint(usage.output)}")
        return usage

    def execute(self, folder: Path, solver: str, tolerance: float, output_format: str, limit: float) -> Usage:
        wanted = "|".join(re.sub(r"[][]", ".", name) for name in self.case.outputs)
        return self.launch([folder / "model", *SOLVERS[solver], f"-tolerance={tolerance}", f"-variableFilter={wanted}",
                            f"-outputFormat={output_format}", f"-r=result.{output_format}", "-noEventEmit",
                            "-lv=LOG_STATS"], folder, limit)

    def from_source(self) -> tuple[Usage, Signals]:
        """A translation and a simulation with default settings, from nothing."""
        kept = self.folder / "default.csv"
        with tempfile.TemporaryDirectory() as scratch:
            usage = self.translate(Path(scratch), tuned=False)
            if not kept.exists():
                self.execute(Path(scratch), "dassl", DEFAULT_TOLERANCE, "csv", 600)
                shutil.move(Path(scratch, "result.csv"), kept)
        return usage, read_signals(kept, self.case)

    def seconds(self, solver: str, tolerance: float) -> float:
        """The tuned simulation by OpenModelica's own timers, which leave out its start and its reading of XML."""
        output = self.execute(self.folder, solver, tolerance, "mat", 600).output
        timers = {name: float(value) for value, name in re.findall(r"([\d.e+-]+)s \[[ \d.-]+%\] ([\w-]+)", output)}
        return timers["total"] - timers["pre-initialization"] - timers["overhead"]

    def signals(self, solver: str, tolerance: float, limit: float = 600) -> Signals:
        kept, failure = (self.folder / f"{solver} {tolerance}.{extension}" for extension in ("csv", "failure"))
        if not kept.exists() and not failure.exists():
            try:
                self.execute(self.folder, solver, tolerance, "csv", limit)
                (self.folder / "result.csv").rename(kept)
            except Failed as why:
                failure.write_text(f"OpenModelica: {why}", "utf-8")
        if failure.exists():
            raise Failed(failure.read_text("utf-8"))
        return read_signals(kept, self.case)
