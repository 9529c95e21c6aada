"""What Python adds to a tick."""

from statistics import median, quantiles

from .outcome import Outcome, Table, at_most, figure
from .programs import Setup, run_json, say

LONGER = 4  # than the crowd's runs, since a few percent must show through the noise


def python(setup: Setup) -> Outcome:
    program = setup.program("python_turns")
    if not program.exists():
        raise OSError("the build has no Python package: apt install python3-cffi python3-numpy")
    outcome, rows = Outcome(), []
    for bodies in max(setup.bodies // 100, 1), setup.bodies:
        say(f"  {bodies:,} bodies")
        runs = [run_json(program, bodies, LONGER * setup.ticks, setup.seed) for _ in range(setup.repeats)]
        pairs = [pair for run in runs for pair in zip(run["C"], run["Python"])]
        if any(in_c[1:] != in_python[1:] for in_c, in_python in pairs):
            outcome.failures.append(f"Python read other contacts than C, of {bodies:,} bodies")
        low, ratio, high = quantiles(in_python[0] / in_c[0] for in_c, in_python in pairs)
        times = [figure(median(pair[side][0] for pair in pairs)) for side in (0, 1)]
        contacts = median(in_c[1] for in_c, _ in pairs)
        rows.append([f"{bodies:,}", f"{contacts:,.0f}", *times, f"{ratio:.3f}", f"{low:.3f} to {high:.3f}"])
        outcome.runs[str(bodies)] = runs
    header = ["Bodies", "Contacts", "C ms", "Python ms", "Ratio", "Its quartiles"]
    outcome.tables.append(Table(f"Medians of {len(pairs):,} ticks:", header, rows, text_columns=0))
    outcome.targets.append(at_most(f"Python against C, {setup.bodies:,} bodies", 1.05, ratio, "{} times the time"))
    return outcome
