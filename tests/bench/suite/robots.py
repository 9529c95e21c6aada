"""Batches of robots' configurations beside Coal, and paths against dense samples."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from .outcome import Outcome, Table, at_least, figure
from .programs import COLLIZONE, ROOT, Setup, run_json

PACKAGE = Path(os.environ.get("COLLIZONE_SHARED_DIR", ROOT.parent / "shared")) / "data/example-robot-data"
GOAL = 4
TOLERANCE = 1e-5  # metres: ten times the one that Coal works to


class Case(NamedTuple):
    name: str
    scene: Path
    robots: int  # that move


def write_cell(path: Path, arms: int, meshes: str) -> Path:
    """Franka Panda arms on a table with a crate."""
    files: dict[str, Any] = {kind: str(PACKAGE / f"robots/panda_description/{kind}/panda.{kind}")
                             for kind in ("urdf", "srdf")} | {"packages": {PACKAGE.name: str(PACKAGE)}}
    robots = [{"name": "left", "position": [-0.45, 0, 0]},
              {"name": "right", "position": [0.45, 0, 0], "orientation": [0, 0, 1, 0]}]
    boxes = [([0, 0, -0.026], [1.8, 1, 0.05]), ([0, 0.1, 0.125], [0.2, 0.3, 0.25])]
    path.write_text(json.dumps({
        "robots": [robot | files | {"meshes": meshes} for robot in robots[:arms]],
        "bodies": [{"motion": "static", "position": at, "shape": {"type": "box", "size": size}}
                   for at, size in boxes]}))
    return path


def measure(setup: Setup, engines: list[str], arguments: list[object]) -> dict[tuple[str, str], Any]:
    """The engines take turns, and each question keeps its least time."""
    results: dict[tuple[str, str], Any] = {}
    for _ in range(setup.repeats):
        for engine in engines:
            for way, run in run_json(setup.program(f"robots_{engine.lower()}"), *arguments).items():
                for question in run:
                    run[question]["us"] = min(run[question]["us"], results.get((engine, way), run)[question]["us"])
                results[engine, way] = run
    return results


def compare(case: Case, results: dict[tuple[str, str], Any], outcome: Outcome) -> list[list[str]]:
    ours = next(iter(results.values()))
    rows = []
    for (engine, way), run in results.items():
        differ = sum(a != b for a, b in zip(ours["verdicts"]["answers"], run["verdicts"]["answers"]))
        measured = "distances" in run
        pairs = zip(ours["distances"]["answers"], run["distances"]["answers"]) if measured else []
        error = max((abs(a - b) for a, b in pairs), default=0)
        times = [figure(each) for name in run for each in (1e6 / run[name]["us"], run[name]["us"] / ours[name]["us"])]
        times += [] if measured else ["", ""]
        checks = ["", ""] if run is ours else [str(differ), f"{error:.0e}" if measured else ""]
        rows.append([case.name, engine if run is ours else f"{engine}, {way}", *times, *checks])
        outcome.runs[f"{case.name}, {engine}, {way}"] = {name: run[name]["us"] for name in run}
        if differ or error > TOLERANCE:
            outcome.failures.append(f"{case.name}: {differ} verdicts of {engine} differ, and a distance by {error:g}")
    if theirs := [run["verdicts"]["us"] for run in results.values() if run is not ours]:
        ratio = min(theirs) / ours["verdicts"]["us"]
        outcome.targets.append(at_least(f"Configurations on one worker: {case.name}", GOAL, ratio, "{} times Coal"))
    return rows


def follow_paths(setup: Setup, case: Case, count: int, outcome: Outcome) -> list[str]:
    run = run_json(setup.program("robots_paths"), case.scene, case.robots, count, setup.seed)
    outcome.runs[f"{case.name}, paths"] = run
    if run["missed"] or run["unproved"]:
        outcome.failures.append(f"{case.name}: {run['missed']} paths missed a contact, and {run['unproved']} gave up")
    return [case.name, figure(run["us"]), *(str(run[key]) for key in ("blocked", "sampled", "coarse", "missed"))]


def robots(setup: Setup) -> Outcome:
    outcome = Outcome()
    engines = setup.engines("robots", ("Coal",))
    count, paths = max(setup.bodies // 10, 1), max(setup.bodies // 500, 1)
    rows, path_rows = [], []
    with tempfile.TemporaryDirectory() as folder:
        cases = [Case("the bundled arm", ROOT / "config/scenes/arm.yaml", 1)]
        if PACKAGE.is_dir():
            cells = (("one Panda", 1, "convex"), ("two Pandas", 2, "convex"), ("one Panda, as meshes", 1, "mesh"))
            cases += [Case(name, write_cell(Path(folder) / f"{name}.yaml", arms, meshes), arms)
                      for name, arms, meshes in cells]
        else:
            outcome.notes.append(f"The Pandas are skipped, since there is no {PACKAGE.name} in the outside data.")
        for case in cases:
            rows += compare(case, measure(setup, engines, [case.scene, case.robots, count, setup.seed]), outcome)
            path_rows.append(follow_paths(setup, case, paths, outcome))
    header = ["Scene", "Engine", "Verdicts a second", f"{COLLIZONE}'s over it", "Distances a second",
              f"{COLLIZONE}'s over it", "Other verdicts", "Most difference, m"]
    outcome.tables.append(Table(f"{count:,} configurations:", header, rows, text_columns=2))
    header = ["Scene", "Microseconds a path", "Have a contact", "By 10,000 samples", "By 10 samples", "Missed or late"]
    outcome.tables.append(Table(f"{paths:,} paths between clear configurations:", header, path_rows))
    return outcome
