"""The answers about robots' configurations and paths."""

from typing import Any

import numpy as np

from ._native import CData, lib
from ._results import Attribute, Booleans, Floats, Ids, Result, column, scalar


def _detail(function: CData, doc: str, *row: int) -> Attribute[Any]:
    return Attribute(lambda own: own._view(function, len(own), *row) if function(own._pointer) else None, doc)


class Verdicts(Result):
    """Columns with a row for each question. All but `clear` are None for configurations that were not measured.

    A row with no pair has an infinite distance and time, and is otherwise zero."""

    tick: Attribute[int] = scalar(lib.cz_verdicts_tick, "The tick that the world stood before.")
    clear: Attribute[Booleans] = column(lib.cz_verdicts_clear, "(n,): whether no pair is closer than the clearance.")
    pairs: Attribute[Ids | None] = _detail(
        lib.cz_verdicts_pairs, "(n, 2): the closest bodies, or a path's first to touch. Joints carry the first.", 2)
    distances: Attribute[Floats | None] = _detail(lib.cz_verdicts_distances, "(n,): theirs; negative for depth.")
    points: Attribute[Floats | None] = _detail(lib.cz_verdicts_points, "(n, 2, 3): on each of them.", 2, 3)
    normals: Attribute[Floats | None] = _detail(lib.cz_verdicts_normals, "(n, 3): from the first to the second.", 3)
    times: Attribute[Floats | None] = _detail(lib.cz_verdicts_times, "(n,): of a path's first contact, from 0 to 1.")
    converged: Attribute[Booleans | None] = _detail(
        lib.cz_verdicts_converged, "(n,): False where it is only the best answer found, which errs towards contact.")

    def __len__(self) -> int:
        return int(lib.cz_verdicts_count(self._pointer))

    def __repr__(self) -> str:
        return f"<Verdicts at tick {self.tick}: {np.count_nonzero(self.clear):,} of {len(self):,} clear>"
