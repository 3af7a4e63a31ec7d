"""Times the forward dynamics of models/chain.mdl in MuJoCo or Pinocchio. It runs under the peers' own Python.

usage: chain_peers.py mujoco|pinocchio LINKS
Prints JSON: the seconds of one call, and the last joint's acceleration at the start.
"""
import importlib
import json
import math
import sys
import timeit
from collections.abc import Callable

LINK = (0.06, -0.2, 0.03)
INERTIA = (0.004, 0.002, 0.005)

# The call to time; a call through the same binding that does next to nothing; the acceleration.
Peer = tuple[Callable[[], object], Callable[[], object], float]


def start(links: int) -> tuple[list[float], list[float]]:
    return [0.2 * math.sin(i + 1) for i in range(links)], [0.1 * math.cos(i + 1) for i in range(links)]


def mujoco(links: int) -> Peer:
    library = importlib.import_module("mujoco")
    spec = library.MjSpec()
    spec.option.gravity = (0, -9.81, 0)
    spec.option.disableflags |= library.mjtDisableBit.mjDSBL_CONSTRAINT | library.mjtDisableBit.mjDSBL_CONTACT
    body = spec.worldbody
    for i in range(links):
        body = body.add_body(pos=LINK if i else (0, 0, 0), mass=1, ipos=[part / 2 for part in LINK], inertia=INERTIA,
                             iquat=(1, 0, 0, 0), explicitinertial=True)
        body.add_joint(axis=[float(i % 3 == k) for k in range(3)])
    model = spec.compile()
    data = library.MjData(model)
    data.qpos, data.qvel = start(links)
    library.mj_forward(model, data)
    return lambda: library.mj_forward(model, data), lambda: library.mj_sensorPos(model, data), data.qacc[-1]


def pinocchio(links: int) -> Peer:
    library = importlib.import_module("pinocchio")
    numpy = importlib.import_module("numpy")
    model = library.Model()
    model.gravity.linear = numpy.array((0, -9.81, 0))
    link = numpy.array(LINK)
    for i in range(links):
        joint = (library.JointModelRX, library.JointModelRY, library.JointModelRZ)[i % 3]()
        model.addJoint(i, joint, library.SE3(numpy.eye(3), link * (i > 0)), f"joint{i}")
        model.appendBodyToJoint(i + 1, library.Inertia(1, link / 2, numpy.diag(INERTIA)), library.SE3.Identity())
    arguments = (model, model.createData(), *map(numpy.array, start(links)), numpy.zeros(links))
    empty = library.Model()
    nothing = (empty, empty.createData(), *[numpy.zeros(0)] * 3)
    return lambda: library.aba(*arguments), lambda: library.aba(*nothing), library.aba(*arguments)[-1]


def seconds(call: Callable[[], object]) -> float:
    return sorted(timeit.repeat(call, number=200, repeat=15))[7] / 200


if __name__ == "__main__":
    dynamics, overhead, acceleration = {"mujoco": mujoco, "pinocchio": pinocchio}[sys.argv[1]](int(sys.argv[2]))
    print(json.dumps({"seconds": seconds(dynamics) - seconds(overhead), "acceleration": acceleration}))
