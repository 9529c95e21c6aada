"""Rigid meshes beside FCL and Coal, and the loading of a large one."""

import os
import tempfile
from pathlib import Path
from typing import Any

from .outcome import Outcome, Table, Target, at_least, at_most, figure
from .programs import COLLIZONE, ROOT, Setup, run_json, say

FOLDER = Path(os.environ.get("COLLIZONE_SHARED_DIR", ROOT.parent / "shared")) / "data/meshes"
PAIRS = [("fcl-env", "fcl-rob", 1), ("fcl-rob", "fcl-rob", 1), ("spot", "spot", 1), ("fcl-env", "spot", 600)]
QUESTIONS = {"overlap": 2, "distance": 2, "contacts": None}  # with the ratio that is aimed for
TOLERANCE = 1e-9  # of the first mesh's diagonal

Results = dict[str, Any]  # by engine, what its program printed


def measure(setup: Setup, engines: list[str], arguments: list[object]) -> Results:
    """The engines take turns, and each question keeps its least time."""
    results: Results = {}
    for _ in range(setup.repeats):
        for engine in engines:
            run = run_json(setup.program(f"meshes_{engine.lower()}"), *arguments)
            for question in QUESTIONS:
                run[question]["us"] = min(run[question]["us"], results.get(engine, run)[question]["us"])
            results[engine] = run
    return results


def is_right(run: Any, pose: int, distance: float) -> bool:
    near = abs(run["distance"]["answers"][pose] - distance) <= TOLERANCE * run["size"]
    return bool(near and run["overlap"]["answers"][pose] == (distance == 0))


def check(setup: Setup, name: str, results: Results, arguments: list[object], outcome: Outcome) -> list[str]:
    """Settles each disagreement, and returns the pair's row. To the peers, a mesh has no inside."""
    ours = results[COLLIZONE]["distance"]["answers"]
    disputed = [i for i, own in enumerate(ours) if not all(is_right(run, i, own) for run in results.values())]
    settled = run_json(setup.program("meshes_collizone"), *arguments, *disputed)["settled"] if disputed else []
    wrong = dict.fromkeys(results, 0)
    for pose, truth in zip(disputed, settled):
        for engine, run in results.items():
            right = is_right(run, pose, 0 if truth["enclosed"] and engine == COLLIZONE else truth["distance"])
            wrong[engine] += not right
            if engine == COLLIZONE and not right:
                outcome.failures.append(f"{name}, pose {pose}: {ours[pose]}, but every pair gives {truth}")
    counts = [len(ours), ours.count(0), len(disputed), sum(truth["enclosed"] for truth in settled), *wrong.values()]
    return [name, *(f"{count:,}" for count in counts)]


def time_rows(name: str, results: Results, outcome: Outcome) -> list[list[str]]:
    rows = []
    for question, goal in QUESTIONS.items():
        times = {engine: run[question]["us"] for engine, run in results.items()}
        peer = min(times.keys() - {COLLIZONE}, key=times.__getitem__, default=None)
        ratio = times[peer] / times[COLLIZONE] if peer else None
        rows.append([name, question, *map(figure, times.values()), figure(ratio) if ratio else ""])
        work = f"Mesh against mesh, {question}: {name}"
        if goal and ratio:
            target = at_least(work, goal, ratio, "{} times the peer")
            outcome.targets.append(Target(work, target.goal, f"{figure(ratio)} times {peer}", target.met))
        elif goal:
            outcome.targets.append(Target(work, f"at least {goal} times the peer", "no peer is installed", None))
    return rows


def compare(setup: Setup, outcome: Outcome) -> None:
    engines = setup.engines("meshes", ("Coal", "FCL"))
    times, verdicts = [], []
    for first, second, scale in PAIRS:
        name = f"{first} and {second}"
        say(f"  {name}")
        poses = max(setup.bodies // 100, 1)
        arguments: list[object] = [FOLDER / f"{first}.obj", FOLDER / f"{second}.obj", scale, poses, setup.seed]
        results = measure(setup, engines, arguments)
        times += time_rows(name, results, outcome)
        verdicts.append(check(setup, name, results, arguments, outcome))
    outcome.tables.append(Table("Microseconds a pose:", ["Meshes", "Question", *engines, "Ratio"], times, 2))
    header = ["Meshes", "Poses", "Overlap", "Disputed", "Of those, enclosed", *(f"{each} wrong" for each in engines)]
    outcome.tables.append(Table("The answers:", header, verdicts))


def load_large(setup: Setup, outcome: Outcome) -> None:
    rows = []
    for kind in ("obj", "stl"):
        with tempfile.TemporaryDirectory() as folder:
            run = run_json(setup.program("meshes_loading"), Path(folder) / f"torus.{kind}", 10 * setup.bodies)
        work = f"{run['triangles']:,} triangles from {kind.upper()}"
        outcome.runs[kind] = run
        outcome.targets.append(at_most(f"Loading {work}", 5, (run["read_ms"] + run["build_ms"]) / 1000, "{} s"))
        outcome.targets.append(at_most(f"Memory kept, {work}", 200, run["kept"], "{} bytes a triangle"))
        rows.append([work, *(figure(run[key]) for key in ("read_ms", "build_ms", "kept", "peak"))])
    header = ["Mesh", "Reading, ms", "Building, ms", "Bytes a triangle, kept", "At the peak"]
    outcome.tables.append(Table("From a file to a shape:", header, rows))


def meshes(setup: Setup) -> Outcome:
    outcome = Outcome()
    if FOLDER.is_dir():
        compare(setup, outcome)
    else:
        outcome.notes.append(f"Mesh against mesh was skipped, since there is no {FOLDER}.")
    load_large(setup, outcome)
    return outcome
