"""Meshes that deform: refitting and colliding beside Coal and FCL, and the three ways on the method's own scene."""

from typing import Any

from .outcome import Outcome, Table, Target, at_least, figure
from .programs import COLLIZONE, ROOT, Setup, run_json

GOAL = 3
THEATRE = ROOT / "config/scenes/theatre"
PUBLISHED_RATIOS = (1, 165, 550)

Cases = dict[tuple[int, bool], dict[str, Any]]  # by triangles and whether both deform, and then by column


def time_of(run: dict[str, Any]) -> float:
    return float(run["us"])


def measure_balls(setup: Setup, engines: list[str]) -> Cases:
    """The engines take turns, and each keeps its quickest run of a case."""
    cases: Cases = {}
    for _ in range(setup.repeats):
        for engine in engines:
            for run in run_json(setup.program(f"deforming_{engine.lower()}")):
                case = cases.setdefault((run["triangles"], run["both"]), {})
                column = engine if run["way"] == "tree" else f"{engine}, {run['way']}"
                case[column] = min(case.get(column, run), run, key=time_of)
    return cases


def add_balls(setup: Setup, outcome: Outcome) -> None:
    engines = setup.engines("deforming", ("Coal", "FCL"))
    cases = measure_balls(setup, engines)
    rows = []
    for (triangles, both), case in cases.items():
        name = f"{triangles:,} triangles, against a {'deforming' if both else 'rigid'} mesh"
        ours = case[COLLIZONE]
        times = [f"{figure(run['us'])} ({figure(run['refit_us'])})" for run in case.values()]
        rows.append([name, f"{ours['pairs']:,.0f}", *times])
        others = {column for column, run in case.items() if run["keys"] != ours["keys"]}
        if others - set(engines[1:]) or (others and others == set(engines[1:])):
            outcome.failures.append(f"{' and '.join(sorted(others))} found other pairs than the tree: {name}")
        outcome.runs[name] = case
        work = f"Refit and collide: {name}"
        if peer := min(engines[1:], key=lambda engine: time_of(case[engine]), default=None):
            target = at_least(work, GOAL, case[peer]["us"] / ours["us"], "{} times")
            outcome.targets.append(Target(work, f"{target.goal} the peer", f"{target.reached} {peer}", target.met))
        else:
            outcome.targets.append(Target(work, f"at least {GOAL} times the peer", "no peer is installed", None))
    header = ["A deforming mesh of", "Pairs", *next(iter(cases.values()))]
    outcome.tables.append(Table("Microseconds a step, and in brackets those of the refit alone:", header, rows))


def add_theatre(setup: Setup, outcome: Outcome) -> None:
    ways = run_json(setup.program("deforming_theatre"), THEATRE.with_suffix(".yaml"), THEATRE / "press.jsonl")
    slowest = ways[0]
    rows = []
    for way, published in zip(ways, PUBLISHED_RATIOS):
        rate = way["steps_a_second"]
        rows.append([way["way"], figure(rate), f"{rate / slowest['steps_a_second']:,.0f}", str(published)])
        if way["sampled_pairs"] != slowest["sampled_pairs"] or not way["sampled_pairs"]:
            outcome.failures.append(f"{way['way']} found {way['sampled_pairs']} pairs in the theatre")
    outcome.tables.append(Table("The theatre:", ["Way", "Steps a second", "Ratio", "Published ratio"], rows))
    outcome.runs["theatre"] = ways


def deforming(setup: Setup) -> Outcome:
    outcome = Outcome()
    add_balls(setup, outcome)
    add_theatre(setup, outcome)
    return outcome
