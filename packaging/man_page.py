"""Writes the man page from assur.1.in and the program's own help, so that the two cannot disagree.

usage: man_page.py PROGRAM OUTPUT
"""
import re
import subprocess
import sys
from pathlib import Path

Entry = tuple[str, str]  # a term and its description


def answer(*command: str) -> str:
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


def entries(help_text: str, heading: str) -> list[Entry]:
    """The list under one heading. A description follows its term after a gap, or on lines that are indented further."""
    section = re.search(rf"^{heading}:\n((?: .*\n)+)", help_text, re.MULTILINE | re.IGNORECASE)
    rows = re.split(r"\n(?! {20})", section[1].rstrip()) if section else []
    pairs = (re.split(r"(?<!,)\s{2,}", row.strip() + "  ", maxsplit=1) for row in rows)
    return [(" ".join(term.split()), " ".join(description.split())) for term, description in pairs]


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")


def paragraphs(options: list[Entry]) -> list[str]:
    return [f".TP\n\\fB{roff(term)}\\fR\n{roff(description)}" for term, description in options]


def describe_commands(program: str) -> str:
    commands = entries(answer(program, "--help"), "Subcommands")
    options = {name: entries(answer(program, name, "--help"), "Options") for name, _ in commands}
    common = [option for option in options["simulate"] if option in options["check"]]
    lines = [".SH COMMANDS"]
    for name, description in commands:
        lines += [f".SS {name}", roff(description) + ".", *paragraphs([o for o in options[name] if o not in common])]
        if absent := [option[0].split()[0] for option in common if option not in options[name]]:
            lines += [".PP", roff(f"Of the common options it lacks {', '.join(absent)}.")]
    return "\n".join([*lines, ".SH COMMON OPTIONS", *paragraphs(common)])


def main(program: str, output: str) -> None:
    page = Path(__file__).with_name("assur.1.in").read_text("utf-8")
    version = " ".join(answer(program, "--version").split()[:2])
    page = page.replace("@VERSION@", version).replace("@COMMANDS@", describe_commands(program))
    Path(output).write_text(page, "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
