"""Compares the contacts that the engines wrote, pair by pair and tick by tick."""

import itertools
import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

COLLIZONE = "Collizone"

# A pair that one engine has and another lacks passes only if it is no deeper than this: the loosest accuracy
# that any of them states, which is Collizone's 1e-6 of the largest diameter. Coal's and FCL's GJK stop at
# 1e-6. An engine's worst measured error would excuse nearly anything.
TOUCHING_DEPTH = 1.25e-6

# A depth counts as right if it is this near.
RIGHT_DEPTH = 1e-4

Depths = dict[int, float]  # by pair, with the lower index in the high 32 bits


@dataclass
class Dispute:
    """A pair that only one of Collizone and a peer found."""

    tick: int
    pair: int
    finder: str
    other: str
    depth: float

    @property
    def touching(self) -> bool:
        return abs(self.depth) <= TOUCHING_DEPTH

    def __str__(self) -> str:
        a, b = divmod(self.pair, 1 << 32)
        finding = f"{self.finder} has depth {abs(self.depth):.1e}, {self.other} no contact"
        return f"tick {self.tick}, bodies {a} and {b}: {finding}"


@dataclass
class Difference:
    """Between two engines' depths, over the pairs that both found."""

    worst: float = 0.0
    wrong: int = 0  # farther apart than RIGHT_DEPTH


@dataclass
class Comparison:
    counts: dict[str, list[int]] = field(default_factory=dict)  # of each engine's contacts on each tick
    disputes: list[Dispute] = field(default_factory=list)
    differences: dict[frozenset[str], Difference] = field(default_factory=dict)
    unconfirmed: int = 0  # Collizone's depths that peers have too, yet none within RIGHT_DEPTH

    def difference(self, a: str, b: str) -> Difference:
        return self.differences.setdefault(frozenset((a, b)), Difference())

    def disputes_with(self, peer: str) -> list[Dispute]:
        return [dispute for dispute in self.disputes if peer in (dispute.finder, dispute.other)]


def read_ticks(path: Path) -> Iterator[Depths]:
    depths: Depths = {}
    for pair, depth in struct.iter_unpack("=Qd", path.read_bytes()):
        if pair == 0:
            yield depths
            depths = {}
        elif pair in depths or not math.isfinite(depth):
            raise ValueError(f"{path.name}: {divmod(pair, 1 << 32)} is repeated or has no finite depth")
        else:
            depths[pair] = depth


def compare_tick(comparison: Comparison, tick: int, found: dict[str, Depths]) -> None:
    ours = found[COLLIZONE]
    peers = {name: depths for name, depths in found.items() if name != COLLIZONE}
    for peer in peers:
        for finder, other in itertools.permutations((COLLIZONE, peer)):
            for pair in sorted(found[finder].keys() - found[other].keys()):
                comparison.disputes.append(Dispute(tick, pair, finder, other, found[finder][pair]))

    doubted: set[int] = set()
    for (name_a, a), (name_b, b) in itertools.combinations(found.items(), 2):
        errors = {pair: abs(depth - b[pair]) for pair, depth in a.items() if pair in b}
        wrong = [pair for pair, error in errors.items() if error > RIGHT_DEPTH]
        difference = comparison.difference(name_a, name_b)
        difference.worst = max(difference.worst, max(errors.values(), default=0.0))
        difference.wrong += len(wrong)
        if COLLIZONE in (name_a, name_b):
            doubted.update(wrong)
    comparison.unconfirmed += sum(
        all(abs(ours[pair] - depths.get(pair, math.inf)) > RIGHT_DEPTH for depths in peers.values())
        for pair in doubted
    )


def compare(files: dict[str, Path]) -> Comparison:
    comparison = Comparison(counts={name: [] for name in files})
    for tick, depths in enumerate(zip(*map(read_ticks, files.values()), strict=True)):
        found = dict(zip(files, depths))
        for name in files:
            comparison.counts[name].append(len(found[name]))
        compare_tick(comparison, tick, found)
    return comparison
