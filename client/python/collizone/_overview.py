"""A service's workers and worlds."""

from dataclasses import dataclass

from ._arguments import c_text
from ._native import CData, lib, text
from ._results import copy_struct


@dataclass(frozen=True)
class WorkerInfo:
    """A worker: what it holds now, and from `steps` on its totals since it joined, over all worlds."""

    id: int
    address: str
    simd: str
    bodies: int
    zones: int
    pairs: int
    draining: bool
    steps: int
    work: int
    messages: int
    bytes: int
    phase_seconds: dict[str, float]


@dataclass(frozen=True)
class WorldInfo:
    """A world. `failure` says why it has stopped, and `waiting` for what it waits; otherwise they are None."""

    name: str
    tick: int
    bodies: int
    contacts: int
    workers: int
    drivers: int
    zone_size: float
    failure: str | None
    waiting: str | None
    epochs: int
    rebalances: int
    recoveries: int
    replayed_ticks: int
    recovery_seconds: float
    checkpoints: int
    checkpoint_seconds: float
    kept_tick: int
    timed_ticks: int
    tick_seconds: float


@dataclass(frozen=True)
class Overview:
    """A service's workers and worlds at one moment."""

    workers: tuple[WorkerInfo, ...]
    worlds: tuple[WorldInfo, ...]


@dataclass(frozen=True)
class Traffic:
    """The bytes of a client's requests and replies so far."""

    sent: int
    received: int


def read_overview(slot: CData) -> Overview:
    def each(function: CData, count: CData) -> list[CData]:
        return [function(slot[0], index) for index in range(count(slot[0]))]

    phases = [text(name) for name in each(lib.cz_overview_phase_name, lib.cz_overview_phase_count)]
    workers = tuple(
        copy_struct(WorkerInfo, worker, phase_seconds={name: worker.phase_seconds[i] for i, name in enumerate(phases)})
        for worker in each(lib.cz_overview_worker, lib.cz_overview_worker_count))
    worlds = tuple(copy_struct(WorldInfo, world) for world in each(lib.cz_overview_world, lib.cz_overview_world_count))
    return Overview(workers, worlds)


def read_world_info(slot: CData, name: str) -> WorldInfo | None:
    found = lib.cz_overview_find_world(slot[0], c_text("name", name))
    return copy_struct(WorldInfo, found) if found else None
