"""Validates model.fmu with FMPy, does the jobs that the argument lists as JSON, and writes runs.json."""
import importlib
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

# These are in the Python that runs this script, and need not be where it is checked.
fmpy = importlib.import_module("fmpy")
validation = importlib.import_module("fmpy.validation")
numpy = importlib.import_module("numpy")

FMU = "model.fmu"


def simulate(job: dict[str, Any]) -> dict[str, Any]:
    if "input" in job:
        job["input"] = numpy.rec.fromarrays(list(job["input"].values()), names=list(job["input"]))
    messages = []
    try:
        result = fmpy.simulate_fmu(FMU, logger=lambda *words: messages.append(words[4].decode()), **job)
    except Exception as error:
        return {"error": f"{error} {messages}"}
    return {name: result[name].tolist() for name in result.dtype.names}


def succeeds(instance: Any, name: str, *arguments: float) -> bool:
    try:
        getattr(instance, name)(*arguments)
    except fmpy.fmi1.FMICallException:
        return False
    return True


def make_calls(calls: list[Any]) -> list[bool]:
    folder = fmpy.extract(FMU, tempfile.mkdtemp(dir=Path.cwd()))
    instance = fmpy.instantiate_fmu(folder, fmpy.read_model_description(folder), "CoSimulation")
    return [succeeds(instance, *call) for call in calls]


if problems := validation.validate_fmu(FMU):
    sys.exit("\n".join(problems))
runs = [make_calls(job["calls"]) if "calls" in job else simulate(job) for job in json.loads(sys.argv[1])]
Path("runs.json").write_text(json.dumps(runs), encoding="utf-8")
