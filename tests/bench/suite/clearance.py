"""Clearance monitors on the disassembly: the three modes against each other, and against the peers' mesh distance."""

from typing import Any

from .outcome import Outcome, Table, Target, at_least, figure
from .programs import Setup, run_json, say

DIVISIONS = (4, 13, 27, 46)
TICKS = 1000
STRIDE = 25
LEAST_SAVING = 70
LEAST_RECALL = 99
LEAST_SPEED_UP = 10
LEAST_CLOSE = 95
LEAST_READS = 1000
AGREEMENT = 1e-9  # metres


def recall(run: Any, mode: str) -> float:
    return float(100 * run[mode]["true_gaps"] / run["exact"]["gaps"])


def check(run: Any, peers: dict[str, Any]) -> list[str]:
    size = f"at {run['triangles']:,} triangles"
    failures = [
        f"{name} gave another distance {size}" for name, peer in peers.items()
        if any(abs(ours - theirs) > AGREEMENT for ours, theirs in zip(run["distances"], peer["distances"]))]
    if run["hybrid"]["true_gaps"] != run["hybrid"]["gaps"]:
        failures.append(f"the hybrid gave a gap that the exact mode did not, {size}")
    if run["exact"]["close"] < 1:
        failures.append(f"the exact mode missed the least distance {size}")
    return failures


def targets(run: Any, peers: dict[str, Any], reader: Any) -> list[Target]:
    size = f"{run['triangles']:,} triangles"
    saving = 100 * (1 - run["hybrid"]["ms"] / run["exact"]["ms"])
    found = [
        at_least(f"The hybrid against the exact mode, {size}", LEAST_SAVING, saving, "{}% less time"),
        at_least(f"The hybrid's recall, {size}", LEAST_RECALL, recall(run, "hybrid"), "{}%"),
    ]
    found += [
        at_least(f"The search against {name}'s distance, {size}", LEAST_SPEED_UP,
                 peer["distance_ms"] / run["search"]["ms"], "{} times as fast") for name, peer in peers.items()]
    return found + [
        at_least(f"The search within 1% of the distance, {size}", LEAST_CLOSE, 100 * run["search"]["close"],
                 "{}% of ticks"),
        at_least(f"Reading a free-running search, {size}", LEAST_READS, reader["reads_a_second"], "{} a second"),
    ]


def clearance(setup: Setup) -> Outcome:
    names = setup.engines("clearance", ("Coal", "FCL"))[1:]
    outcome = Outcome()
    times, qualities = [], []
    for divisions in DIVISIONS:
        say(f"  {divisions} divisions")
        run = run_json(setup.program("clearance_collizone"), divisions, TICKS, STRIDE)
        peers = {name: run_json(setup.program(f"clearance_{name.lower()}"), divisions, TICKS, STRIDE) for name in names}
        outcome.runs[str(divisions)] = {"Collizone": run} | peers
        outcome.failures += check(run, peers)
        size = f"{run['triangles']:,}"
        modes = [run[mode]["ms"] for mode in ("exact", "hybrid", "search")]
        times.append([size, *map(figure, modes + [each["distance_ms"] for each in (run, *peers.values())])])
        qualities.append([
            size, figure(run["exact"]["gaps"] / (TICKS // STRIDE)), f"{recall(run, 'hybrid'):.1f}%",
            f"{recall(run, 'search'):.1f}%", f"{run['search']['close']:.1%}", figure(run["search"]["tests"]),
            figure(run["atlas_ms"] + run["search"]["first_ms"])])
    header = ["Triangles", "Exact", "Hybrid", "Search", "Collizone's distance", *(f"{name}'s" for name in names)]
    outcome.tables.append(Table("Milliseconds a tick:", header, times, text_columns=0))
    header = ["Triangles", "Gaps a tick", "Hybrid's recall", "Search's recall", "Search within 1%", "Its tests a tick",
              "Its first tick, ms"]
    outcome.tables.append(Table("What they find:", header, qualities, text_columns=0))
    reader = outcome.runs["reader"] = run_json(setup.program("clearance_reader"), DIVISIONS[-1], TICKS, STRIDE)
    waits, ages = reader["read_ms"], reader["age_ticks"]
    outcome.notes.append(
        f"At the top size the haptic loop made {figure(reader['loops_a_second'])} steps and reads a second. A read "
        f"took {figure(waits['p50'])} ms at the median and {figure(waits['p99'])} ms at the 99th percentile. Its gaps "
        f"were {ages['p50']:g} and {ages['p99']:g} ticks old.")
    outcome.targets = targets(run, peers, reader)
    return outcome
