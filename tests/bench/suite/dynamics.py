"""Spheres that fall and settle, in Collizone's dynamics and in Bullet's."""

from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from .outcome import Outcome, Table
from .programs import COLLIZONE, ROOT, Setup, run_json, say

SCENES = {"On a floor": "tests/bench/dynamics/open_floor.yaml", "In a bin": "config/scenes/spheres.yaml"}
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
        result = run_json(self.program, scene, what, "sleep" if self.sleep else "awake", self.substeps)
        self.label = f"{self.engine} {result['version']}" + (f", {self.substeps} substeps" if self.substeps else "")
        self.falling_steps = round(FALLING_SECONDS / result["dt"])
        steps: Steps = result["steps"]
        return steps

    def time(self, clock: str, phase: slice) -> float:
        """The mean over the phase, in the best run."""
        return min(fmean(step[clock] for step in run[phase]) for run in self.runs)

    def times(self, phase: slice) -> tuple[float, float]:
        return self.time("wall_ms", phase), self.time("cpu_ms", phase)


def list_entries(setup: Setup) -> list[Entry]:
    engines = setup.engines("dynamics", ("Bullet",))
    return [
        Entry(engine, setup.program(f"dynamics_{engine.lower()}"), sleep, substeps)
        for sleep in (False, True)
        for engine in engines
        for substeps in ([0] if engine == COLLIZONE or sleep else [0, FINER_SUBSTEPS])
    ]


def speed_cells(entry: Entry, ours: Entry) -> list[str]:
    """The speed-up is the peer's shorter time over Collizone's longer one."""
    cells = []
    for phase in (slice(entry.falling_steps), slice(entry.falling_steps, None)):
        cells.append(f"{entry.time('wall_ms', phase):.2f}")
        cells.append("" if entry is ours else f"{min(entry.times(phase)) / max(ours.times(phase)):.2f}")
    return cells


def quality_cells(entry: Entry) -> list[str]:
    deepest, last = max(state["depth"] for state in entry.states), entry.states[-1]
    return [f"{1000 * deepest:.0f}", f"{1000 * last['depth']:.1f}", f"{1000 * last['fastest']:.1f}", f"{last['awake']}"]


def measure(setup: Setup, scene: Path) -> list[Entry]:
    """The engines take turns, as in the crowd."""
    entries = list_entries(setup)
    for repeat in range(setup.repeats):
        say(f"  {scene.name}, run {repeat + 1} of {setup.repeats}")
        for entry in entries:
            entry.runs.append(entry.run(scene, "times"))
    for entry in entries:
        entry.states = entry.run(scene, "states")
    return entries


def dynamics(setup: Setup) -> Outcome:
    names = ["Scene", "Sleep", "Engine"]
    speed = Table("Milliseconds a step:", [*names, "Falling", "Speed-up", "Settling", "Speed-up"], [], len(names))
    header = [*names, "Deepest, mm", "Deepest at the end", "Fastest at the end, mm/s", "Awake at the end"]
    quality = Table("Overlaps and rest:", header, [], len(names))
    outcome = Outcome(tables=[speed, quality])
    for title, scene in SCENES.items():
        entries = measure(setup, ROOT / scene)
        for entry in entries:
            ours = next(each for each in entries if each.engine == COLLIZONE and each.sleep == entry.sleep)
            labels = [title, "on" if entry.sleep else "off", entry.label]
            speed.rows.append(labels + speed_cells(entry, ours))
            quality.rows.append(labels + quality_cells(entry))
            if entry.states[-1]["lowest"] < 0:
                outcome.failures.append(f"{title}: a sphere fell through in {entry.label}")
    return outcome
