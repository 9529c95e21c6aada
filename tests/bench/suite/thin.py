"""Cables and cloth on one worker, beside Bullet's soft bodies, with the crossings that each lets through."""

import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from .outcome import Outcome, Table, at_least, at_most, figure
from .programs import COLLIZONE, ROOT, Setup, run_json

BUNDLED = ROOT / "config/scenes"
OWN = ROOT / "tests/bench/thin"
MOST_COST_OF_TEN_TIMES = 12


class Case(NamedTuple):
    scene: Path
    steps: int
    way: str = "springs"
    engine: str = COLLIZONE
    goal: int | None = None  # steps a second


def list_cases(scratch: Path) -> list[Case]:
    cylinders = BUNDLED / "cable-on-cylinders.yaml"
    with_springs = scratch / cylinders.name
    with_springs.write_text(cylinders.read_text().replace("response: programme", "response: springs"))
    return [
        Case(BUNDLED / "pinned-cloth.yaml", 600, goal=200),
        *(Case(BUNDLED / "pinned-cloth.yaml", 600, way, "Bullet") for way in ("classic", "deformable")),
        Case(BUNDLED / "falling-cloth.yaml", 400),
        *(Case(BUNDLED / "falling-cloth.yaml", 400, way, "Bullet") for way in ("classic", "deformable")),
        Case(BUNDLED / "pulley.yaml", 1000, goal=1000),
        Case(BUNDLED / "pulley.yaml", 200),
        Case(BUNDLED / "pulley.yaml", 200, "classic", "Bullet"),
        Case(BUNDLED / "intestine.yaml", 1000, "tracked", goal=1000),
        Case(cylinders, 600, "programme"),
        Case(with_springs, 600),
        Case(OWN / "short-cable.yaml", 200),
        Case(OWN / "long-cable.yaml", 200),
    ]


def measure(setup: Setup, mode: str, case: Case) -> Any:
    return run_json(setup.program(f"thin_{case.engine.lower()}"), mode, case.scene, case.way, case.steps)


def audit(setup: Setup, case: Case, outcome: Outcome) -> list[str]:
    """The tracked detector promises nothing of crossings."""
    if case.way == "tracked":
        return ["", ""]
    found = measure(setup, "audit", case)
    if found["finite_steps"] < case.steps:
        outcome.failures.append(f"{case.engine} lost its numbers in {case.scene.stem}, step {found['finite_steps']}")
    if case.engine == COLLIZONE and found["crossings"]:
        outcome.failures.append(f"{found['crossings']} crossings in {case.scene.stem}")
    return [f"{found['crossings']:,}", f"{found['stretch']:.1%}"]


def compare(setup: Setup, cases: list[Case]) -> Outcome:
    rates = dict.fromkeys(cases, 0.0)
    for _ in range(setup.repeats):
        for case in cases:
            rates[case] = max(rates[case], measure(setup, "time", case)["steps_a_second"])

    outcome = Outcome()
    rows = []
    ours: dict[tuple[str, int], float] = {}
    for case, rate in rates.items():
        first = ours.setdefault((case.scene.stem, case.steps), rate)
        names = [case.scene.stem, f"{case.engine}, {case.way}", f"{case.steps:,}"]
        outcome.runs[", ".join(names)] = {"steps_a_second": rate}
        rows.append([*names, figure(rate), figure(first / rate), *audit(setup, case, outcome)])
        if case.goal:
            outcome.targets.append(at_least(f"Thin bodies: {case.scene.stem}", case.goal, rate, "{} steps a second"))
    header = ["Scene", "Engine", "Steps", "A second", "The first's over it", "Crossings", "Most stretch"]
    outcome.tables.append(Table("", header, rows, text_columns=2))
    cost = ours["short-cable", 200] / ours["long-cable", 200]
    outcome.targets.append(at_most("A cable ten times as long", MOST_COST_OF_TEN_TIMES, cost, "{} times the time"))
    return outcome


def thin(setup: Setup) -> Outcome:
    engines = setup.engines("thin", ("Bullet",))
    with tempfile.TemporaryDirectory() as scratch:
        return compare(setup, [case for case in list_cases(Path(scratch)) if case.engine in engines])
