"""Results in other tools, in other locales, and at ordinary paths."""
import json
import math
import os
import shutil
import subprocess
import unittest

from harness import PROGRAM, CommandTest

DEBIAN_PYTHON = "/usr/bin/python3"
TIMES = [0, 0.5, 1, 1.5, 2]


def succeeds(*command: str) -> bool:
    return bool(shutil.which(command[0])) and subprocess.run(command, capture_output=True).returncode == 0


class MatReaders(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.assur("simulate", "decay.mdl", "--vars", "x", "--vars", "k", "--vars", "part.y[2]", "--set", "k=0.7",
                   "-o", "out.mat")

    def check(self, signals: list[list[float]]) -> None:
        wanted = [TIMES, [math.exp(-0.7 * t) for t in TIMES], [0.7] * 5, [2 * t for t in TIMES]]
        self.assert_close(signals, wanted, 1e-5)

    @unittest.skipUnless(succeeds(DEBIAN_PYTHON, "-c", "import scipy"), "needs python3-scipy")
    def test_scipy(self) -> None:
        script = """if True:
            import json, numpy, scipy.io
            mat = scipy.io.loadmat("out.mat", chars_as_strings=False)
            def read(matrix, row):
                data = mat["data_1" if matrix == 1 else "data_2"]
                return list(numpy.interp(mat["data_2"][0], data[0], data[row - 1]))
            pairs = zip(mat["name"].T, mat["dataInfo"].T)
            print(json.dumps({"".join(name): read(*info[:2]) for name, info in pairs}))"""
        signals = json.loads(subprocess.check_output([DEBIAN_PYTHON, "-c", script], cwd=self.folder))
        self.check([signals[name] for name in ("time", "x", "k", "part.y[2]")])

    @unittest.skipUnless(os.environ.get("ASSUR_OMC"), "set ASSUR_OMC to OpenModelica's compiler")
    def test_openmodelica(self) -> None:
        # An empty package index keeps it from asking the network for one.
        self.write(".openmodelica/libraries/index.json", '{"libs":{},"mirrors":[]}')
        script = self.write("read.mos", 'readSimulationResult("out.mat", {time, x, k, part.y[2]});')
        text = subprocess.check_output([os.environ["ASSUR_OMC"], script], cwd=self.folder, text=True,
                                       env={**os.environ, "HOME": str(self.folder)})
        self.check(json.loads(text.replace("{", "[").replace("}", "]")))


class Surroundings(CommandTest):
    def outputs(self, folder: str, environment: dict[str, str]) -> list[bytes]:
        model = self.write(f"{folder}/é m.mdl", """model M parameter Real k = 1.5; input Real u;
            Real x(start = 0.25, fixed = true) "Größe"; equation der(x) = u - k*x; end M;""")
        table = self.write(f"{folder}/t ü.csv", "time,u\n0,0.5\n2,1.25\n")
        files = []
        for *words, name in (("simulate", "a b.csv"), ("simulate", "ä.mat"), ("sweep", "--vary=k=0.5:1.5:3", "ß.csv")):
            subprocess.run([PROGRAM, *words, model, "--input", table, "--stop", "1.5", "-o", f"{folder}/{name}"],
                           cwd=self.folder, env={**os.environ, **environment}, check=True)
            files.append((self.folder / folder / name).read_bytes())
        return files

    def test_spaces_and_accents_in_paths(self) -> None:
        self.assertEqual(self.outputs("Mes modèles (2) 模型", {"LC_ALL": "C"}), self.outputs("plain", {}))

    def test_a_locale_with_a_decimal_comma(self) -> None:
        if not succeeds("localedef", "-i", "de_DE", "-f", "ISO-8859-1", str(self.folder / "de_DE")):
            self.skipTest("needs the package locales")
        self.assertEqual(self.outputs("german", {"LOCPATH": str(self.folder), "LC_ALL": "de_DE"}),
                         self.outputs("plain", {"LC_ALL": "C"}))
