"""The bundled classes against the closed forms that the models in library/ state beside them."""
import re

from program import HERE, LOOP_MODES, ModelTest, simulate


class Library(ModelTest):
    def check(self, file: str, *options: str) -> None:
        path = HERE / "library" / file
        models = re.findall(r"^model (\w+)", path.read_text("utf-8"), re.MULTILINE)
        self.assertTrue(models)
        for model in models:
            with self.subTest(model=model, options=options):
                run = simulate(path, "--model", model, *options, tolerance=1e-10)
                elements = [name.removeprefix("wanted") for name in run.signals if name.startswith("wanted[")]
                self.assertTrue(elements)
                for element in elements:
                    wanted = run["wanted" + element]
                    limit = 1e-6 * max(1.0, *(abs(value) for value in wanted))
                    self.assert_close(run["got" + element], wanted, limit, "got" + element)

    def test_signals_and_shafts(self) -> None:
        self.check("signals_and_shafts.mdl")

    def test_bodies_and_joints(self) -> None:
        for loops in LOOP_MODES:
            self.check("bodies_and_joints.mdl", "--loops", loops)

    def test_assemblies_are_closed_form(self) -> None:
        for model in ("SliderAssemblies", "RockerAssemblies", "StrutAssembly"):
            run = simulate(HERE / "library/bodies_and_joints.mdl", "--model", model)
            self.assertEqual(run.stats["loop_iterations"], 0, model)

    def test_vehicle_elements(self) -> None:
        self.check("vehicle_elements.mdl")
