"""What a clearance monitor has found."""

import math

import numpy as np
from numpy.typing import NDArray

from ._native import lib, text
from ._results import Attribute, Floats, Ids, Indices, Result, column, counted, scalar


class Gaps(Result):
    """Columns with a row for each place where two bodies are near, shortest first."""

    monitor: Attribute[int] = scalar(lib.cz_gaps_monitor, "Its id.")
    limit: Attribute[float] = scalar(lib.cz_gaps_limit, "The monitor's distance.")
    complete: Attribute[bool] = scalar(lib.cz_gaps_complete, "Whether the list is known to lack no gap.")
    lost_body: Attribute[int] = scalar(lib.cz_gaps_lost_body, "The body whose removal has ended the monitor, or 0.")

    a: Attribute[Ids] = column(lib.cz_gaps_a, "(n,): the lower id of each gap's bodies.")
    b: Attribute[Ids] = column(lib.cz_gaps_b, "(n,): the higher.")
    distances: Attribute[Floats] = column(lib.cz_gaps_distances, "(n,): 0 where the surfaces cross.")
    points: Attribute[Floats] = column(lib.cz_gaps_points, "(n, 2, 3): on a and on b, in the world frame.", 2, 3)
    features: Attribute[Indices] = column(lib.cz_gaps_features, "(n, 2): the triangle, point or patch on each.", 2)
    coordinates: Attribute[Floats] = column(
        lib.cz_gaps_coordinates, "(n, 2, 2): the weights of a triangle's second and third corners, or u and v.", 2, 2)
    ticks: Attribute[Ids] = column(lib.cz_gaps_ticks, "(n,): each gap's own, if it runs free on several workers.")
    population: Attribute[NDArray[np.float32]] = column(
        lib.cz_gaps_population, "(p, 2, 3): some of the search's segments, if the read asked for them.", 2, 3,
        count=lib.cz_gaps_population_count)

    def __len__(self) -> int:
        return int(lib.cz_gaps_count(self._pointer))

    @property
    def name(self) -> str:
        """The monitor's, or "" for none."""
        return text(lib.cz_gaps_name(self._pointer))

    @property
    def tick(self) -> int | None:
        """The tick whose poses it is of, or None if there is no result yet."""
        tick = int(lib.cz_gaps_tick(self._pointer))
        return None if tick == lib.CZ_NEXT_TICK else tick

    @property
    def least(self) -> float:
        """The shortest distance, or infinity if there is no gap."""
        return float(self.distances[0]) if len(self) else math.inf

    def __repr__(self) -> str:
        return f"<Gaps of monitor {self.monitor} at tick {self.tick}: {counted(len(self), 'gap')}>"
