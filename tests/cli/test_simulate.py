"""assur simulate: its options, its outputs, and how it ends."""
import json
import math
import os
import pty
import resource
import signal
import struct
import time

from harness import ENDLESS, LEAVES_DOMAIN, SECONDS_PER_RUN, CommandTest, columns


def read_mat4(data: bytes) -> dict[str, list[tuple[float, ...]]]:
    """Each matrix by columns, following MathWorks' description of Level 4."""
    matrices = {}
    while data:
        kind, rows, count, _, length = struct.unpack_from("5i", data)
        column = struct.Struct(f"{rows}{'dfihHB'[kind // 10 % 10]}")
        end = 20 + length + count * column.size
        matrices[data[20:19 + length].decode()] = list(column.iter_unpack(data[20 + length:end]))
        data = data[end:]
    return matrices


def text_of(letters: tuple[float, ...]) -> str:
    return bytes(map(int, letters)).decode().rstrip("\0")


class Options(CommandTest):
    def test_default_outputs_are_the_models_own_public_variables(self) -> None:
        result = self.result("decay.mdl")
        self.assertEqual(list(result), ["time", "x", "twice"])
        self.assertEqual(result["time"], [0, 0.5, 1, 1.5, 2])
        self.assert_close(result["x"], [math.exp(-t) for t in result["time"]], 1e-5)

    def test_without_variables_of_its_own_a_model_gives_its_states(self) -> None:
        model = self.write("outer.mdl", self.read("decay.mdl") + "model Outer Decay a; end Outer;")
        self.assertEqual(list(self.result(model)), ["time", "a.x"])
        self.assertIn("twice", self.result(model, "--model", "Decay"))

    def test_options_override_the_annotation_with_every_solver(self) -> None:
        for solver in ("auto", "bdf", "adams", "erk", "ida"):
            result = self.result("--set", "k=1+2", "decay.mdl", "--stop", "1", "--interval", "0.25",
                                 "--tolerance", "1e-10", "--solver", solver)
            self.assert_close(result["x"], [math.exp(-0.75 * i) for i in range(5)], 1e-7)

    def test_vars_selects_in_order_and_once(self) -> None:
        result = self.result("decay.mdl", "--vars", "part.y[2]", "--vars", "part.*", "--vars", "?", "--vars", "hidden",
                             "--vars", "der(x)")
        self.assertEqual(sorted(result), ["der(x)", "hidden", "k", "part.y[1]", "part.y[2]", "time", "x"])
        self.assertEqual(list(result)[1:3], ["part.y[2]", "part.y[1]"])
        self.assertEqual(result["k"], [1] * 5)
        self.assertEqual(result["der(x)"], [-x for x in result["x"]])

    def test_vars_that_match_nothing_get_a_suggestion(self) -> None:
        for glob, suggestion in (("twise", "twice"), ("part.y", "part.y[*]"), ("part", "part.*"), ("prat.*", "part.*")):
            run = self.assur("simulate", "decay.mdl", "--vars", glob, status=1)
            self.assertIn(f"did you mean '{suggestion}'", run.stderr)

    def test_event_rows_can_be_left_out(self) -> None:
        model = self.write("step.mdl", "model Step Real y = if time < 0.25 then 0 else 1; end Step;")
        self.assertEqual(self.result(model, "--interval", "0.5")["y"], [0, 0, 1, 1, 1])
        self.assertEqual(self.result(model, "--interval", "0.5", "--no-event-rows")["y"], [0, 1, 1])

    def test_a_long_run_stays_right_and_reproducible_when_its_code_is_replaced(self) -> None:
        model = self.write("long.mdl", ENDLESS.replace("equation", "Real y = if x > 0 then 1 else 0;\nequation"))
        words = (model, "--stop", "20000", "--interval", "1000", "--tolerance", "1e-10", "--no-event-rows")
        result = self.result(*words, "--stats", "stats.json")
        self.assertGreater(json.loads(self.read("stats.json"))["rhs_evaluations"], 400_000)
        self.assert_close(result["x"], [math.cos(t) for t in result["time"]], 1e-4)
        self.assertEqual(result["y"], [float(x > 0) for x in result["x"]])
        self.assertEqual(self.result(*words), result)
        self.assert_close(self.result(*words, "--optimise", "always")["x"], result["x"], 1e-6)

    def test_stats_and_summary(self) -> None:
        run = self.assur("simulate", "decay.mdl", "--stats", "stats.json", "--solver", "bdf")
        self.assertRegex(run.stdout, r"twice +0\.2706\d+ +0\.2706\d+ +2 ")
        self.assertEqual(run.stderr, "")
        stats = json.loads(self.read("stats.json"))
        self.assertEqual([stats[key] for key in ("states", "events", "loop_iterations")], [1, 0, 0])
        self.assertGreater(stats["rhs_evaluations"], stats["steps"])
        self.assertGreater(stats["compile_seconds"], stats["pass_seconds"]["generate code for the Jacobian"])
        self.assertGreaterEqual(stats["simulate_seconds"], stats["pass_seconds"]["integrate"])

    def test_a_mat_file_holds_what_the_csv_holds(self) -> None:
        words = ("decay.mdl", "--vars", "x", "--vars", "k", "--vars", "twice")
        result = self.result(*words)
        self.assur("simulate", *words, "-o", "out.mat")
        mat = read_mat4((self.folder / "out.mat").read_bytes())
        self.assertEqual([text_of(row) for row in zip(*mat["Aclass"])], ["Atrajectory", "1.1", "", "binTrans"])
        self.assertEqual([text_of(name) for name in mat["name"]], list(result))
        self.assertEqual(text_of(mat["description"][1]), "Distance [m]")
        self.assertEqual([info[:2] for info in mat["dataInfo"]], [(0, 1), (2, 2), (1, 2), (2, 3)])
        self.assertEqual(mat["data_1"], [(0, 1), (2, 1)])
        self.assertEqual(mat["data_2"], list(zip(result["time"], result["x"], result["twice"])))


