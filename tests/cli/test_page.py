"""The HTML report, as a person uses it in a browser."""
import math
import os
import re
import unittest

from browser import CHROMIUM, Browser
from harness import LEAVES_DOMAIN, ROOT, CommandTest

CANVAS = "document.querySelector('.animation canvas').toDataURL()"
# The plotted line's highest pixel, as a share of the plot's height.
HIGHEST_INK = """{
    const canvas = document.querySelector('.ink');
    const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    1 - data.findIndex((red, i) => i % 4 === 0 && data[i + 2] - red > 100) / data.length}"""


@unittest.skipUnless(CHROMIUM, "needs Chromium")
class Pages(CommandTest):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser(1100, 700)
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self) -> None:
        self.assertEqual(self.browser.errors(), [])
        self.assertEqual(len(self.browser.events_named("Network.requestWillBeSent")), 1)

    def open(self, *words: str, status: int = 0) -> Browser:
        self.assur(*words, "-o", "page.html", status=status)
        self.browser.open(self.folder / "page.html")
        return self.browser

    def number(self, selector: str, index: int = 0) -> float:
        found = re.search(r"-?\d[\d.e-]*", self.browser.texts(selector)[index])
        assert found
        return float(found[0])

    def test_the_animation_plays_in_step_with_the_plots(self) -> None:
        page = self.open("simulate", str(ROOT / "models/engine_v6.mdl"))
        at_start = page.evaluate(CANVAS)
        page.click("#play")
        page.click("#play", "Pause")
        self.assertGreater(self.number("#cursor"), 0)
        self.assertNotEqual(page.evaluate(CANVAS), at_start)

        # The first cylinder is a slider-crank whose top dead centre is at a crank angle of 0.
        names = page.texts(".legend .name")
        angle = math.radians(self.number(".legend .value", names.index("crankAngle")))
        height = 40 * math.cos(angle) + math.sqrt(148 ** 2 - (40 * math.sin(angle)) ** 2)
        self.assert_close(self.number(".legend .value", names.index("pistonPosition")), height, 0.1)

        page.enter("#scrub", 0)
        self.assertEqual(page.evaluate(CANVAS), at_start)
        page.drag(page.place(".animation canvas", 0.3), page.place(".animation canvas", 0.6))
        self.assertNotEqual(page.evaluate(CANVAS), at_start)

        page.click("nav button", "Structure")
        self.assertEqual(page.texts(".loop b"), [f"Loop {i}: RRP, closed form" for i in range(1, 7)])
        page.hover(page.place(".matrix"))
        self.assertIn(" = ", page.texts(".equations .current")[0])

    def test_shapes_are_where_the_model_puts_them(self) -> None:
        model = self.write("p.mdl", """model P
            inner MultiBody.World world; MultiBody.Joints.Revolute hinge(useAxisFlange = true);
            Rotational.Sources.Position drive(exact = true, phi_ref = time);
            MultiBody.Parts.BodyCylinder arm(r = {2, 0, 0});
            MultiBody.Visualizers.FixedShape tip(shapeType = "cone", length = 0.3, width = 0.1, height = 0.1);
            equation connect(world.frame_b, hinge.frame_a); connect(hinge.frame_b, arm.frame_a);
            connect(arm.frame_b, tip.frame_a); connect(drive.flange, hinge.axis); end P;""")
        found = self.open("simulate", model).evaluate("""{
            const results = new Results();
            const figure = new Figure(results, results.content.scene);
            figure.pose(0.7003);
            const {shape, mesh} = figure.parts.find(part => part.shape.name === 'tip');
            [shape.type, mesh.localToWorld(new THREE.Vector3(1, 0, 0)).toArray()]}""")
        self.assertEqual(found[0], "cone")
        self.assert_close(found[1], [2.3 * math.cos(0.7003), 2.3 * math.sin(0.7003), 0], 1e-5)

    def test_a_mechanism_at_rest_keeps_its_bars(self) -> None:
        model = self.write("r.mdl", """model R
            inner MultiBody.World world; MultiBody.Joints.Revolute hinge;
            MultiBody.Parts.FixedTranslation string(r = {0, -1, 0}); MultiBody.Parts.Body bob(m = 1, r_CM = {0, 0, 0});
            equation connect(world.frame_b, hinge.frame_a); connect(hinge.frame_b, string.frame_a);
            connect(string.frame_b, bob.frame_a); end R;""")
        names = self.open("simulate", model).evaluate("new Results().content.scene.shapes.map(shape => shape.name)")
        self.assertEqual(set(names), {"string", "bob"})

    @unittest.skipUnless(os.environ.get("ASSUR_MSL"), "set ASSUR_MSL to the Modelica Standard Library's folder")
    def test_the_standard_librarys_shapes_follow_their_variables(self) -> None:
        words = ("Modelica.Mechanics.MultiBody.Examples.Elementary.SpringMassSystem", "--lib", os.environ["ASSUR_MSL"])
        length = self.result(*words, "--vars", "spring2.length", "--stop", "0.25")["spring2.length"][-1]
        found = self.open("simulate", *words).evaluate("""{
            const results = new Results();
            const figure = new Figure(results, results.content.scene);
            figure.pose(0.25);
            const {mesh} = figure.parts.find(({shape}) => shape.type === 'spring' && shape.name.startsWith('spring2'));
            mesh.localToWorld(new THREE.Vector3(1, 0, 0)).toArray()}""")
        self.assert_close(found, [0.6, -length, 0], 1e-4)

    def test_search_units_zoom_and_one_signal_against_another(self) -> None:
        model = self.write("u.mdl", """model U
            output Real angle(unit = "rad", displayUnit = "deg") = time^2;
            Real heat(unit = "K", displayUnit = "degC") = 300 + time "Temperature of the oil"; end U;""")
        page = self.open("simulate", model)
        page.enter("input[type=search]", "oil")
        self.assertEqual(page.texts(".tree label"), ["heatdegC"])
        page.click(".tree input")
        page.enter("#scrub", 0.5)
        self.assertEqual(page.texts(".legend .value"), ["27.35 degC", "14.3239 deg"])

        page.drag(page.place(".plot", 0.5), page.place(".plot", 0.7))
        for plot in (1, 2):
            ticks = [float(text) for text in page.texts(f".panel:nth-child({plot}) .dygraph-axis-label-x")]
            self.assertTrue(0.4 < min(ticks) < max(ticks) < 0.75, ticks)
        page.click(".plot", clicks=2)
        page.hover(page.place(".plot", 0.95))
        self.assertGreater(self.number("#cursor"), 0.9)
        self.assert_close(self.number(".legend .value"), 26.85 + self.number("#cursor"), 1e-3)

        page.enter("#against", "heat")
        self.assertEqual(page.texts(".dygraph-xlabel"), ["heat [degC]"] * 2)

    def test_a_million_rows_keep_a_peak_that_is_one_row_wide(self) -> None:
        model = self.write("s.mdl", """model S
            Real spike = sin(40*time) + 50*exp(-((time - 0.654321)/1e-7)^2), b = time^2, c = time^3; end S;""")
        page = self.open("simulate", model, "--interval", "1e-6")
        self.assertLess((self.folder / "page.html").stat().st_size, 25e6)
        self.assertGreater(page.evaluate(HIGHEST_INK), 0.85)
        page.enter("#scrub", 0.654321)
        self.assert_close(self.number(".legend .value"), 50 + math.sin(40 * 0.654321), 1e-3)

    def test_names_and_descriptions_stay_text(self) -> None:
        name, description = "'<b>x</b> & y'", "</script><!-- <i>é漢</i> &amp;"
        model = self.write("t.mdl", f"model '<u>T' Real {name}(unit = \"<s>\") = time^2 \"{description}\"; end '<u>T';")
        page = self.open("simulate", model)
        page.enter("#against", name)
        page.click("nav button", "Structure")
        self.assertEqual([page.texts(selector)[0] for selector in ("h1", ".name", ".about", ".dygraph-xlabel")],
                         ["'<u>T'", name, description, f"{name} [<s>]"])
        self.assertEqual(page.texts("i, u, s, .explorer b"), [])

    def test_a_failed_run_shows_its_rows_and_its_reason(self) -> None:
        page = self.open("simulate", self.write("leaves.mdl", LEAVES_DOMAIN), status=1)
        self.assertIn("leaves.mdl:1:", page.texts(".notice")[0])
        page.enter("#scrub", 1)
        self.assertEqual(self.number("#cursor"), 1)

    def test_measurements_are_overlaid(self) -> None:
        page = self.open("simulate", "decay.mdl", "--against", self.write("m.csv", "time,part.y[1]\n0,0\n1,1.5\n"))
        self.assertRegex(page.texts(".legend")[0], r"part\.y\[1\].*measured")
        page.click("nav button", "Errors")
        self.assertIn("-0.5", page.texts("td"))

    def test_compare_overlays_both_modes_with_their_cost(self) -> None:
        page = self.open("compare", str(ROOT / "models/slider_crank.mdl"), "--repeat", "1")
        page.enter("#scrub", 0.5)
        self.assertRegex(" ".join(page.texts(".name")[:2]), r"\(analytic\).*\(numeric\)")
        self.assert_close(self.number(".value", 0), self.number(".value", 1), 1e-2)
        self.assertIn("Loop iterations", page.texts("td"))

    def test_linearize_plots_the_frequency_response_and_the_poles(self) -> None:
        model = self.write("l.mdl", """model L input Real f; output Real x; Real v, lag;
            equation der(lag) = 3*(f - lag); der(x) = v; der(v) = lag - 0.4*v - 4*x; end L;""")
        page = self.open("linearize", model)
        for across in (0.2, 0.8):
            page.hover(page.place(".plot", across))
            s = 1j * math.tau * self.number("#cursor")
            gain = 20 * math.log10(abs(3 / (s + 3) / (s * s + 0.4 * s + 4)))
            lag = math.atan2(s.imag, 3) + math.atan2(0.4 * s.imag, 4 - s.imag ** 2)
            self.assert_close([self.number(".value", 0), self.number(".value", 1)], [gain, -math.degrees(lag)], 0.02)
        page.click("nav button", "Modes")
        self.assertIn("-0.2 ± 1.98997i", page.texts("td"))
        self.assertEqual(len(page.texts(".poles .axes")), 1)

    def test_a_sweep_shows_the_run_that_the_mouse_is_nearest_to(self) -> None:
        page = self.open("sweep", "decay.mdl", "--vary", "k=0:3:4")
        for down, k in ((0.02, 0), (0.85, 3)):
            page.hover(page.place(".plot", 0.5, down))
            self.assertIn(f"k = {k}", page.texts(".transport")[0])
            self.assert_close(self.number(".value"), math.exp(-k * self.number("#cursor")), 0.02)
        page.click("nav button", "Runs")
        page.click("th", "twice")
        self.assertEqual(page.texts("td:first-child"), ["3", "2", "1", "0"])
