"""Compares the contacts that the peers wrote with Collizone's, pair by pair and tick by tick."""

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .programs import COLLIZONE

# A pair that one engine has and another lacks passes only if it is no deeper than this: the loosest accuracy
# that any of them states, which is Collizone's 1e-6 of the largest diameter. Coal's and FCL's GJK stop at
# 1e-6. An engine's worst measured error would excuse nearly anything.
TOUCHING_DEPTH = 1.25e-6

# A depth counts as right if it is this near.
RIGHT_DEPTH = 1e-4

Depths = dict[int, float]  # by pair, with the lower index in the high 32 bits


@dataclass
class Agreement:
    """A peer's with Collizone."""

    touching: int = 0  # pairs that only one of the two has, no deeper than TOUCHING_DEPTH
    deeper: int = 0  # the other such pairs
    wrong: int = 0  # depths farther apart than RIGHT_DEPTH
    worst: float = 0.0


@dataclass
class Comparison:
    counts: dict[str, list[int]]  # of each engine's contacts on each tick
    peers: dict[str, Agreement]
    unconfirmed: int = 0  # Collizone's depths that peers have too, yet none within RIGHT_DEPTH
    alone: list[str] = field(default_factory=list)  # deep pairs on which every peer is against Collizone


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


def compare_pairs(comparison: Comparison, tick: int, ours: Depths, peers: dict[str, Depths]) -> None:
    disputed: dict[int, float] = {}
    for name, theirs in peers.items():
        depths = {pair: abs(ours[pair] if pair in ours else theirs[pair]) for pair in ours.keys() ^ theirs.keys()}
        deep = {pair: depth for pair, depth in depths.items() if depth > TOUCHING_DEPTH}
        comparison.peers[name].touching += len(depths) - len(deep)
        comparison.peers[name].deeper += len(deep)
        disputed |= deep
    for pair, depth in sorted(disputed.items()):
        if all((pair in theirs) != (pair in ours) for theirs in peers.values()):
            who = "only Collizone has" if pair in ours else "only Collizone lacks"
            comparison.alone.append(f"tick {tick}: {who} the pair {divmod(pair, 1 << 32)}, {depth:.1e} deep")


def compare_depths(comparison: Comparison, ours: Depths, peers: dict[str, Depths]) -> None:
    doubted: set[int] = set()
    for name, theirs in peers.items():
        errors = {pair: abs(depth - theirs[pair]) for pair, depth in ours.items() if pair in theirs}
        wrong = [pair for pair, error in errors.items() if error > RIGHT_DEPTH]
        agreement = comparison.peers[name]
        agreement.worst = max(agreement.worst, max(errors.values(), default=0.0))
        agreement.wrong += len(wrong)
        doubted.update(wrong)
    for theirs in peers.values():
        doubted = {pair for pair in doubted if abs(ours[pair] - theirs.get(pair, math.inf)) > RIGHT_DEPTH}
    comparison.unconfirmed += len(doubted)


def compare(files: dict[str, Path]) -> Comparison:
    comparison = Comparison({name: [] for name in files}, {name: Agreement() for name in files if name != COLLIZONE})
    for tick, depths in enumerate(zip(*map(read_ticks, files.values()), strict=True)):
        found = dict(zip(files, depths))
        for name in files:
            comparison.counts[name].append(len(found[name]))
        ours = found.pop(COLLIZONE)
        compare_pairs(comparison, tick, ours, found)
        compare_depths(comparison, ours, found)
    return comparison
