"""How Collizone's tick follows its workers, its bodies, and how many of those move."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from .outcome import Lines, Outcome, Table, at_least, at_most, figure
from .programs import Run, Setup, check_same_contacts, quickest, take_turns
from .service import service

HOT_SPOT_TICKS = 5  # times the usual number, since it crosses the world in however many there are
LONG_REPEATS = 2  # the most for the runs that take longest
BOTH_CORES_REPEATS = 4  # times the usual number, since a good run needs both cores to be undisturbed at once
KILOBYTE = 1000


def halves_side_by_side(setup: Setup, ticks: int, options: list[str]) -> Run:
    """The slower of two unrelated runs of half the size at once, which shows what the machine's two cores allow."""
    with ThreadPoolExecutor() as pool:
        halves = [pool.submit(setup.crowd, setup.bodies // 2, ticks, *options) for _ in range(2)]
    return max((half.result() for half in halves), key=lambda run: run.wall_ms)


def workers(setup: Setup) -> Outcome:
    outcome = Outcome()
    rows = []
    scenes: list[tuple[str, float, int, int, list[str]]] = [
        ("uniform", 1.7, setup.ticks, BOTH_CORES_REPEATS * setup.repeats, []),
        ("a moving hot spot", 1.5, HOT_SPOT_TICKS * setup.ticks, setup.repeats, ["--hot-spot"]),
    ]
    for scene, goal, ticks, repeats, options in scenes:
        ways = {"One worker": 1, "Two workers": 2}
        run = partial(setup.crowd, setup.bodies, ticks, *options, "--workers")
        halves = {"Two halves": partial(halves_side_by_side, setup, ticks, options)}
        runs = take_turns({**{name: partial(run, count) for name, count in ways.items()}, **halves}, repeats)
        ceiling = quickest(runs.pop("Two halves"))
        one, two = map(quickest, runs.values())
        gain = one.wall_ms / two.wall_ms
        work = f"Two embedded workers against one, {setup.bodies:,} bodies, {scene}"
        outcome.targets.append(at_least(work, goal, gain, "{} times as fast"))
        outcome.failures += [f"{scene}: {failure}" for failure in check_same_contacts(runs)]
        outcome.runs[scene] = runs
        figures = (one.wall_ms, two.wall_ms, gain, one.cpu_ms, two.cpu_ms, one.wall_ms / ceiling.wall_ms)
        rows.append([scene.capitalize(), *map(figure, figures)])
    header = ["Load", "One worker", "Two workers", "Speed-up", "CPU, one", "CPU, two", "Speed-up of two halves"]
    outcome.tables.append(Table(f"Milliseconds for a tick of {setup.bodies:,} bodies:", header, rows))
    series = {name: quickest(repeated).ticks_ms for name, repeated in runs.items()}
    outcome.lines = Lines("While the hot spot crosses the world", "Tick", "ms", [*range(ticks)], series)
    return outcome


def worker_bytes_a_body(setup: Setup, bodies: int) -> float:
    with service(setup.command, apart=1) as started:
        (worker,) = started.workers.values()
        before = worker.memory("VmHWM")
        setup.crowd(bodies, max(setup.ticks // 4, 1), "--connect", started.url)
        return (worker.memory("VmHWM") - before) / bodies


def million(setup: Setup) -> Outcome:
    sizes = {f"{bodies:,}": bodies for bodies in (setup.bodies, 10 * setup.bodies)}
    ticks = max(setup.ticks // 2, 1)
    ways = {name: partial(setup.crowd, bodies, ticks) for name, bodies in sizes.items()}
    runs = take_turns({**ways}, min(setup.repeats, LONG_REPEATS))
    best = {name: quickest(repeats) for name, repeats in runs.items()}
    memory = {name: worker_bytes_a_body(setup, bodies) for name, bodies in sizes.items()}
    small, large = sizes
    rows = [
        [name, figure(run.wall_ms), f"{run.contacts // ticks:,}", f"{memory[name]:,.0f}", f"{run.bytes_a_body:,}"]
        for name, run in best.items()
    ]
    header = ["Bodies", "Wall ms", "Contacts", "Bytes a body in a worker process", "In all, embedded"]
    growth = best[large].wall_ms / best[small].wall_ms
    return Outcome(
        targets=[
            at_most(f"{large} bodies against {small}", 12, growth, "{} times the time"),
            at_most(f"Memory in the worker, {large} bodies", KILOBYTE, memory[large], "{} bytes a body"),
        ],
        tables=[Table("A tick on one worker:", header, rows)],
        failures=[failure for name in runs for failure in check_same_contacts({name: runs[name]})],
        runs={**runs, "worker_bytes_a_body": memory},
    )


def still(setup: Setup) -> Outcome:
    few = ["--moving", max(setup.bodies // 100, 1)]
    run = partial(setup.crowd, setup.bodies, setup.ticks)
    runs = take_turns(
        {
            "All move, only changes": partial(run, "--only-changes"),
            "1% move, only changes": partial(run, *few, "--only-changes"),
            "1% move, every contact": partial(run, *few),
        },
        setup.repeats,
    )
    best = {name: quickest(repeats) for name, repeats in runs.items()}
    busy, changes, whole = best.values()
    shares = {name: 100 * each.wall_ms / busy.wall_ms for name, each in best.items()}
    rows = [
        [name, figure(each.wall_ms), f"{figure(shares[name])}%", f"{each.changes // setup.ticks:,}"]
        for name, each in best.items()
    ]
    header = ["Bodies and report", "Wall ms", "Share", "Contacts that begin or end"]
    work = f"1% of {setup.bodies:,} bodies move, against all, with only the changes"
    same = changes.changes_hash == whole.changes_hash
    return Outcome(
        targets=[at_most(work, 5, 100 * changes.wall_ms / busy.wall_ms, "{}% of the time")],
        tables=[Table(f"A tick of {setup.bodies:,} bodies on one worker:", header, rows)],
        failures=[] if same else ["the changes are not those of the whole reports"],
        runs=runs,
    )
