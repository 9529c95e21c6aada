"""A world's bodies, as they are read back."""

from typing import SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import integer, numbers
from ._errors import NotFoundError
from ._native import ffi, lib, text
from ._results import Attribute, Floats, Ids, Indices, Result, booleans, column, counted, scalar, view


def _names(bodies: "Bodies") -> tuple[str, ...]:
    names = lib.cz_bodies_names(bodies._pointer)
    return tuple(text(names[row]) for row in range(len(bodies)))


class Bodies(Result):
    """Columns with a row for each body, in order of id."""

    tick: Attribute[int] = scalar(lib.cz_bodies_tick, "The tick before which they stand so.")
    ids: Attribute[Ids] = column(lib.cz_bodies_ids, "(n,), rising.")
    names = Attribute(_names, 'A tuple, with "" for a body that has none.')
    shapes: Attribute[Ids] = column(lib.cz_bodies_shapes, "(n,): the ids of their shapes.")
    motions: Attribute[Indices] = column(lib.cz_bodies_motions, "(n,) of Motion.")
    positions: Attribute[Floats] = column(lib.cz_bodies_positions, "(n, 3).", 3)
    orientations: Attribute[Floats] = column(lib.cz_bodies_orientations, "(n, 4): quaternions, x y z w.", 4)
    velocities: Attribute[Floats] = column(lib.cz_bodies_velocities, "(n, 3).", 3)
    angular_velocities: Attribute[Floats] = column(lib.cz_bodies_angular_velocities, "(n, 3), in the world frame.", 3)
    margins: Attribute[Floats] = column(lib.cz_bodies_margins, "(n,).")
    layers: Attribute[Ids] = column(lib.cz_bodies_layers, "(n,): the bits of the layers that each is in.")
    masks: Attribute[Ids] = column(lib.cz_bodies_masks, "(n,): the bits of the layers that each meets.")
    masses: Attribute[Floats] = column(lib.cz_bodies_masses, "(n,): a dynamic body has one even if it gave none.")
    densities: Attribute[Floats] = column(lib.cz_bodies_densities, "(n,).")
    stiffnesses: Attribute[Floats] = column(lib.cz_bodies_stiffnesses, "(n,), in N/m.")
    frictions: Attribute[Floats] = column(lib.cz_bodies_frictions, "(n,).")
    restitutions: Attribute[Floats] = column(lib.cz_bodies_restitutions, "(n,).")
    rates: Attribute[Floats] = column(lib.cz_bodies_rates, "(n,): steps a second on the autonomous clock.")
    sensors = booleans(lib.cz_bodies_sensors, "(n,) of bool.")
    continuous = booleans(lib.cz_bodies_continuous, "(n,) of bool: each body's own setting.")
    asleep = booleans(lib.cz_bodies_asleep, "(n,) of bool.")
    owners: Attribute[Ids] = column(lib.cz_bodies_owners, "(n,): a client's number, or 0.")

    def __len__(self) -> int:
        return int(lib.cz_bodies_count(self._pointer))

    def rows(self, ids: ArrayLike) -> NDArray[np.intp]:
        """The row of each id, in the shape given, as in `bodies.positions[bodies.rows(report.a)]`."""
        wanted = numbers("ids", ids, np.uint64)
        rows = np.searchsorted(self.ids, wanted)
        missing = np.flatnonzero(rows == np.searchsorted(self.ids, wanted, side="right"))
        if missing.size:
            raise NotFoundError(f"there is no body {wanted.flat[missing[0]]} among these", int(missing[0]))
        return rows

    def vertices(self, id: SupportsIndex) -> Floats | None:
        """(v, 3): the vertices that a body has been given, or None. A subscription's bodies have none."""
        count = ffi.new("size_t *")
        start = lib.cz_bodies_vertices(self._pointer, int(self.rows(integer("id", id))), count)
        return view(self._owner, start, count[0], 3) if start else None

    def __repr__(self) -> str:
        return f"<Bodies at tick {self.tick}: {counted(len(self), 'body', 'bodies')}>"
