"""Particles' walks through cavities, beside Bullet's tests of the same segments against the same walls."""

from .outcome import Outcome, Table, Target, at_least, at_most, figure
from .programs import ROOT, Setup, run_json

COLUMN, VESSEL = "Column of hexahedra", "Vessel of tetrahedra"
GRIDS = {"Empty grid": 0, "Grid, 10% obstacles": 10}
SIDES = (22, 100)
PUBLISHED_TESTS = {COLUMN: 6.75, VESSEL: 4.27}

# Bullet takes a segment that passes just beside a triangle for a hit.
MOST_DIFFERENCES = 1e-3


def cavities(setup: Setup) -> Outcome:
    with_peer = "Bullet" in setup.engines("cavities", ("Bullet",))
    program = setup.program("cavities_bullet" if with_peer else "cavities_collizone")
    scenes: list[tuple[str, list[object]]] = [
        (COLUMN, ["column"]), (VESSEL, ["vessel", ROOT / "config/scenes/catheter/vessel.msh"])]
    scenes += [(name, ["grid", side, percent]) for name, percent in GRIDS.items() for side in SIDES]
    outcome = Outcome()
    rows = []
    times: dict[str, list[float]] = {}
    for name, arguments in scenes:
        runs = [run_json(program, *arguments) for _ in range(setup.repeats)]
        run, work = runs[0], f"{name}, {runs[0]['cells']:,} cells"
        ours, theirs = (min(each[key] for each in runs) for key in ("ns", "peer_ns"))
        outcome.runs[work] = runs
        times.setdefault(name, []).append(ours)
        rows.append([
            name, f"{run['cells']:,}", f"{run['walls']:,}", f"{run['hit']:.1%}", figure(run["tests"]), figure(ours),
            *([figure(theirs), figure(theirs / ours)] if with_peer else ["", ""]), figure(run["build_ms"] / 1000),
            figure(run["bytes"] / run["cells"])])
        if name in PUBLISHED_TESTS:
            outcome.targets.append(at_most(f"Tests a move: {work}", PUBLISHED_TESTS[name], run["tests"], "{}"))
        outcome.targets.append(
            at_least(f"A move: {work}", 5, theirs / ours, "{} times Bullet") if with_peer
            else Target(f"A move: {work}", "at least 5 times Bullet", "not measured", None))
        if run["differ"] > MOST_DIFFERENCES:
            outcome.failures.append(f"{work}: Bullet has another first hit for {run['differ']:.2%} of the moves")
    for name in GRIDS:
        small, large = times[name]
        outcome.targets.append(at_most(f"A move in 100 times the cells: {name}", 2, large / small, "{} times as long"))
    header = ["Cavity", "Cells", "Wall triangles", "Hit", "Tests a move", "ns a move", "Bullet", "Ratio", "Build, s",
              "Bytes a cell"]
    outcome.tables.append(Table("", header, rows))
    return outcome
