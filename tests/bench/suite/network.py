"""What plain TCP costs: on a large world against an embedded service, and on a small one against bare nng."""

from functools import partial
from statistics import median

from .outcome import Bars, Lines, Outcome, Table, at_most, figure
from .programs import Run, Setup, check_same_contacts, quickest, run_json, take_turns
from .service import service

EMBEDDED = "Embedded"
WORKER_APART = {"serve --workers 1": False, "serve --workers 0, and worker": True}
BARE = "Bare nng round trip"

SMALL_WORLD = 200
SMALL_TICKS = 2000
PERCENTILES = [1, *range(5, 100, 5), 99]


def over_tcp(setup: Setup, worker_apart: bool, bodies: int, ticks: int) -> Run:
    with service(setup.command, own=int(not worker_apart), apart=int(worker_apart)) as started:
        return setup.crowd(bodies, ticks, "--connect", started.url)


def run_each_way(setup: Setup, bodies: int, ticks: int, repeats: int) -> dict[str, list[Run]]:
    remote = {name: partial(over_tcp, setup, apart, bodies, ticks) for name, apart in WORKER_APART.items()}
    return take_turns({EMBEDDED: partial(setup.crowd, bodies, ticks), **remote}, repeats)


def network(setup: Setup) -> Outcome:
    runs = run_each_way(setup, setup.bodies, setup.ticks, setup.repeats)
    times = {name: quickest(repeats).wall_ms for name, repeats in runs.items()}
    ratios = {name: time / times[EMBEDDED] for name, time in times.items()}
    rows = [[name, figure(times[name]), "" if name == EMBEDDED else figure(ratios[name])] for name in times]
    return Outcome(
        targets=[
            at_most(f"TCP against embedded, {setup.bodies:,} bodies: `{name}`", 1.3, ratios[name], "{} times the time")
            for name in WORKER_APART
        ],
        tables=[Table(f"A tick of {setup.bodies:,} bodies on one worker:", ["Service", "Wall ms", "Ratio"], rows)],
        bars=Bars("A tick on one worker", "ms", {f"{setup.bodies:,} bodies": times}),
        failures=check_same_contacts(runs),
        runs=runs,
    )


def percentile(ordered: list[float], percent: float) -> float:
    return ordered[round(percent / 100 * (len(ordered) - 1))]


def latency(setup: Setup) -> Outcome:
    samples: dict[str, list[float]] = {BARE: []}
    failures = []
    for _ in range(setup.repeats):
        samples[BARE] += run_json(setup.program("nng_round_trip"), SMALL_TICKS)
        runs = run_each_way(setup, SMALL_WORLD, SMALL_TICKS, 1)
        failures += check_same_contacts(runs)
        for name, (run,) in runs.items():
            samples.setdefault(name, []).extend(run.ticks_ms)
    for times in samples.values():
        times.sort()

    trips = {name: median(times) / median(samples[BARE]) for name, times in samples.items()}
    rows = [
        [name, figure(median(times)), figure(percentile(times, 99)), figure(trips[name])]
        for name, times in samples.items()
    ]
    header = ["", "Median ms", "99th percentile", "Median, in round trips"]
    curves = {name: [percentile(times, percent) for percent in PERCENTILES] for name, times in samples.items()}
    return Outcome(
        targets=[
            at_most(f"{SMALL_WORLD} bodies over TCP, median: `{name}`", 5, trips[name], "{} bare round trips")
            for name in WORKER_APART
        ],
        tables=[Table(f"From the poses of {SMALL_WORLD} bodies to their report:", header, rows)],
        lines=Lines(f"From poses to report, {SMALL_WORLD} bodies", "Percentile", "ms", [*PERCENTILES], curves),
        failures=failures,
        runs={"percentiles": PERCENTILES, "ms": curves},
    )
