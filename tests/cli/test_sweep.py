"""assur sweep: its designs, its columns, and how it fails, resumes and splits."""
import csv
import io
import json
import math
import os
import shutil
import signal
import subprocess
import time
import unittest

from harness import PROGRAM, ROOT, SECONDS_PER_RUN, CommandTest

# x = cos(sqrt(k/m) t) without damping
OSCILLATOR = """
model Oscillator
  parameter Real m(unit = "kg") = 1, k = 1, d = 0;
  final parameter Real stiffness = k/m;
  Real x(start = 1, fixed = true), v(start = 0, fixed = true);
equation
  der(x) = v;
  der(v) = -stiffness*x - d/m*v;
end Oscillator;
"""

# Takes hours if `slow` is 1.
PATIENT = """
model Patient
  parameter Real slow = 0;
  Real x(start = 1, fixed = true), v(start = 0, fixed = true);
equation
  der(x) = v;
  der(v) = -(if slow > 0.5 and slow < 1.5 then 1e20 else slow)*x;
end Patient;
"""


def rows(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(text)))


class SweepTest(CommandTest):
    def sweep(self, *words: str, status: int = 0) -> list[dict[str, str]]:
        return rows(self.assur("sweep", *words, "--stats", "stats.json", status=status).stdout)

    def stats(self, key: str) -> int:
        return int(json.loads(self.read("stats.json"))[key])

    def assert_equals_single_runs(self, found: list[dict[str, str]], varied: list[str], *words: str) -> None:
        for row in found:
            single = self.result(*words, *(f"--set={name}={row[name]}" for name in varied))
            for name, values in list(single.items())[1:]:
                scale = max(abs(value) for value in values) + 1e-3
                self.assertAlmostEqual(float(row[name]), values[-1], delta=1e-6 * scale, msg=f"{name} in {row}")


