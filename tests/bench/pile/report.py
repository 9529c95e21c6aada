"""Times the falling spheres in each engine, and prints Markdown."""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from crowd.compare import COLLIZONE
from crowd.measure import run_program
from crowd.tables import print_list, print_table

FALLING_SECONDS = 3  # by then the spheres have landed; the rest of the run is settling
FINER_SUBSTEPS = 4  # a peer is also run with these, which buys it shallower overlaps

Steps = list[dict[str, float]]


@dataclass
class Entry:
    engine: str
    program: Path
    sleep: bool
    substeps: int = 0
    label: str = ""
    falling_steps: int = 0
    states: Steps = field(default_factory=list)
    runs: list[Steps] = field(default_factory=list)

    def run(self, scene: Path, what: str) -> Steps:
        result = run_program(self.program, scene, what, "sleep" if self.sleep else "awake", self.substeps)
        self.label = f"{self.engine} {result['version']}" + (f", {self.substeps} substeps" if self.substeps else "")
        self.falling_steps = round(FALLING_SECONDS / result["dt"])
        steps: Steps = result["steps"]
        return steps

    def time(self, clock: str, phase: slice) -> float:
        """The mean over the phase, in the best run."""
        return min(fmean(step[clock] for step in run[phase]) for run in self.runs)

    def times(self, phase: slice) -> tuple[float, float]:
        return self.time("wall_ms", phase), self.time("cpu_ms", phase)


def list_entries(programs: dict[str, Path]) -> list[Entry]:
    return [
        Entry(engine, program, sleep, substeps)
        for sleep in (False, True)
        for engine, program in programs.items()
        for substeps in ([0] if engine == COLLIZONE or sleep else [0, FINER_SUBSTEPS])
    ]


def print_speed(entries: list[Entry]) -> None:
    falling, settling = slice(entries[0].falling_steps), slice(entries[0].falling_steps, None)
    rows = []
    for entry in entries:
        ours = next(each for each in entries if each.engine == COLLIZONE and each.sleep == entry.sleep)
        row = ["on" if entry.sleep else "off", entry.label]
        for phase in (falling, settling):
            row.append("{:.3f} / {:.3f}".format(*entry.times(phase)))
            row.append("" if entry is ours else f"{min(entry.times(phase)) / max(ours.times(phase)):.2f}")
        rows.append(row)
    caption = (
        f"Milliseconds a step, wall / CPU, while falling (the first {FALLING_SECONDS} s) and settling (the rest). "
        "Collizone's speed-up is the peer's shorter time over its own longer one:"
    )
    print_table(caption, ["Sleep", "Engine", "Falling", "Speed-up", "Settling", "Speed-up"], rows, text_columns=2)


def print_quality(entries: list[Entry]) -> None:
    rows = [
        [
            "on" if entry.sleep else "off",
            entry.label,
            f"{1000 * max(state['depth'] for state in entry.states):.2f}",
            f"{1000 * entry.states[-1]['depth']:.2f}",
            f"{1000 * entry.states[-1]['fastest']:.1f}",
            f"{entry.states[-1]['awake']}",
        ]
        for entry in entries
    ]
    header = ["Sleep", "Engine", "Deepest, mm", "Deepest at the end", "Fastest at the end, mm/s", "Awake at the end"]
    print_table("Overlaps, by exact distances after each step, and rest:", header, rows, text_columns=2)


def run_pile(programs: dict[str, Path], scene: Path, repeats: int) -> bool:
    """Whether every engine kept the spheres above the floor. The engines take turns, as in the crowd."""
    entries = list_entries(programs)
    for repeat in range(repeats):
        print(f"{scene.name}, run {repeat + 1} of {repeats}", file=sys.stderr)
        for entry in entries:
            entry.runs.append(entry.run(scene, "times"))
    for entry in entries:
        entry.states = entry.run(scene, "states")
    print_speed(entries)
    print_quality(entries)
    failures = [f"a sphere fell through in {entry.label}" for entry in entries if entry.states[-1]["lowest"] < 0]
    print_list("**FAILED:**", failures)
    return not failures
