"""Prints the measurements as Markdown."""

from .compare import COLLIZONE, RIGHT_DEPTH
from .measure import Measurement

LISTED = 10  # lines of a list, before the rest are only counted


def print_table(caption: str, header: list[str], rows: list[list[str]], text_columns: int = 1) -> None:
    rule = ["---"] * text_columns + ["--:"] * (len(header) - text_columns)
    print(f"{caption}\n")
    for row in (header, rule, *rows):
        print(f"| {' | '.join(row)} |")
    print()


def print_list(caption: str, lines: list[str]) -> None:
    if lines:
        rest = [f"and {len(lines) - LISTED:,} more"] if len(lines) > LISTED else []
        print(f"{caption}\n", *(f"- {line}" for line in lines[:LISTED] + rest), "", sep="\n")


def milliseconds(time: float) -> str:
    return f"{time:,.2f}" if time < 10 else f"{time:,.1f}"


def peers_of(measurement: Measurement) -> list[str]:
    return [name for name in measurement.best if name != COLLIZONE]


def print_speed(measurements: list[Measurement]) -> None:
    rows = [
        [
            f"{each.bodies:,}",
            f"{name} {run.version}",
            milliseconds(run.wall_ms),
            milliseconds(run.cpu_ms),
            "" if name == COLLIZONE else f"{each.ratio(name):.2f}",
            f"{run.bytes_a_body:,}",
        ]
        for each in measurements
        for name, run in each.best.items()
    ]
    header = ["Bodies", "Engine", "Wall ms", "CPU ms", "Collizone's speed-up", "Bytes a body"]
    print_table("Time for a tick, and memory:", header, rows, text_columns=2)


def print_agreement(measurements: list[Measurement]) -> None:
    engines = list(measurements[0].best)
    rows = []
    for each in measurements:
        comparison = each.comparison
        for peer in peers_of(each):
            disputes = comparison.disputes_with(peer)
            touching = sum(dispute.touching for dispute in disputes)
            counts = [sum(comparison.counts[peer]), touching, len(disputes) - touching]
            counts.append(comparison.difference(peer, COLLIZONE).wrong)
            worst = [
                "" if other == peer else f"{comparison.difference(peer, other).worst:.1e}"
                for other in engines
            ]
            rows.append([f"{each.bodies:,}", peer, *(f"{count:,}" for count in counts), *worst])
    header = ["Bodies", "Peer", "Contacts", "Differ, touching", "Differ, deeper"]
    header += [f"Depths off by over {RIGHT_DEPTH:.0e}", *(f"Worst against {name}" for name in engines)]
    caption = "Agreement with Collizone over all timed ticks, and the worst differences in depth:"
    print_table(caption, header, rows, text_columns=2)
    barely_touching = [
        f"{each.bodies:,} bodies, {dispute}"
        for each in measurements
        for dispute in each.comparison.disputes
        if dispute.touching
    ]
    print_list("Pairs that differ because they barely touch:", barely_touching)


def print_filters(measurements: list[Measurement]) -> None:
    rows = [
        [f"{each.bodies:,}", *(f"{each.filters[test]:,}" for test in ("boxes", "dops", "exact"))]
        for each in measurements
    ]
    header = ["Bodies", "Tight boxes", "18-DOPs", "Exact"]
    print_table("Pairs that each test passes on the last tick:", header, rows)


def print_verdict(largest: Measurement) -> None:
    comparison = largest.comparison
    right = [peer for peer in peers_of(largest) if comparison.difference(peer, COLLIZONE).wrong == 0]
    if right:
        fastest = min(right, key=largest.ratio)
        print(
            f"At {largest.bodies:,} bodies Collizone is {largest.ratio(fastest):.2f} times as fast as "
            f"{fastest}, the fastest peer whose depths are all within {RIGHT_DEPTH:.0e} of its own."
        )
    else:
        wrong, nearest = min((comparison.difference(p, COLLIZONE).wrong, p) for p in peers_of(largest))
        print(
            f"At {largest.bodies:,} bodies no peer has all its depths within {RIGHT_DEPTH:.0e} of "
            f"Collizone's. {nearest} comes nearest, with {wrong:,} off, and Collizone is "
            f"{largest.ratio(nearest):.2f} times as fast. Depths that no peer confirms: "
            f"{comparison.unconfirmed:,}."
        )


def print_report(measurements: list[Measurement]) -> None:
    print_speed(measurements)
    print_filters(measurements)
    if peers_of(measurements[0]):
        print_agreement(measurements)
        print_verdict(max(measurements, key=lambda each: each.bodies))
    failures = [f"{each.bodies:,} bodies, {failure}" for each in measurements for failure in each.failures]
    print_list("\n**FAILED:**", failures)
