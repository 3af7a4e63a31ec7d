"""The command line's grammar, and check, explain, compile and compare."""
from harness import ROOT, CommandTest


class Grammar(CommandTest):
    def test_help_and_version_go_to_standard_output(self) -> None:
        self.assertRegex(self.assur("--version").stdout, r"^assur \d+\.\d+\.\d+ \(LLVM [\d.]+, SUNDIALS [\d.]+\)\n$")
        self.assertIn("simulate", self.assur("--help").stdout)
        self.assertIn("--tolerance", self.assur("simulate", "--help").stdout)

    def test_a_wrong_command_line_has_status_2_and_names_the_fault(self) -> None:
        self.assertIn("simulate", self.assur(status=2).stderr)
        self.assertIn("did you mean 'simulate'", self.assur("simulat", "decay.mdl", status=2).stderr)
        self.assertIn("MODEL", self.assur("simulate", status=2).stderr)
        for flag, value in (("--solver", "rk"), ("--loops", "none"), ("--tolerance", "0"), ("--tolerance", "nan"),
                            ("--interval", "-1"), ("--interval", "1e-300"), ("--stop", "soon"), ("--stop", "-1"),
                            ("--set", "k"), ("-o", "out.txt"), ("--lib", "nowhere"), ("--fast", "--fast")):
            run = self.assur("simulate", "decay.mdl", flag, value, status=2)
            self.assertIn(value, run.stderr)
            self.assertEqual(run.stdout, "")

    def test_a_misspelt_option_gets_a_suggestion(self) -> None:
        for word, hint in (("--tolerence", "--tolerance?"), ("--stop-time", "--stop?"), ("--tol", "--tolerance?"),
                           ("--sotp=2", "--stop?"), ("--vary", "sweep has")):
            self.assertIn(hint, self.assur("simulate", word, "1", "decay.mdl", status=2).stderr)

    def test_a_missing_model_has_status_1(self) -> None:
        self.assertIn("nothing.mdl", self.assur("simulate", "nothing.mdl", status=1).stderr)


class Inspection(CommandTest):
    def test_check_reports_in_text_and_in_json(self) -> None:
        self.assertIn("no errors", self.assur("check", "decay.mdl").stdout)
        self.assertEqual(self.json("check", "decay.mdl"), {"ok": True, "diagnostics": []})
        report = self.json("check", self.write("bad.mdl", "model Bad\n  Real x = y;\nend Bad;"), status=1)
        self.assertFalse(report["ok"])
        self.assertEqual([report["diagnostics"][0][key] for key in ("severity", "file", "line", "column")],
                         ["error", "bad.mdl", 2, 12])

    def test_explain_names_the_states(self) -> None:
        self.assertIn("x", self.assur("explain", "decay.mdl").stdout.split())
        report = self.json("explain", "decay.mdl")
        self.assertEqual((report["states"], report["loops"]), (["x"], []))

    def test_compile_reports_sizes_or_prints_a_stage(self) -> None:
        self.assertRegex(self.assur("compile", "decay.mdl").stdout, r"states +1\n")
        self.assertEqual(self.json("compile", "decay.mdl")["sizes"]["outputs"], 2)
        for stage, text in (("flat", "der(x)"), ("sorted", "der(x)"), ("llvm", "define void @tangent(")):
            self.assertIn(text, self.assur("compile", "decay.mdl", "--emit", stage).stdout)

    def test_emitted_modelica_gives_the_same_result(self) -> None:
        model = str(ROOT / "models/two_mass_blocks.mdl")
        self.assur("compile", model, "--emit", "modelica", "-o", "whole.mo")
        self.assertEqual(self.result("whole.mo"), self.result(model))


class Comparison(CommandTest):
    def test_a_loop_iterates_in_the_numeric_mode_only(self) -> None:
        report = self.json("compare", ROOT / "models/slider_crank.mdl", "--repeat", "2")
        analytic, numeric = report["analytic"], report["numeric"]
        self.assertEqual(analytic["loop_iterations"], 0)
        self.assertGreater(numeric["loop_iterations"], 0)
        self.assertGreater(min(analytic["rhs_nanoseconds"], numeric["rhs_nanoseconds"]), 0)
        self.assertEqual(report["speedup"], numeric["simulate_seconds"] / analytic["simulate_seconds"])
        self.assertLess(report["max_difference"], 1e-3)

    def test_without_loops_the_modes_are_the_same(self) -> None:
        text = self.assur("compare", "decay.mdl", "--repeat", "3", "--solver", "ida").stdout
        self.assertIn("medians of 3 runs", text)
        self.assertIn("One evaluation", text)
        self.assertIn("Largest difference: none", text)
