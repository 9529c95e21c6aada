"""A service with a store, tokens and TLS under a light load, in which everything comes and goes. What its lasting
processes hold must stay flat."""

import itertools
import os
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from statistics import median

from .outcome import Lines, Outcome, Table, at_most, figure
from .programs import ROOT, Setup, say
from .service import PATIENCE_SECONDS, Daemon, clean_environment, running

LASTING_WORKERS = 2
FAILURE_TIMEOUT = 2
MOST_GROWTH = 5  # per cent
PASSING_DESCRIPTORS = 2  # one more client or worker may happen to be connected for most of a third
PLOTTED_SAMPLES = 10  # to a point
MEGABYTE = 1e6
STORE = "The data folder"

# A world that lasts, and what clients bring into it and take away again.
PARK = """
world: {name: park, clock: realtime, dt: 0.05}
bodies:
  - {shape: {type: sphere, radius: 0.5}, angular_velocity: [0, 0, 1], repeat: {grid: [8, 8, 4], spacing: 0.95}}
"""
VISIT = """
bodies:
  - {shape: {type: box, size: [1, 1, 0.5]}, velocity: [1, 0, 0], repeat: {count: 40, region: [[0, 0, 0], [7, 7, 3]]}}
  - shape: {type: convex, vertices: [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]}
    motion: dynamic
    position: [3, 3, 5]
"""
SCENE = [ROOT / "config/scenes/stack.yaml", "--steps", 60, "--contacts", "-"]


class Churn:
    """Each of its activities is one round of something, which a thread repeats."""

    def __init__(self, setup: Setup, folder: Path, stack: ExitStack) -> None:
        self.program, self.folder = setup.command, folder
        self.over = threading.Event()
        self.rounds: Counter[str] = Counter()
        self.failures: list[str] = []
        path = {"PATH": f"{self.program.parent}:{os.environ['PATH']}"}
        subprocess.run([ROOT / "deploy/make-secrets", folder, "127.0.0.1"], check=True, env=clean_environment() | path)
        (folder / "park.yaml").write_text(PARK)
        (folder / "visit.yaml").write_text(VISIT)
        self.client_environment = clean_environment() | self.paths(TLS_CA="ca.crt", TOKEN_FILE="admin.token")
        self.expected = self.client("run", *SCENE, connect=False)

        settings = self.paths(TLS_CA="ca.crt", TLS_CERT="coordinator.crt", TLS_KEY="coordinator.key", TOKENS="tokens")
        settings |= {"COLLIZONE_TLS_WORKER_NAME": "worker", "COLLIZONE_FAILURE_TIMEOUT": str(FAILURE_TIMEOUT)}
        serve = ["serve", "--listen", "tls+tcp://127.0.0.1:0", "--workers", 0, "--data", folder / "data"]
        self.coordinator = stack.enter_context(running(self.program, *serve, settings=settings))
        self.url = self.coordinator.await_log(r"listening on (\S+)\s")[1]
        self.workers = [stack.enter_context(self.worker()) for _ in range(LASTING_WORKERS)]
        self.client("run", folder / "park.yaml", "--steps", 1, "--spread", "--keep")

    def paths(self, **files: str) -> dict[str, str]:
        return {f"COLLIZONE_{key}": str(self.folder / name) for key, name in files.items()}

    def worker(self) -> AbstractContextManager[Daemon]:
        files = self.paths(TLS_CA="ca.crt", TLS_CERT="worker.crt", TLS_KEY="worker.key", TOKEN_FILE="worker.token")
        return running(self.program, "worker", "--join", self.url, settings=files | {"COLLIZONE_DRAIN_TIMEOUT": "10"})

    def client(self, *arguments: object, connect: bool = True, killed_after: float | None = None) -> bytes:
        command = list(map(str, [self.program, *arguments, *(["--connect", self.url] if connect else [])]))
        try:
            done = subprocess.run(command, capture_output=True, env=self.client_environment, timeout=killed_after)
        except subprocess.TimeoutExpired:
            return b""
        if done.returncode:
            raise OSError(f"collizone {arguments[0]} failed: {done.stderr.decode().strip()}")
        return done.stdout

    def checked_run(self, turn: int) -> None:
        if self.client("run", *SCENE, "--spread", "--world", f"checked-{turn}") != self.expected:
            raise ValueError(f"run {turn} wrote other contacts than an embedded one")

    def load_with_new_bodies(self, turn: int) -> None:
        size = ["--bodies", 300, "--clients", 3, "--rate", 20, "--steps", 100, "--seed", turn + 1]
        self.client("load", "--scenario", ROOT / "config/load/churn.yaml", *size, "--verify")

    def visit(self, turn: int) -> None:
        steps, killed_after = (10**6, 1) if turn % 2 else (10, None)
        self.client("run", self.folder / "visit.yaml", "--join", "--world", "park", "--steps", steps,
                    killed_after=killed_after)

    def killed_clients(self, turn: int) -> None:
        self.client("watch", "park", killed_after=1)
        self.client("run", self.folder / "park.yaml", "--world", f"orphan-{turn}", "--steps", 10**6, killed_after=1)
        with socket.create_connection(("127.0.0.1", int(self.url.rsplit(":", 1)[1]))) as stranger:
            stranger.sendall(bytes(range(turn % 256)))

    def export_and_import(self, turn: int) -> None:
        self.client("world", "export", "park", self.folder / "park.world")
        self.client("world", "import", self.folder / "park.world", "--world", f"copy-{turn}")
        self.client("world", "delete", f"copy-{turn}")
        self.over.wait(2)

    def passing_worker(self, turn: int) -> None:
        with self.worker() as worker:
            worker.await_log("joined ")
            self.over.wait(2)
            worker.process.send_signal(signal.SIGKILL if turn % 2 else signal.SIGTERM)
            worker.process.wait(PATIENCE_SECONDS)

    def frozen_worker(self, turn: int) -> None:
        """Always the same one, which is dropped and joins afresh. The other keeps its place throughout."""
        self.workers[0].process.send_signal(signal.SIGSTOP)
        self.over.wait(FAILURE_TIMEOUT + 1)
        self.workers[0].process.send_signal(signal.SIGCONT)
        self.over.wait(15)

    def repeat(self, name: str, activity: Callable[[int], None]) -> None:
        for turn in itertools.takewhile(lambda _: not self.over.wait(0.5), itertools.count()):
            try:
                activity(turn)
                self.rounds[name] += 1
            except (OSError, ValueError, subprocess.SubprocessError) as error:
                say(f"  {name}: {error}")
                self.failures.append(f"{name}: {error}")

    def activities(self) -> dict[str, Callable[[int], None]]:
        return {
            "runs compared with an embedded one": self.checked_run,
            "verified loads that replace bodies": self.load_with_new_bodies,
            "visits to a lasting world with new shapes and bodies": self.visit,
            "rounds of killed clients and a stranger": self.killed_clients,
            "exports and imports": self.export_and_import,
            "workers that joined and were drained or killed": self.passing_worker,
            "freezes of a lasting worker": self.frozen_worker,
        }


