"""A world's settings."""

from dataclasses import dataclass

from ._enums import Clock


@dataclass(frozen=True)
class WorldSettings:
    """As `Service.create_world` takes them. `driver` and `keep` are this client's own."""

    name: str
    dt: float
    margin: float
    gravity: tuple[float, float, float]
    clock: Clock
    drivers: int
    deadline: float
    substeps: int
    sleep: bool
    continuous: bool
    zone_size: float
    spread: bool
    driver: bool
    keep: bool