class Designs(SweepTest):
    def test_a_grid_is_compiled_once_and_its_last_parameter_changes_fastest(self) -> None:
        found = self.sweep(self.write("o.mdl", OSCILLATOR), "--vary", "m=1,4", "--vary", "k=0.1:0.5:5",
                           "--tolerance", "1e-10")
        self.assertEqual(list(found[0]), ["m", "k", "x", "v", "status", "message"])
        self.assertEqual([(row["m"], row["k"]) for row in found],
                         [(m, k) for m in "14" for k in ("0.1", "0.2", "0.3", "0.4", "0.5")])
        for row in found:
            self.assert_close(float(row["x"]), math.cos(math.sqrt(float(row["k"]) / float(row["m"]))), 1e-8)
        self.assertEqual((self.stats("runs"), self.stats("compilations")), (10, 1))

    def test_a_range_passes_through_zero_exactly(self) -> None:
        found = self.sweep("decay.mdl", "--vary", "k=-0.3:0.1:5")
        self.assertEqual([row["k"] for row in found], ["-0.3", "-0.2", "-0.1", "0", "0.1"])

    def test_a_table_from_a_spreadsheet_combines_with_a_grid(self) -> None:
        self.write("designs.csv", "\ufeffTwo designs;;\r\nm [g];K;Name\r\n500;0,5;Light\r\n;;\r\n2000;2*4;=Stiff\r\n")
        found = self.sweep(self.write("o.mdl", OSCILLATOR), "--table", "designs.csv", "--vary", "d=0,1")
        self.assertEqual([(row["m"], row["k"], row["d"]) for row in found],
                         [("0.5", "0.5", "0"), ("0.5", "0.5", "1"), ("2", "2*4", "0"), ("2", "2*4", "1")])
        self.assertEqual([row["Name"] for row in found], ["Light", "Light", "'=Stiff", "'=Stiff"])
        self.assert_close([float(found[i]["x"]) for i in (0, 2)], [math.cos(1), math.cos(2)], 1e-4)

    def test_parameters_that_decide_the_structure_can_be_varied_too(self) -> None:
        model = self.write("s.mdl", """model S
            parameter Integer n = 1; parameter Boolean twice = false; parameter Real k = 1;
            Real x[n] = k*(1:n)*time; Real total = (if twice then 2 else 1)*sum(x); end S;""")
        found = self.sweep(model, "--vary", "n=1:3:3", "--vary", "twice=false,true", "--vary", "k=1:4:4", "-j", "1")
        self.assertEqual([float(row["total"]) for row in found],
                         [f * k * n * (n + 1) / 2 for n in (1, 2, 3) for f in (1, 2) for k in (1, 2, 3, 4)])
        self.assertLessEqual(self.stats("compilations"), 7)

    def test_a_value_that_changes_the_order_of_the_model_is_still_solved(self) -> None:
        model = self.write("lag.mdl", "model Lag parameter Real T = 1; Real x; equation T*der(x) + x = 1; end Lag;")
        found = self.sweep(model, "--vary", "T=1,0,2")
        self.assert_close([float(row["x"]) for row in found], [1 - math.exp(-1), 1, 1 - math.exp(-0.5)], 1e-4)

    def test_hard_points_give_what_single_runs_give(self) -> None:
        for model, prefix in (("macpherson", ""), ("macpherson_rig", "points.")):
            words = (str(ROOT / f"models/{model}.mdl"), "--tolerance", "1e-10", "--stop", "0.2")
            varied = [f"{prefix}tieOuter[3]", f"{prefix}strutTop[2]"]
            found = self.sweep(*words, "--vary", f"{varied[0]}=0.25:0.27:2", "--vary", f"{varied[1]}=0.55:0.6:2")
            self.assertEqual(self.stats("compilations"), 1)
            self.assert_equals_single_runs(found, varied, *words)

    def test_values_that_break_a_closed_forms_geometry_are_solved_correctly(self) -> None:
        # The wrist's axes meet, and so act as a ball, only if its offset is zero.
        words = (str(ROOT / "tests/cli/offset_wrist.mdl"), "--tolerance", "1e-10")
        self.assertTrue(all(loop["closed_form"] for loop in self.json("explain", *words)["loops"]))
        for values in ("0,0.02,-0.03,0", "0.02,0,0.01"):
            self.assert_equals_single_runs(self.sweep(*words, "--vary", f"offset={values}"), ["offset"], *words)

    def test_a_design_that_cannot_be_assembled_fails_as_a_single_run_does(self) -> None:
        found = self.sweep(str(ROOT / "models/slider_crank.mdl"), "--vary", "wrist.n[1]=0,1e-4,0", status=1)
        self.assertEqual([row["status"] for row in found], ["ok", "failed", "ok"])
        self.assertIn("cannot close", found[1]["message"])

    def test_mistakes_are_refused_before_any_run(self) -> None:
        self.write("out.csv", "earlier")
        for status, message, *words in (
                (1, "no element 'kk'", "--vary", "kk=1:2:3"), (1, "is a variable", "--vary", "x=1:2:3"),
                (2, "FROM:TO:COUNT", "--vary", "k=1:2"), (2, "how many", "--vary", "k=0:1:0.1"),
                (2, "twice", "--vary", "k=1,2", "--vary", "k=3"), (2, "both", "--vary", "k=1,2", "--set", "k=3"),
                (2, "not within", "--vary", "k=1,2", "--window", "1:5"), (2, "K/N", "--vary", "k=1", "--shard", "0/2"),
                (2, "--vary or --table")):
            run = self.assur("sweep", "decay.mdl", *map(str, words), "-o", "out.csv", status=int(str(status)))
            self.assertIn(message, run.stderr)
        self.write("designs.csv", "k\n1\n")
        self.assur("sweep", "decay.mdl", "--table", "designs.csv", "-o", "designs.csv", status=1)
        self.assertEqual((self.read("out.csv"), self.read("designs.csv")), ("earlier", "k\n1\n"))


class Columns(SweepTest):
    def test_statistics_are_weighted_by_time_within_the_window(self) -> None:
        model = self.write("w.mdl", """model W parameter Real a = 1;
            Real step = if time < 0.3 then a else -2*a, ramp = a*time, wave = a*sin(20*asin(1)*time); end W;""")
        row = self.sweep(model, "--vary", "a=1,3", "--window", "0.1:0.9", "--interval", "0.0125")[1]
        wanted = {"min(step)": -6, "max(step)": 3, "mean(step)": -3.75, "rms(step)": math.sqrt(29.25),
                  "min(ramp)": 0.3, "max(ramp)": 2.7, "mean(ramp)": 1.5, "mean(wave)": 0, "rms(wave)": 3 / math.sqrt(2)}
        self.assert_close([float(row[name]) for name in wanted], list(wanted.values()), 1e-9)
        row = self.sweep(model, "--vary", "a=1", "--window", "0.3:0.45", "--interval", "0.5", "--measure", "max")[0]
        self.assert_close([float(row["max(step)"]), float(row["max(ramp)"])], [-2, 0.45])
        self.assertNotIn("min(step)", row)

    def test_natural_frequencies_and_damping(self) -> None:
        found = self.sweep(self.write("o.mdl", OSCILLATOR), "--vary", "k=1:9:3", "--set", "d=0.2", "--modes", "2")
        for row in found:
            omega = math.sqrt(float(row["k"]))
            self.assert_close([float(row["frequency(1)"]), float(row["damping(1)"])], [omega / math.tau, 0.1 / omega])
            self.assertEqual(row["frequency(2)"], "")

    def test_text_stays_text_in_a_spreadsheet(self) -> None:
        model = self.write("t.mdl", "model T parameter Real k = 1; Real '=1+1;x' = k; end T;")
        text = self.assur("sweep", model, "--vary", "k=-1,-2*3").stdout
        self.assertEqual(text, "k,\"'=1+1;x'\",status,message\n-1,-1,ok,\n'-2*3,-6,ok,\n")


