"""The answers to a search."""

import numpy as np
from numpy.typing import NDArray

from ._native import lib
from ._results import Attribute, Booleans, Floats, Ids, Indices, Result, column, counted, scalar


class Hits(Result):
    """Columns with a row for each hit, in the order of the q questions. Only overlaps have several for one."""

    tick: Attribute[int] = scalar(lib.cz_hits_tick, "The tick that the world stood before.")
    bodies: Attribute[Ids] = column(lib.cz_hits_bodies, "(n,): the body that was found.")
    placed: Attribute[Ids] = column(lib.cz_hits_placed, "(n,): for placements the pair's placed body; otherwise 0.")
    distances: Attribute[Floats] = column(lib.cz_hits_distances, "(n,): travelled by a ray or cast; otherwise signed.")
    points: Attribute[Floats] = column(lib.cz_hits_points, "(n, 3): on the body.", 3)
    normals: Attribute[Floats] = column(lib.cz_hits_normals, "(n, 3): unit, out of the body.", 3)
    flags: Attribute[Indices] = column(lib.cz_hits_flags, "(n,) of HitFlag.")
    features: Attribute[Indices] = column(lib.cz_hits_features, "(n,): the body's triangle or part, or NO_FEATURE.")

    def __len__(self) -> int:
        return int(lib.cz_hits_count(self._pointer))

    @property
    def starts(self) -> Indices:
        """(q + 1,): question i has the rows from starts[i] up to, but not including, starts[i + 1]."""
        return self._view(lib.cz_hits_starts, lib.cz_hits_question_count(self._pointer) + 1)

    @property
    def found(self) -> Booleans:
        """(q,) of bool: whether each question has a hit."""
        return np.diff(self.starts) > 0

    @property
    def questions(self) -> NDArray[np.intp]:
        """(n,): the question that each row answers."""
        counts = np.diff(self.starts)
        return np.arange(len(counts)).repeat(counts)

    def __repr__(self) -> str:
        return f"<Hits at tick {self.tick}: {counted(len(self), 'hit')} for {counted(len(self.found), 'question')}>"
