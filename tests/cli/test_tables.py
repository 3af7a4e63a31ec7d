"""--input and --against, and the forms of table that they read."""
import json
import math
from typing import Any

from harness import CommandTest

FED = """
model Fed
  input Real u(unit = "m");
  Real area(start = 0, fixed = true);
equation
  der(area) = u;
end Fed;
"""

# Each holds u = 0.5, 1250.5 and -2 at time 0, 1 and 2.
FORMS = {
    "plain": "time,u\n0,0.5\n1,1250.5\n2,-2",
    "semicolons and decimal commas": "time;u\r\n0;0,5\r\n1;1.250,5\r\n2;-2\r\n",
    "semicolons and points": "time;u\n0;0.5\n1;1250.5\n2;-2\n",
    "tabs and a byte order mark": "\ufefftime\tu\n0\t0,5\n1\t1 250,5\n2\t\u22122\n",
    "aligned with spaces": "# time    u\n   0     0.5\n   1  1250.5\n   2   -2E0\n",
    "quoted": '"time","u"\n"0","0.5"\n"1","1,250.5"\n"2","-2"\n',
    "old Macintosh": "time,u\r0,.5\r1,+1250.5\r2,-2\r",
    "a title and empty rows": "Road profile, lane 2,,\n,,\ntime,u,\n0,0.5,\n\n1,1250.5,\n,,\n2,-2,\n\n",
    "a logger's preamble": "Logger;X200\nRate;1000\nDate;2024-05-06\n\n"
                           "Time;U\n[ms];[mm]\n0;500\n1000;1250500\n2000;-2000\n",
    "no units, and comments": "time,u\n-,-\n0,0.5\n#0.5,7\n1,1250.5\n# Lane 2!\n2,-2\n",
    "units in the header": "t (s),u [km]\n0,0.0005\n1,1.2505\n2,-0.002\n",
    "a separator line": "sep=;\ntime;u\n0;0,5\n1;1250,5\n2;-2\n",
    "other columns and gaps": ",note,u,time\n0,start,0.5,0\n1,,NaN,0.5\n2,\"a, b\",1250.5,1\n3,,,1.5\n4,end,-2,2\n",
}

REFUSED = {
    "time;u\n0;1.234\n1;2\n": r"in\.csv:2:.*'1\.234' may be 1\.234 or 1234.*--decimal",
    "time;u\n0;0,5\n1;2.5\n": r"in\.csv:3:.*'2\.5' under u is not a number; this file's decimal mark is ','",
    "time,u\n0,1\n1,one\n2,3\n": r"in\.csv:3:.*'one' under u",
    "time,u\n#DIV/0!,1\n1,2\n": r"in\.csv:2:.*'#DIV/0!' under time",
    "time,u\n0,1\n2,1\n1,1\n": r"in\.csv:4:.*goes back from 2 to 1",
    "time,u\n0,1\n1,2,5\n": r"in\.csv:3:.*3 cells",
    "time w u\n0 1 2\n1   3\n2 4 5\n": r"in\.csv:3:.*2 cells",
    'time,u,note\n0,1,\n1,2,"open\n2,3,\n': r"in\.csv:3:.*never closed",
    "time,u,u\n0,1,2\n": "two columns are named u",
    "time,u [kg]\n0,1\n": "kg.*cannot be converted to the model's m",
    "time,road\n0,1\n": "'road', and the inputs u",
    "Zeit,u\n0,1\n": "--rename 'Zeit=time'",
    "time,u\n12:00:01,1\n": "seconds in place of a time of day",
    "time,u\n100,1\n101,2\n": "covers time 100 to 101, and the run 0 to 2",
    "0,1\n1,2\n": "needs a row of names",
    "time,u\n": "needs a row of names",
    "PK\x03\x04\0\0": "save it as CSV",
}


