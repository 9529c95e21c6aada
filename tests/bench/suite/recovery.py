"""What it costs to be ready for the loss of a worker, and how long the loss holds a world up."""

import json
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from statistics import median

from .outcome import Lines, Outcome, Table, at_most, figure
from .programs import Run, Setup, check_same_contacts, say
from .service import Service, clean_environment, service

WORKERS = 2
LONG_TICKS = 12  # times the usual number, to take in several checkpoints
LOSS_TICKS = 6  # likewise
LOCAL = f"serve --workers {WORKERS}"
APART = "Worker processes"
DURABLE = "Worker processes, and --data"


@dataclass
class Moment:
    """Just after a tick's report came."""

    ms: float  # of the monotonic clock
    metrics: dict[str, float]
    resident: int
    spooled: int

    def world(self, name: str) -> float:
        return sum(value for key, value in self.metrics.items() if key.startswith(f"collizone_world_{name}{{"))


def follow(setup: Setup, started: Service, ticks: int, act: Callable[[list[Moment]], None]) -> tuple[Run, list[Moment]]:
    """Runs the crowd, and lets `act` see the moments so far after each tick but the last, when the world goes."""
    command = [setup.program("crowd_collizone"), setup.bodies, ticks, setup.seed]
    command += ["--announce", "--connect", started.url]
    moments: list[Moment] = []
    daemons = [started.coordinator, *started.workers.values()]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, env=clean_environment()) as client:
        assert client.stdout
        try:
            while len(moments) < ticks - 1:
                ms = float(client.stdout.readline())
                resident = sum(each.memory("VmRSS") for each in daemons if each.process.returncode is None)
                moments.append(Moment(ms, started.metrics(), resident, started.coordinator.spooled()))
                act(moments)
            client.stdout.readline()
            return Run(**json.loads(client.stdout.read())), moments
        except BaseException:
            client.kill()
            raise


def checkpoint_ticks(moments: list[Moment]) -> list[int]:
    counts = [moment.world("checkpoints_total") for moment in moments]
    return [tick for tick in range(1, len(counts)) if counts[tick] > counts[tick - 1]]


def share_seen_by_client(run: Run, moments: list[Moment]) -> float:
    """What the reports around each checkpoint were later by than the others, in per cent of all ticks' time."""
    gaps = {tick: after.ms - before.ms for tick, (before, after) in enumerate(pairwise(moments), 1)}
    near = {tick + offset for tick in checkpoint_ticks(moments) for offset in (-1, 0, 1)} & gaps.keys()
    others = [gap for tick, gap in gaps.items() if tick not in near]
    usual = median(others) if others else min(gaps.values())
    return 100 * sum(gaps[tick] - usual for tick in near) / sum(run.ticks_ms[1:len(moments)])


def share_seen_by_service(moments: list[Moment]) -> float:
    spent, ticking = (
        moments[-1].world(name) - moments[0].world(name)
        for name in ("checkpoint_seconds_total", "tick_duration_seconds_sum")
    )
    return 100 * spent / ticking if ticking > 0 else 0


