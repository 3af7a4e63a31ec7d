"""Runs a program and measures it, children included."""
import math
import os
import resource
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


class Failed(Exception):
    """One measurement cannot be made. The benchmark says why and goes on."""


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    megabytes: float  # the peak of the largest process
    output: str = ""


def run(command: Sequence[str | Path], folder: Path, limit: float = 300,
        environment: Mapping[str, str] | None = None) -> Usage:
    """The limit is in seconds of processor time, so that a busy machine does not change what fails."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        begin = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log, start_new_session=True)
        resource.prlimit(child.pid, resource.RLIMIT_CPU, (math.ceil(limit),) * 2)
        try:
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - begin
        except KeyboardInterrupt:
            os.killpg(child.pid, signal.SIGKILL)
            raise
        child.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read()
    if child.returncode == -signal.SIGKILL:
        raise Failed(f"no answer in {math.ceil(limit)} s")
    if child.returncode != 0:
        raise Failed(first_complaint(output) or f"exit status {child.returncode}")
    return Usage(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, output)


def first_complaint(output: str) -> str:
    complaints = [line for line in output.splitlines() if "error" in line.lower()]
    return " ".join(complaints[0].replace("|", "").split())[-160:] if complaints else ""


def median(usages: Sequence[Usage]) -> Usage:
    return Usage(statistics.median(usage.seconds for usage in usages),
                 statistics.median(usage.cpu_seconds for usage in usages), max(usage.megabytes for usage in usages))
