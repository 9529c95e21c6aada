"""The step of cables and cloth beside Bullet's soft bodies, with the crossings that each lets through."""

from typing import Any, NamedTuple

from .outcome import Outcome, Table, at_least, at_most, figure
from .programs import COLLIZONE, Setup, run_json


class Scene(NamedTuple):
    steps: int
    detector: str = "exact"
    bullet_ways: tuple[str, ...] = ()
    goal: int | None = None  # steps a second


class Case(NamedTuple):
    scene: str
    engine: str
    way: str


SCENES = {
    "pinned-cloth": Scene(600, bullet_ways=("classic", "deformable"), goal=200),
    "falling-cloth": Scene(400, bullet_ways=("classic", "deformable")),
    "pulley": Scene(400, bullet_ways=("classic",), goal=1000),
    "intestine": Scene(1000, detector="tracked", goal=1000),
    "short-cable": Scene(200),
    "long-cable": Scene(200),
}
MOST_COST_OF_TEN_TIMES = 12


def measure(setup: Setup, mode: str, case: Case) -> Any:
    return run_json(setup.program(f"thin_{case.engine.lower()}"), mode, case.scene, case.way, SCENES[case.scene].steps)


def thin(setup: Setup) -> Outcome:
    beside_bullet = "Bullet" in setup.engines("thin", ("Bullet",))
    cases = []
    for name, scene in SCENES.items():
        cases.append(Case(name, COLLIZONE, scene.detector))
        cases += [Case(name, "Bullet", way) for way in scene.bullet_ways if beside_bullet]
    rates = dict.fromkeys(cases, 0.0)
    for _ in range(setup.repeats):
        for case in cases:
            rates[case] = max(rates[case], measure(setup, "time", case)["steps_a_second"])

    outcome = Outcome()
    rows = []
    ours = {case.scene: rate for case, rate in rates.items() if case.engine == COLLIZONE}
    for case, rate in rates.items():
        audit = measure(setup, "audit", case)
        outcome.runs[", ".join(case)] = audit | {"steps_a_second": rate}
        figures = [figure(rate), figure(ours[case.scene] / rate), f"{audit['crossings']:,}", f"{audit['stretch']:.1%}"]
        rows.append([case.scene, f"{case.engine}, {case.way}", *figures])
        if audit["finite_steps"] < SCENES[case.scene].steps:
            outcome.failures.append(f"{case.engine} lost its numbers in {case.scene}, step {audit['finite_steps']}")
        if case.way == "exact" and audit["crossings"]:
            outcome.failures.append(f"{audit['crossings']} crossings in {case.scene}")
    header = ["Scene", "Engine", "Steps a second", "Collizone's over it", "Crossings", "Most stretch"]
    outcome.tables.append(Table("", header, rows, text_columns=2))

    for name, scene in SCENES.items():
        if scene.goal:
            outcome.targets.append(at_least(f"The step alone: {name}", scene.goal, ours[name], "{} a second"))
    cost = ours["short-cable"] / ours["long-cable"]
    outcome.targets.append(at_most("A cable ten times as long", MOST_COST_OF_TEN_TIMES, cost, "{} times the time"))
    return outcome