class Inputs(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("fed.mdl", FED)

    def fed(self, table: str | bytes, *words: str, model: str = "fed.mdl") -> dict[str, list[float]]:
        (self.folder / "in.csv").write_bytes(table.encode() if isinstance(table, str) else table)
        return self.result(model, "--input", "in.csv", "--no-event-rows", *words)

    def test_every_form_gives_the_same_result(self) -> None:
        tables: dict[str, str | bytes] = {**FORMS, "UTF-16": FORMS["plain"].encode("utf-16"),
                                          "Windows": "time;u [µm]\n0;5e5\n1;1250,5e6\n2;-2e6".encode("cp1252")}
        for form, table in tables.items():
            with self.subTest(form):
                result = self.fed(table, "--interval", "0.5")
                self.assert_close(result["u"], [0.5, 625.5, 1250.5, 624.25, -2], 1e-9)
                self.assert_close(result["area"][-1], 1249.75, 1e-2)

    def test_a_doubtful_or_wrong_table_is_refused_with_the_cause(self) -> None:
        for table, message in REFUSED.items():
            run = self.assur("simulate", "fed.mdl", "--input", self.write("in.csv", table), "--stop", "2", status=1)
            self.assertRegex(run.stderr, message)

    def test_options_settle_the_decimal_mark_and_the_names(self) -> None:
        table = "Zeit;Weg\n0;1.234\n1;1.234\n"
        names = ("--rename", "Zeit=time", "--rename", "Weg=u [mm]")
        self.assert_close(self.fed(table, *names, "--decimal", "comma")["u"][0], 1.234)
        self.assert_close(self.fed(table, *names, "--decimal", "point")["u"][0], 0.001234)

    def test_no_solver_steps_over_a_short_pulse(self) -> None:
        for solver in ("auto", "bdf", "adams", "erk", "ida"):
            result = self.fed("time,u\n0,0\n700,0\n700.001,1000\n700.002,0\n1000,0\n", "--solver", solver)
            self.assert_close(result["area"][-1], 1, 1e-4)

    def test_a_repeated_time_is_a_jump_and_the_ends_hold(self) -> None:
        table = self.write("in.csv", "time,u\n1,1\n2,2\n2,5\n3,5\n")
        self.assertIn("nearest row holds", self.assur("simulate", "fed.mdl", "--input", table, "--stop", "4").stderr)
        result = self.fed(self.read(table), "--stop", "4", "--interval", "0.5")
        self.assertEqual(result["u"], [1, 1, 1, 1.5, 5, 5, 5, 5, 5])
        self.assertEqual(self.fed(self.read(table), "--interval", "0.75", "--interpolation", "hold")["u"],
                         [1, 1, 1, 5, 5])

    def test_smooth_interpolation_gives_a_parabola_its_acceleration(self) -> None:
        model = self.write("m.mdl", "model M input Real u; Real v = der(u), a = der(v); end M;")
        table = "time,u\n" + "".join(f"{t},{1.5 * t * t}\n" for t in range(6))
        result = self.fed(table, "--interpolation", "smooth", "--stop", "4.5", "--interval", "0.3", model=model)
        self.assert_close(result["u"], [1.5 * t * t for t in result["time"]])
        self.assert_close(result["a"], [3] * 16)
        self.assertIn("second derivative of u", self.assur("simulate", model, "--input", "in.csv", status=1).stderr)
        self.assertEqual(self.fed(table, "--vars", "v", "--stop", "1.5", "--interval", "1.5", model=model)["v"],
                         [1.5, 4.5])

    def test_connectors_arrays_and_discrete_inputs(self) -> None:
        model = self.write("m.mdl", """model M
            Blocks.Interfaces.RealInput f[2]; input Boolean on; input Integer gear = 7;
            Real y = if on then gear*sum(f) else 0; end M;""")
        result = self.fed("time,f[1],f[2],on,gear\n0,0,1,FALSE,1\n1,2,1,TRUE,2\n2,4,1,TRUE,3\n", "--interval", "0.5",
                          model=model)
        self.assertEqual(result["y"], [0, 0, 6, 8, 15])
        run = self.assur("simulate", model, "--input", self.write("in.csv", "time,on,gaer\n0,1,2\n"), status=1)
        self.assertIn("did you mean 'gear'", run.stderr)

    def test_a_sweep_feeds_every_run_and_no_output_replaces_the_table(self) -> None:
        model = self.write("m.mdl", "model M parameter Real k = 1; input Real u; output Real y = k*u; end M;")
        table = self.write("in.csv", "time,u\n0,0\n2,3\n")
        self.assertIn("2,6,ok", self.assur("sweep", model, "--input", table, "--vary", "k=1,2", "--vars", "y").stdout)
        self.assertIn("overwrite", self.assur("simulate", model, "--input", table, "-o", table, status=1).stderr)


class Against(CommandTest):
    def errors(self, model: str, table: str, *words: str) -> Any:
        run = self.assur("simulate", model, "--against", self.write("m.csv", table), "--stats", "stats.json", *words)
        self.assertIn("RMS error", run.stdout)
        return json.loads(self.read("stats.json"))["against"]

    def test_each_signal_gets_its_error_over_the_points_that_the_run_reaches(self) -> None:
        found = self.errors("decay.mdl", "time,part.y[2],x [mm]\n0.25,0.8,\n0.75,1.1,\n2,4,135.335\n9,0,0\n")
        self.assertEqual([found[name]["points"] for name in ("part.y[2]", "x")], [3, 1])
        wanted = {"mean_error": 0.1 / 3, "rms_error": 0.5 / math.sqrt(3), "largest_error": 0.4, "largest_at": 0.75}
        self.assert_close([found["part.y[2]"][key] for key in wanted], list(wanted.values()))
        self.assert_close(found["x"]["rms_error"], 0, 1e-5)

    def test_zeroing_removes_the_clock_and_the_offset_of_a_logger(self) -> None:
        table = "time,part.y[2]\n100,7\n101,9\n102,10\n"
        self.assert_close(self.errors("decay.mdl", table, "--zero")["part.y[2]"]["largest_error"], 1)
        self.assertIn("--zero", self.assur("simulate", "decay.mdl", "--against", "m.csv", status=1).stderr)

    def test_over_another_signal_a_point_is_held_to_the_nearer_branch(self) -> None:
        model = self.write("c.mdl", "model C Real x = cos(7*time), y = sin(7*time); end C;")
        for table, words in (("x,y\n0.6,0.8\n0.6,-0.9\n", ()), ("time,y,x\n5,0.8,0.6\n6,-0.9,0.6\n", ("--over", "x"))):
            found = self.errors(model, table, *words)["y"]
            self.assert_close([found["mean_error"], found["largest_error"]], [0.05, 0.1], 1e-4)