def measure_checkpoints(setup: Setup, name: str, outcome: Outcome) -> Run:
    own = WORKERS * (name == LOCAL)
    with tempfile.TemporaryDirectory(dir=setup.build) as data:
        options = ["--data", data] if name == DURABLE else []
        with service(setup.command, *options, own=own, apart=WORKERS - own) as started:
            run, moments = follow(setup, started, LONG_TICKS * setup.ticks, lambda _: None)
            peaks = [each.memory("VmHWM") / setup.bodies for each in (started.coordinator, *started.workers.values())]
    say(f"  {name}: {run.wall_ms:.3f} ms a tick")
    steady = median(moment.resident for moment in moments[len(moments) // 2:]) / setup.bodies
    shares = share_seen_by_client(run, moments), share_seen_by_service(moments)
    cost, memory = outcome.tables
    cost.rows.append([name, figure(run.wall_ms), figure(median(run.ticks_ms)), figure(max(run.ticks_ms)),
                      str(len(checkpoint_ticks(moments))), *(f"{figure(share)}%" for share in shares)])
    sizes = peaks[0], sum(peaks[1:]), sum(peaks), steady, max(moment.spooled for moment in moments) / setup.bodies
    memory.rows.append([name, *(f"{size:,.0f}" for size in sizes)])
    if name != LOCAL:
        work = f"{setup.bodies:,} bodies: {name.lower()}"
        share = at_most(f"Checkpoints, {work}", 10, max(shares), "{}% of the time")
        if not checkpoint_ticks(moments):
            share.reached, share.met = "none was made", None
        outcome.targets += [share, at_most(f"The service's peak memory, {work}", 2000, sum(peaks), "{} bytes a body")]
    return run


def checkpoints(setup: Setup) -> Outcome:
    cost = ["Service", "Mean ms", "Median", "Longest", "Checkpoints", "Their share, end to end", "By the service"]
    memory = ["Service", "Coordinator's peak", "Worker processes' peaks", "Sum of the peaks", "Steady", "Spool"]
    outcome = Outcome(tables=[
        Table(f"{LONG_TICKS * setup.ticks} ticks of {setup.bodies:,} bodies on {WORKERS} workers:", cost, []),
        Table("Resident bytes a body:", memory, []),
    ])
    runs = {name: [measure_checkpoints(setup, name, outcome)] for name in (LOCAL, APART, DURABLE)}
    series = {name: run.ticks_ms for name, (run,) in runs.items() if name != LOCAL}
    outcome.lines = Lines("Ticks, with checkpoints among them", "Tick", "ms", [*range(len(series[APART]))], series)
    outcome.failures, outcome.runs = check_same_contacts(runs), runs
    return outcome


@dataclass
class Loss:
    """Signals the busiest worker when the most has to be replayed: just before a checkpoint would be due."""

    started: Service
    number: signal.Signals
    latest_tick: int
    ms: float | None = None

    def __call__(self, moments: list[Moment]) -> None:
        made = checkpoint_ticks(moments)
        due = 2 * made[-1] - made[-2] - 2 if len(made) > 1 else self.latest_tick
        if self.ms is None and len(moments) - 1 >= min(due, self.latest_tick):
            workers, metrics = self.started.workers, moments[-1].metrics
            busiest = max(workers, key=lambda worker: metrics[f'collizone_worker_bodies{{worker="{worker}"}}'])
            self.victim = workers[busiest].process
            self.ms = 1000 * time.monotonic()
            self.victim.send_signal(self.number)
            if self.number == signal.SIGKILL:
                self.victim.wait()


def measure_loss(setup: Setup, number: signal.Signals, ticks: int) -> tuple[Run, list[float]]:
    """Gives the seconds until it was noticed, from then to the next report, by the service, and the ticks replayed."""
    with service(setup.command, apart=WORKERS) as started:
        loss = Loss(started, number, ticks * 3 // 4)
        run, moments = follow(setup, started, ticks, loss)
        loss.victim.kill()
        stamp = started.coordinator.await_log(r"(\S+)Z .*dropped the process")[1]
    noticed = 1000 * (datetime.fromisoformat(f"{stamp}+00:00").timestamp() - time.time() + time.monotonic())
    after = next((moment for moment in moments if moment.ms > noticed), None)
    if loss.ms is None or not after:
        raise ValueError(f"the run was over before {number.name} was noticed; give it more bodies or ticks")
    own_figures = [after.world("last_recovery_seconds"), after.world("replayed_ticks_total")]
    return run, [(noticed - loss.ms) / 1000, (after.ms - noticed) / 1000, *own_figures]


def recovery(setup: Setup) -> Outcome:
    ticks = LOSS_TICKS * setup.ticks
    runs = {"Embedded": [setup.crowd(setup.bodies, ticks, "--workers", WORKERS)]}
    rows = []
    pauses = []
    for number in (signal.SIGKILL, signal.SIGSTOP):
        run, (noticing, pause, own_pause, replayed) = measure_loss(setup, number, ticks)
        runs[number.name] = [run]
        pauses.append(pause)
        rows.append([number.name, *map(figure, (noticing, pause, own_pause)), f"{replayed:.0f}"])
    header = ["Loss", "Seconds until noticed", "From then to the next report", "By the service", "Ticks replayed"]
    work = f"From a loss being noticed to the next report, {setup.bodies:,} bodies"
    return Outcome(
        targets=[at_most(work, 2, max(pauses), "{} s")],
        tables=[Table(f"One of {WORKERS} worker processes is lost, with {setup.bodies:,} bodies:", header, rows)],
        failures=check_same_contacts(runs),
        runs=runs,
    )