class Failures(CommandTest):
    def test_a_model_that_does_not_compile_leaves_the_earlier_result(self) -> None:
        model = self.write("bad.mdl", "model Bad Real x = y; parameter Real k = 1; end Bad;")
        for *words, name in (("simulate", "out.csv"), ("simulate", "out.mat"), ("simulate", "out.html"),
                             ("compare", "out.html"), ("linearize", "out.html"), ("sweep", "--vary=k=1", "out.csv")):
            run = self.assur(*words, model, "-o", self.write(name, "earlier"), status=1)
            self.assertIn("bad.mdl:1:20", run.stderr)
            self.assertEqual(self.read(name), "earlier")

    def test_a_result_beyond_the_limit_is_refused_before_it_is_begun(self) -> None:
        for words in (("simulate", "-o", self.write("out.csv", "earlier")), ("compare",)):
            self.assertIn("passes the limit", self.assur(*words, "decay.mdl", "--interval", "1e-9", status=1).stderr)
        self.assertEqual(self.read("out.csv"), "earlier")

    def test_a_signal_leaves_a_whole_file_in_every_format(self) -> None:
        model = self.write("warns.mdl", ENDLESS.replace("equation", """equation
            assert(time < 1, "under way", AssertionLevel.warning);"""))
        for name in ("out.mat", "out.html"):
            process = self.start("simulate", model, "-o", name)
            assert process.stderr
            self.assertIn("under way", process.stderr.readline())
            process.terminate()
            self.assertIn(f"'{name}' holds the results up to time", process.stderr.read())
            self.assertEqual(process.wait(SECONDS_PER_RUN), -signal.SIGTERM)
        self.assertEqual(read_mat4((self.folder / "out.mat").read_bytes())["data_2"][0], (0, 1, 0))
        self.assertRegex(self.read("out.html"), r'(?s)"notice":"interrupted at time .*</script>\n$')

    def test_a_failed_run_keeps_its_rows_and_says_where_they_end(self) -> None:
        model = self.write("leaves.mdl", LEAVES_DOMAIN)
        run = self.assur("simulate", model, "-o", "out.csv", status=1)
        self.assertIn("leaves.mdl:1:", run.stderr)
        self.assertIn("'out.csv' holds the results up to time 1\n", run.stderr)
        self.assertEqual(columns(self.read("out.csv"))["time"], [0, 0.25, 0.5, 0.75, 1])
        self.assur("simulate", model, "-o", "out.mat", status=1)
        self.assertEqual(read_mat4((self.folder / "out.mat").read_bytes())["data_2"][-1], (1, 0))

    def test_without_a_steady_state_the_restless_state_is_named(self) -> None:
        model = self.write("drift.mdl", "model Drift\n  Real x(fixed = true);\nequation der(x) = 2; end Drift;")
        self.assertRegex(self.assur("simulate", model, "--steady", status=1).stderr,
                         r"drift.mdl:2:.*der\(x\) stays at 2")

    def test_an_output_never_overwrites_an_input_or_another_output(self) -> None:
        source = self.read("decay.mdl")
        (self.folder / "link.csv").symlink_to("decay.mdl")
        for words in (("simulate", "-o", "link.csv"), ("simulate", "--stats", "./decay.mdl"),
                      ("compile", "--emit", "flat", "-o", "decay.mdl"), ("check", "--stats", "decay.mdl"),
                      ("simulate", "-o", "out.csv", "--stats", "./out.csv")):
            self.assertIn("cannot write", self.assur(*words, "decay.mdl", status=1).stderr)
        self.assertEqual(self.read("decay.mdl"), source)

    def test_a_missing_folder_is_found_before_the_run(self) -> None:
        run = self.assur("simulate", self.write("endless.mdl", ENDLESS), "--stats", "nowhere/stats.json", status=1)
        self.assertIn("no folder 'nowhere'", run.stderr)

    def test_a_file_that_cannot_grow_is_a_failure(self) -> None:
        for name, limit in (("out.csv", 5000), ("out.mat", 5000), ("early.mat", 100), ("out.html", 5000)):
            process = self.start("simulate", "decay.mdl", "--interval", "1e-4", "-o", name,
                                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
            self.assertRegex(process.communicate()[1], f"cannot write.*{name}.*too large")
            self.assertEqual(process.returncode, 1)

    def test_a_closed_pipe_is_a_failure(self) -> None:
        for words in (("simulate", "-o", "-"), ("explain",), ("sweep", "--vary", "k=1:2:500")):
            reader, writer = os.pipe()
            os.close(reader)
            process = self.start(*words, "decay.mdl", stdout=writer)
            os.close(writer)
            self.assertIn("Broken pipe", process.communicate()[1])
            self.assertEqual(process.returncode, 1)

    def test_a_terminal_shows_progress_and_ctrl_c_leaves_whole_rows(self) -> None:
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        process = self.start("simulate", self.write("endless.mdl", ENDLESS), "-o", "out.csv", stderr=terminal,
                             preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        os.close(terminal)
        shown = b""

        def wait_for(text: bytes) -> None:
            nonlocal shown
            deadline = time.monotonic() + SECONDS_PER_RUN
            while text not in shown:
                self.assertLess(time.monotonic(), deadline)
                shown += os.read(screen, 4096)

        wait_for(b"s left")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(SECONDS_PER_RUN), -signal.SIGINT)
        last = columns(self.read("out.csv"))["time"][-1]
        wait_for(f"holds the results up to time {last:.9g}".encode())