class Failures(SweepTest):
    def test_a_failed_run_is_a_row_with_its_reason(self) -> None:
        model = self.write("f.mdl", """model F parameter Real k = 1; Real y = sqrt(k - time);
            equation when time > 0.5 and k > 3 then terminate("enough"); end when; end F;""")
        found = self.sweep(model, "--vary", "k=-1,2,0.5,5", status=1)
        self.assertEqual([row["status"] for row in found], ["failed", "ok", "failed", "ok"])
        self.assertEqual([row["y"] for row in found[:3]], ["", "1", ""])
        self.assertRegex(found[2]["message"], r"f\.mdl:1:.*time 0\.5")
        self.assertIn("enough", found[3]["message"])

    def test_a_run_beyond_the_time_limit_loses_no_other(self) -> None:
        found = self.sweep(self.write("p.mdl", PATIENT), "--vary", "slow=0,1,4,9", "--time-limit", "3", "-j", "1",
                           status=1)
        self.assertEqual([row["status"] for row in found], ["ok", "failed", "ok", "ok"])
        self.assertIn("time limit", found[1]["message"])

    def interrupt(self, words: tuple[str, ...], signal_number: int) -> None:
        """Once the journal has some runs."""
        process = self.start(*words, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        journal = self.folder / "out.csv.resume"
        deadline = time.monotonic() + SECONDS_PER_RUN
        while not journal.exists() or journal.stat().st_size < 1000:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.002)
        process.send_signal(signal_number)
        self.assertEqual(process.wait(SECONDS_PER_RUN), -signal_number)

    def test_an_interrupted_sweep_resumes_unless_something_has_changed(self) -> None:
        words = ("sweep", self.write("o.mdl", OSCILLATOR), "--vary", "k=1:2:100", "--stop", "3000", "-o", "out.csv",
                 "--tolerance", "1e-9", "--stats", "stats.json")
        self.assur(*words)
        whole = self.read("out.csv")
        for signal_number in (signal.SIGINT, signal.SIGKILL):
            self.interrupt(words, signal_number)
            if signal_number == signal.SIGINT:
                partial = self.read("out.csv").splitlines()
                self.assertTrue(1 < len(partial) < 101 and set(partial) < set(whole.splitlines()))
            journal = self.folder / "out.csv.resume"
            os.truncate(journal, journal.stat().st_size - 20)
            self.assertIn("resuming", self.assur(*words, "-j", "3").stderr)
            self.assertGreater(self.stats("resumed"), 0)
            self.assertEqual(self.read("out.csv"), whole)
            self.assertFalse(journal.exists())

        self.interrupt(words, signal.SIGTERM)
        self.write("o.mdl", OSCILLATOR.replace("start = 1", "start = 0"))
        self.assertIn("afresh", self.assur(*words).stderr)
        self.assertEqual({row["x"] for row in rows(self.read("out.csv"))}, {"0"})

    @unittest.skipUnless(shutil.which("parallel"), "needs GNU parallel")
    def test_shards_under_gnu_parallel_add_up_to_the_whole(self) -> None:
        for count in (17, 2):
            words = ("sweep", "decay.mdl", "--vary", f"k=0:2:{count}", "--optimise", "always")
            subprocess.run(["parallel", "-q", PROGRAM, *words, "-j", "1", "--shard", "{}/3", "-o", "part{}.csv",
                            ":::", "1", "2", "3"], cwd=self.folder, check=True, stdin=subprocess.DEVNULL,
                           env={**os.environ, "HOME": str(self.folder)}, timeout=SECONDS_PER_RUN)
            joined = [row for shard in "123" for row in rows(self.read(f"part{shard}.csv"))]
            self.assertEqual(joined, rows(self.assur(*words).stdout))
            self.assertEqual(len(joined), count)
