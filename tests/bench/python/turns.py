"""Runs one crowd in Python and in twin.c, a tick at a time in turn, and prints both as JSON.

The arguments are TWIN BODIES TICKS SEED."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import collizone as cz

DENSITY = 0.45  # bodies a unit of volume
STEP = 0.01  # units, and about radians, a tick
WARM_UP_TICKS = 4

Floats = NDArray[np.float64]


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def export_crowd(positions: Floats, random: np.random.Generator) -> bytes:
    hull = cz.Convex(unit(random.normal(size=(32, 3))) * [0.55, 0.45, 0.35])
    primitives = cz.Sphere(0.4), cz.Box([0.9, 0.7, 0.5]), cz.Capsule(0.25, 0.6), cz.Cylinder(0.3, 0.9), cz.Cone(0.4, 1)
    with cz.Service(workers=1) as service, service.create_world() as world:
        world.add_bodies(np.resize(world.add_shapes([*primitives, hull]), len(positions)), positions=positions)
        return world.export()


def tick(world: cz.World, ids: NDArray[np.uint64], positions: Floats, orientations: Floats) -> tuple[int, int]:
    world.move(ids, positions, orientations)
    report = world.step()
    columns = report.a, report.b, report.distances, report.normals, report.points
    return len(report), sum(int(column.view(np.uint64).sum()) for column in columns) % 2**64


def take_turns(twin: str, bodies: int, ticks: int, seed: int, folder: Path) -> dict[str, list[object]]:
    random = np.random.default_rng(seed)
    poses = np.asarray(np.memmap(folder / "poses", np.float64, "w+", shape=7 * bodies))
    positions, orientations = poses[:3 * bodies].reshape(-1, 3), poses[3 * bodies:].reshape(-1, 4)
    positions[:] = random.uniform(0, (bodies / DENSITY) ** (1 / 3), positions.shape)
    orientations[:] = unit(random.normal(size=orientations.shape))
    drift, spin = STEP * unit(random.normal(size=positions.shape)), STEP / 2 * unit(random.normal(size=(bodies, 4)))
    (folder / "world").write_bytes(export_crowd(positions, random))

    world = cz.Service(workers=1).import_world(folder / "world")
    ids = world.read_bodies().ids
    found: dict[str, list[object]] = {"C": [], "Python": []}
    pipe = subprocess.PIPE
    with subprocess.Popen([twin, folder / "world", folder / "poses"], stdin=pipe, stdout=pipe, text=True) as other:
        assert other.stdin and other.stdout
        for number in range(WARM_UP_TICKS + ticks):
            positions += drift
            orientations[:] = unit(orientations + spin)
            for language in sorted(found, reverse=number % 2 == 1):
                if language == "C":
                    print(file=other.stdin, flush=True)
                    found[language].append(json.loads(other.stdout.readline()))
                else:
                    start = time.perf_counter()
                    rows, total = tick(world, ids, positions, orientations)
                    found[language].append([1000 * (time.perf_counter() - start), rows, total])
    return {language: each[WARM_UP_TICKS:] for language, each in found.items()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="collizone-bench-") as scratch:
        print(json.dumps(take_turns(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]), Path(scratch))))
