"""Installs the build that ASSUR_BUILD names into a scratch folder, directly and through the Debian package."""
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ASSUR_BUILD", ROOT / "build"))
CMAKE = Path(os.environ.get("ASSUR_CMAKE", "/usr/bin/cmake"))


class Installation(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="dépôt of assur ")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.prefix = self.folder / "usr"

    def run_command(self, *command: str | Path) -> str:
        done = subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8", timeout=300)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def install(self) -> Path:
        self.run_command(CMAKE, "--install", BUILD, "--prefix", self.prefix)
        return self.prefix / "bin/assur"

    def assert_works_alone(self) -> None:
        program, engine = self.prefix / "bin/assur", self.prefix / "share/assur/models/engine_v6.mdl"
        self.assertEqual(self.run_command(program, "simulate", engine, "-o", "-"),
                         self.run_command(BUILD / "assur", "simulate", ROOT / "models/engine_v6.mdl", "-o", "-"))
        self.run_command(program, "simulate", engine, "-o", "engine.mat")
        self.assertIn(b"Aclass", (self.folder / "engine.mat").read_bytes()[:40])
        self.run_command(program, "simulate", engine, "-o", "engine.html")
        self.assertIn("crankSpeed", (self.folder / "engine.html").read_text("utf-8"))
        for name in ("README.md", "LICENSE", "NOTICE.md", "docs/tutorial.md"):
            self.assertTrue((self.prefix / "share/doc/assur" / name).is_file(), name)

    def test_installed_program_works(self) -> None:
        self.install()
        self.assert_works_alone()

    def test_man_page_has_every_command_and_option(self) -> None:
        program = self.install()
        page = (self.prefix / "share/man/man1/assur.1").read_text("utf-8").replace("\\-", "-")
        commands = re.findall(r"^  ([a-z]+) ", self.run_command(program, "--help"), re.MULTILINE)
        self.assertIn("simulate", commands)
        for command in commands:
            self.assertIn(f".SS {command}\n", page)
            for option in re.findall(r"--[a-z-]+", self.run_command(program, command, "--help")):
                self.assertIn(option, page)

    def test_completion_offers_commands_options_and_choices(self) -> None:
        program = self.install()
        script = ('source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
                  '_assur "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"')
        for typed, offered in (("sim", "simulate"), ("--v", "--version"), ("simulate --to", "--tolerance"),
                               ("simulate --ou", "--output"), ("compare --loops ", "analytic numeric"),
                               ("compile --emit m", "modelica"), ("simulate pend", ""), ("simulate --lib ", "")):
            with self.subTest(typed):
                answer = self.run_command("bash", "-c", script, "bash",
                                          self.prefix / "share/bash-completion/completions/assur", program,
                                          *typed.split(" "))
                self.assertEqual(answer.strip(), offered)

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "SKIPPED: the Debian package needs dpkg-dev")
    def test_debian_package_works_and_needs_only_run_time_libraries(self) -> None:
        self.run_command(CMAKE.with_name("cpack"), "--config", BUILD / "CPackConfig.cmake", "-B", self.folder,
                         "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=zstd")
        package, = self.folder.glob("assur_*.deb")
        depends = [entry.split()[0] for entry in self.run_command("dpkg-deb", "-f", package, "Depends").split(",")]
        self.assertFalse([name for name in depends if name.endswith("-dev")])
        self.run_command("dpkg-deb", "-x", package, self.folder)
        self.assert_works_alone()
        self.assertTrue((self.prefix / "share/doc/assur/licenses/libsundials").is_file())
        # Each library that the program names, linked or loaded on demand, is a file of one of those packages.
        provided = {Path(line).name for line in self.run_command("dpkg-query", "-L", *depends).splitlines()}
        named = set(re.findall(rb"(?<=[\0/])lib[\w+-]+\.so[.\d]*(?=\0)", (self.prefix / "bin/assur").read_bytes()))
        self.assertEqual({name.decode() for name in named} - provided, set())