def take_sample(churn: Churn) -> dict[tuple[str, str], float]:
    sample: dict[tuple[str, str], float] = {}
    daemons = {"Coordinator": churn.coordinator, "Worker that is frozen": churn.workers[0], "Worker": churn.workers[1]}
    for name, daemon in daemons.items():
        sample[name, "MB"] = daemon.memory("VmRSS") / MEGABYTE
        sample[name, "descriptors"] = len(os.listdir(f"/proc/{daemon.process.pid}/fd"))
        sample[name, "threads"] = len(os.listdir(f"/proc/{daemon.process.pid}/task"))
    sample[STORE, "MB"] = sum(file.stat().st_size for file in (churn.folder / "data").iterdir()) / MEGABYTE
    return sample


def thirds(values: list[float]) -> list[float]:
    return [median(values[part * len(values) // 3:(part + 1) * len(values) // 3]) for part in range(3)]


def summarize(samples: list[dict[tuple[str, str], float]], churn: Churn, minutes: int) -> Outcome:
    series = {key: [sample[key] for sample in samples] for key in samples[0]}
    medians = {key: thirds(values) for key, values in series.items()}
    growth = {key: 100 * (last / middle - 1) for key, (_, middle, last) in medians.items()}
    rows = [[*key, *map(figure, (*medians[key], max(series[key]))), f"{growth[key]:+.1f}%"] for key in series]
    header = ["Of", "Figure", "First third", "Second", "Last", "Greatest", "Last against second"]
    memory = {name: values[::PLOTTED_SAMPLES] for (name, unit), values in series.items() if unit == "MB"}
    times = [index / 60 for index in range(0, len(samples), PLOTTED_SAMPLES)]
    worst = max(value for (name, unit), value in growth.items() if unit == "MB" and name != STORE)
    opened = max(last - middle for (_, unit), (_, middle, last) in medians.items() if unit == "descriptors")
    work = f"Over {minutes} minutes of churn, growth of a process's"
    return Outcome(
        targets=[
            at_most(f"{work} memory", MOST_GROWTH, worst, "{}%"),
            at_most(f"{work} descriptors", PASSING_DESCRIPTORS, opened, "{}"),
        ],
        tables=[Table("Medians of a sample a second:", header, rows, text_columns=2)],
        notes=[f"There were {'; '.join(f'{churn.rounds[name]:,} {name}' for name in churn.activities())}."],
        lines=Lines("Resident memory, and the store", "Minutes", "MB", times, memory),
        failures=churn.failures,
        runs={" ".join(key): values for key, values in series.items()},
    )


def soak(setup: Setup) -> Outcome:
    with ExitStack() as stack:
        churn = Churn(setup, Path(stack.enter_context(tempfile.TemporaryDirectory())), stack)
        activities = churn.activities()
        samples = []
        with ThreadPoolExecutor(len(activities)) as pool:
            threads = [pool.submit(churn.repeat, *each) for each in activities.items()]
            try:
                for second in range(1, 60 * setup.minutes + 1):
                    time.sleep(1)
                    samples.append(take_sample(churn))
                    if second % 60 == 0:
                        say(f"  minute {second // 60}: {' '.join(f'{value:.4g}' for value in samples[-1].values())}")
            finally:
                churn.over.set()
        for thread in threads:
            thread.result()
    return summarize(samples, churn, setup.minutes)
