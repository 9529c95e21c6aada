"""Whole ticks beside the peers, on the crowd and on the recorded pile."""

import tempfile
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean

from .compare import RIGHT_DEPTH, Comparison, compare
from .outcome import Bars, Outcome, Table, Target, at_least, figure
from .programs import COLLIZONE, Runs, Setup, check_same_contacts, quickest, run_json, say, take_turns

GOAL = 4

# A peer stays in the race with this share of wrong answers, so that one bad depth in millions does not hand
# Collizone a slower rival.
FORGIVEN_SHARE = 1e-5

# A peer whose first run takes this many times as long as another's will not overtake it in a second.
OUT_OF_REACH = 1.5


@dataclass
class Measurement:
    bodies: int
    runs: Runs
    comparison: Comparison
    filters: dict[str, int]

    def ratio(self, peer: str) -> float:
        """How many times as fast Collizone is: the peer's shorter time over its own longer one."""
        ours, theirs = quickest(self.runs[COLLIZONE]), quickest(self.runs[peer])
        return min(theirs.wall_ms, theirs.cpu_ms) / max(ours.wall_ms, ours.cpu_ms)

    def errors(self, peer: str) -> int:
        agreement = self.comparison.peers[peer]
        return agreement.wrong + agreement.deeper

    def is_right(self, peer: str) -> bool:
        return self.errors(peer) <= FORGIVEN_SHARE * sum(self.comparison.counts[COLLIZONE])

    def rivals(self) -> list[str]:
        """The fastest of the peers that are right, or failing that the one that comes nearest."""
        peers = sorted(self.comparison.peers, key=self.errors)
        ratios = {peer: self.ratio(peer) for peer in list(filter(self.is_right, peers)) or peers[:1]}
        return [peer for peer in ratios if ratios[peer] <= OUT_OF_REACH * min(ratios.values())]

    def failures(self) -> list[str]:
        failures = list(self.comparison.alone)
        for name, runs in self.runs.items():
            failures += check_same_contacts({name: runs})
        reported = self.comparison.counts[COLLIZONE][-1]
        if self.filters["exact"] != reported:
            failures.append(f"the last tick has {reported} contacts, but a plain sweep finds {self.filters['exact']}")
        return [f"{self.bodies:,} bodies, {failure}" for failure in failures]

    def target(self, scene: str) -> Target:
        work = f"Whole tick on one worker, {scene}, {self.bodies:,} bodies"
        if not self.rivals():
            return Target(work, f"at least {GOAL} times the peer", "no peer ran", None)
        rival = min(self.rivals(), key=self.ratio)
        target = at_least(work, GOAL, self.ratio(rival), "{} times the peer")
        doubt = "" if self.is_right(rival) else ", though no peer is right"
        return replace(target, reached=f"{figure(self.ratio(rival))} times {rival}{doubt}")


def measure(setup: Setup, engines: list[str], bodies: int, ticks: int, scene: list[object]) -> Measurement:
    """Only Collizone and its rivals run more than once."""
    say(f" {bodies:,} bodies")
    ways = {name: partial(setup.crowd, bodies, ticks, *scene, engine=name) for name in engines}
    with tempfile.TemporaryDirectory(dir=setup.build) as folder:
        files = {name: Path(folder, name) for name in engines}
        runs = take_turns({name: partial(ways[name], "--contacts", files[name]) for name in engines}, 1)
        comparison = compare(files)
    filters = run_json(setup.program("crowd_filters"), bodies, ticks, setup.seed, *scene)
    measurement = Measurement(bodies, runs, comparison, filters)
    again = take_turns({name: ways[name] for name in (COLLIZONE, *measurement.rivals())}, setup.repeats - 1)
    for name in again:
        runs[name] += again[name]
    return measurement


def speed_table(measurements: list[Measurement]) -> Table:
    rows = []
    for each in measurements:
        for name, runs in each.runs.items():
            run = quickest(runs)
            ratio = "" if name == COLLIZONE else figure(each.ratio(name))
            times = [figure(run.wall_ms), figure(run.cpu_ms)]
            rows.append([f"{each.bodies:,}", f"{name} {run.version}", *times, ratio, f"{run.bytes_a_body:,}"])
    header = ["Bodies", "Engine", "Wall ms", "CPU ms", "Collizone's speed-up", "Bytes a body"]
    return Table("Time for a tick, and memory:", header, rows, text_columns=2)


def agreement_table(measurements: list[Measurement]) -> Table:
    rows = []
    for each in measurements:
        for peer, agreement in each.comparison.peers.items():
            counts = [sum(each.comparison.counts[peer]), agreement.touching, agreement.deeper, agreement.wrong]
            right = "yes" if each.is_right(peer) else "no"
            rows.append([f"{each.bodies:,}", peer, right, *(f"{n:,}" for n in counts), f"{agreement.worst:.1e}"])
    header = ["Bodies", "Peer", "Right", "Contacts", "Pairs differ, touching", "Pairs differ, deeper"]
    header += [f"Depths off by over {RIGHT_DEPTH:.0e}", "Worst"]
    return Table("Agreement with Collizone over all timed ticks:", header, rows, text_columns=3)


def filters_table(measurements: list[Measurement]) -> Table:
    rows = [
        [f"{each.bodies:,}", *(f"{each.filters[test]:,}" for test in ("boxes", "dops", "exact"))]
        for each in measurements
    ]
    return Table("Pairs that each test passes on the last tick:", ["Bodies", "Tight boxes", "18-DOPs", "Exact"], rows)


def bars_of(measurement: Measurement) -> dict[str, float]:
    return {
        name if name == COLLIZONE or measurement.is_right(name) else f"{name} (inexact)": quickest(runs).wall_ms
        for name, runs in measurement.runs.items()
    }


def whole_ticks(setup: Setup, name: str, ticks: int, scene: list[object]) -> Outcome:
    engines = setup.engines("crowd")
    sizes = (max(setup.bodies // 10, 1), setup.bodies)
    measurements = [measure(setup, engines, bodies, ticks, scene) for bodies in sizes]
    outcome = Outcome(
        targets=[each.target(name) for each in measurements],
        tables=[speed_table(measurements), filters_table(measurements)],
        bars=Bars(f"A tick of {name}", "ms", {f"{each.bodies:,} bodies": bars_of(each) for each in measurements}),
        failures=[failure for each in measurements for failure in each.failures()],
        runs={str(each.bodies): each for each in measurements},
    )
    if len(engines) > 1:
        outcome.tables.append(agreement_table(measurements))
        unconfirmed = sum(each.comparison.unconfirmed for each in measurements)
        outcome.notes.append(f"Depths of Collizone's that no peer confirms: {unconfirmed:,}.")
    return outcome


def crowd(setup: Setup) -> Outcome:
    return whole_ticks(setup, "the crowd", setup.ticks, [])


def pile(setup: Setup) -> Outcome:
    ticks = max(setup.ticks // 2, 1)  # it has over four times the crowd's contacts
    recording = setup.build / "pile.bin"
    motion = run_json(setup.program("crowd_record"), recording, ticks, setup.seed)
    outcome = whole_ticks(setup, "the pile", ticks, ["--pile", recording])
    step = fmean(motion["mean_steps"][-ticks:])
    outcome.notes.append(f"The heaps are {motion['height']:.1f} m high, and a body moves {1000 * step:.1f} mm a tick.")
    return outcome
