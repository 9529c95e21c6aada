"""Runs the engines' programs on one size of the crowd."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .compare import COLLIZONE, Comparison, compare


@dataclass
class Run:
    """What an engine's program prints. The times are means over the ticks, and `contacts` is their sum."""

    version: str
    wall_ms: float
    cpu_ms: float
    bytes_a_body: int
    contacts: int


@dataclass
class Measurement:
    bodies: int
    best: dict[str, Run]
    comparison: Comparison
    filters: dict[str, int]
    failures: list[str]

    def ratio(self, peer: str) -> float:
        """How many times as fast Collizone is: the peer's shorter time over its own longer one."""
        ours, theirs = self.best[COLLIZONE], self.best[peer]
        return min(theirs.wall_ms, theirs.cpu_ms) / max(ours.wall_ms, ours.cpu_ms)


def run_program(*command: object) -> Any:
    return json.loads(subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout)


def best_of(runs: list[Run]) -> Run:
    return Run(
        version=runs[0].version,
        wall_ms=min(run.wall_ms for run in runs),
        cpu_ms=min(run.cpu_ms for run in runs),
        bytes_a_body=max(run.bytes_a_body for run in runs),
        contacts=runs[0].contacts,
    )


def measure(
    programs: dict[str, Path], filters: Path, bodies: int, ticks: int, seed: int, repeats: int
) -> Measurement:
    """The engines take turns, so that a slow spell of the machine falls on all of them."""
    runs: dict[str, list[Run]] = {name: [] for name in programs}
    with tempfile.TemporaryDirectory(prefix="crowd-") as folder:
        files = {name: Path(folder, name) for name in programs}
        for repeat in range(repeats):
            print(f"{bodies:,} bodies, run {repeat + 1} of {repeats}", file=sys.stderr)
            for name, program in programs.items():
                contacts_file = [files[name]] if repeat == 0 else []
                runs[name].append(Run(**run_program(program, bodies, ticks, seed, *contacts_file)))
        comparison = compare(files)
    passed = run_program(filters, bodies, ticks, seed)

    failures = [str(dispute) for dispute in comparison.disputes if not dispute.touching]
    for name in programs:
        if any(run.contacts != sum(comparison.counts[name]) for run in runs[name]):
            failures.append(f"{name} found a different number of contacts from one run to the next")
    reported = comparison.counts[COLLIZONE][-1]
    if passed["exact"] != reported:
        failures.append(f"the last tick has {reported} contacts, but a plain sweep finds {passed['exact']}")
    return Measurement(bodies, {name: best_of(runs[name]) for name in programs}, comparison, passed, failures)
