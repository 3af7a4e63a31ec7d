"""What the manual shows works as typed.

A page's `modelica` blocks are saved under the name in their first comment, and must pass `assur check`. Then its `sh`
blocks run in that folder, beside a copy of the examples.
"""
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from program import EXAMPLES, PROGRAM, ROOT, SECONDS_PER_RUN, ModelTest, assur

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page: Path, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


class Docs(ModelTest):
    def run_page(self, page: Path, folder: Path) -> None:
        shutil.copytree(EXAMPLES, folder / "models")
        for alias in ("bin/assur", "scripts/run"):
            (folder / alias).parent.mkdir()
            (folder / alias).symlink_to(PROGRAM)
        for number, text in enumerate(blocks(page, "modelica")):
            name = re.match(r"// (\w+\.mdl)", text)
            path = folder / (name[1] if name else f"block{number}.mdl")
            with open(path, "a", encoding="utf-8") as file:
                file.write(text)
            if re.search(r"^model \w+.*^end \w+;\n\Z", text, re.MULTILINE | re.DOTALL):
                assur("check", path)
        for script in blocks(page, "sh"):
            done = subprocess.run(["bash", "-ec", script], cwd=folder, capture_output=True, text=True,
                                  env={**os.environ, "PATH": f"{folder / 'bin'}:{os.environ['PATH']}"},
                                  timeout=SECONDS_PER_RUN)
            self.assertEqual(done.returncode, 0, script + done.stderr)

    def test_models_and_commands_work(self) -> None:
        self.assertTrue(blocks(ROOT / "docs/tutorial.md", "sh"))
        for page in PAGES:
            with self.subTest(page.name), tempfile.TemporaryDirectory() as folder:
                self.run_page(page, Path(folder))

    def test_links_lead_somewhere(self) -> None:
        for page in PAGES:
            prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
            for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
                with self.subTest(page=page.name, target=target):
                    self.assertTrue((page.parent / target).exists())
