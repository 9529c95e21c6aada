"""Single cold queries beside the peers."""

import math
import subprocess
from dataclasses import dataclass, replace

from .compare import RIGHT_DEPTH
from .outcome import Bars, Outcome, Table, Target, at_least, figure
from .programs import COLLIZONE, Setup, run_json

GOAL = 2
TURNS = 4  # for each repeat: they are short, and a slow spell of the machine can cover a whole one


@dataclass
class Answer:
    """One method's, for one case."""

    engine: str
    method: str
    ns: float
    distances: list[float]  # infinite where it gave none


def measure(setup: Setup, engines: list[str]) -> dict[str, list[Answer]]:
    """By case, with Collizone's first. The engines take turns, and the least time counts."""
    poses = setup.build / "queries.bin"
    subprocess.run([setup.program("query_draw"), poses, str(setup.seed)], check=True)
    cases: dict[str, dict[tuple[str, str], Answer]] = {}
    for _ in range(TURNS * setup.repeats):
        for engine in engines:
            for row in run_json(setup.program(f"query_{engine.lower()}"), poses, "--distances")["answers"]:
                distances = [math.inf if distance is None else distance for distance in row["distances"]]
                answer = Answer(engine, row["method"], row["ns"], distances)
                answer = cases.setdefault(row["case"], {}).setdefault((engine, answer.method), answer)
                answer.ns = min(answer.ns, row["ns"])
    return {case: list(answers.values()) for case, answers in cases.items()}


def errors(ours: Answer, theirs: Answer) -> list[float]:
    return [abs(a - b) if math.isfinite(a) else math.inf for a, b in zip(ours.distances, theirs.distances, strict=True)]


def is_right(ours: Answer, theirs: Answer) -> bool:
    return max(errors(ours, theirs)) <= RIGHT_DEPTH


def best_of_each(ours: Answer, peers: list[Answer]) -> dict[str, Answer]:
    """A peer's quickest method that is right, or failing that its quickest."""
    best: dict[str, Answer] = {answer.engine: answer for answer in peers}
    for engine in best:
        own = (answer for answer in peers if answer.engine == engine)
        best[engine] = min(own, key=lambda answer: (not is_right(ours, answer), answer.ns))
    return best


def check(case: str, ours: Answer, peers: list[Answer]) -> list[str]:
    if not all(map(math.isfinite, ours.distances)):
        return [f"{case}: an answer did not converge"]
    alone = sum(min(pose) > RIGHT_DEPTH for pose in zip(*(errors(ours, peer) for peer in peers)))
    return [f"{case}: no peer confirms Collizone's distance in {alone} poses"] if alone else []


def target(case: str, ours: Answer, rival: Answer | None) -> Target:
    work = f"One cold query: {case}"
    if not rival:
        return Target(work, f"at least {GOAL} times the peer", "no peer that is right ran", None)
    ratio = rival.ns / ours.ns
    return replace(at_least(work, GOAL, ratio, "{} times the peer"), reached=f"{figure(ratio)} times {rival.engine}")


def queries(setup: Setup) -> Outcome:
    engines = setup.engines("query")
    outcome = Outcome()
    rows = []
    groups = {}
    for case, (ours, *peers) in measure(setup, engines).items():
        best = best_of_each(ours, peers)
        right = [answer for answer in best.values() if is_right(ours, answer)]
        rival = min(right, key=lambda answer: answer.ns, default=None)
        outcome.targets.append(target(case, ours, rival))
        outcome.failures += check(case, ours, peers)
        outcome.runs[case] = [
            {"engine": each.engine, "method": each.method, "ns": each.ns, "right": is_right(ours, each)}
            for each in (ours, *peers)
        ]
        times = [f"{answer.ns:,.0f}" if answer in right else f"({answer.ns:,.0f})" for answer in best.values()]
        verdict = [f"{rival.engine}, `{rival.method}`", f"{max(errors(ours, rival)):.0e}"] if rival else ["", ""]
        rows.append([case, verdict[0], f"{ours.ns:,.0f}", *times, verdict[1]])
        groups[case] = {COLLIZONE: ours.ns} | {
            name if answer in right else f"{name} (inexact)": answer.ns for name, answer in best.items()
        }
    caption = f"Nanoseconds a query. A time is in brackets if none of that peer's methods is within {RIGHT_DEPTH:.0e}:"
    header = ["Shapes", "Fastest peer that is right", *engines, "Worst difference from that peer"]
    outcome.tables.append(Table(caption, header, rows, text_columns=2))
    outcome.bars = Bars("One cold query", "ns", groups)
    return outcome
