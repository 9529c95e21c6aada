"""Finds the benchmarks' programs and runs them."""

import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[3]
COLLIZONE = "Collizone"
HOW_TO_GET = {
    "Coal": "pass --install-coal, or --coal with the prefix of a copy",
    "FCL": "apt install libfcl-dev",
    "Bullet": "apt install libbullet-dev",
}


@dataclass
class Run:
    """What a crowd program prints. The times are means over the ticks, and the counts are sums."""

    version: str
    wall_ms: float
    cpu_ms: float
    bytes_a_body: int
    contacts: int
    changes: int
    hash: str
    changes_hash: str
    ticks_ms: list[float]


Runs = dict[str, list[Run]]


@dataclass
class Setup:
    build: Path
    peers: list[str]
    bodies: int
    ticks: int
    repeats: int
    seed: int
    minutes: int

    @property
    def command(self) -> Path:
        return self.build / "bin/collizone"

    def program(self, name: str) -> Path:
        return self.build / "bench" / name

    def engines(self, benchmark: str, peers: tuple[str, ...] = tuple(HOW_TO_GET)) -> list[str]:
        """Collizone, and those of the peers that are wanted and installed."""
        found = [COLLIZONE]
        for peer in peers:
            if peer in self.peers and self.program(f"{benchmark}_{peer.lower()}").exists():
                found.append(peer)
            elif peer in self.peers:
                say(f"Skipped {peer}, which is not installed: {HOW_TO_GET[peer]}.")
        return found

    def crowd(self, bodies: int, ticks: int, *options: object, engine: str = COLLIZONE) -> Run:
        return Run(**run_json(self.program(f"crowd_{engine.lower()}"), bodies, ticks, self.seed, *options))


def say(progress: str) -> None:
    print(progress, file=sys.stderr, flush=True)


def run_json(*command: object) -> Any:
    return json.loads(subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout)


def take_turns(ways: dict[str, Callable[[], Run]], repeats: int) -> Runs:
    """So that a slow spell of the machine falls on all of them."""
    runs: Runs = {name: [] for name in ways}
    for _ in range(repeats):
        for name, way in ways.items():
            runs[name].append(way())
            say(f"  {name}: {runs[name][-1].wall_ms:.3f} ms a tick")
    return runs


def quickest(runs: list[Run]) -> Run:
    return min(runs, key=lambda run: run.wall_ms)


def check_same_contacts(runs: Runs) -> list[str]:
    """A failure for each way whose contacts do not hash as the very first run's do."""
    first = next(iter(runs))
    return [
        f'"{name}" gave other contacts than the first run of "{first}"'
        for name, repeats in runs.items()
        if any(run.hash != runs[first][0].hash for run in repeats)
    ]
