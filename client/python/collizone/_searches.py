"""The part of World that asks questions about it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import id_array, numbers
from ._definitions import Column, Definitions, define
from ._enums import ALL_LAYERS
from ._hits import Hits
from ._member import Member
from ._native import CData, lib


@dataclass(frozen=True, eq=False, kw_only=True)
class Filter:
    """A search finds bodies in a layer of `mask`, but not the `excluded` ids, nor sensors unless `sensors`."""

    mask: int = ALL_LAYERS
    excluded: ArrayLike = ()
    sensors: bool = True


def _define_filter(given: Filter | None) -> Definitions | None:
    if given is None:
        return None
    if not isinstance(given, Filter):
        raise TypeError(f"filter must be a Filter, not {type(given).__name__}")
    excluded = id_array(given.excluded, "excluded")
    return define(
        lib.cz_filter_def_init, mask=given.mask, excluded=excluded, excluded_count=len(excluded), sensors=given.sensors)


def _for_all_or_each(name: str, value: ArrayLike, dtype: type) -> tuple[ArrayLike | None, Column | None]:
    """C has a field for either, and sends a value for all only once."""
    array = numbers(name, value, dtype)
    return (None, Column(array)) if array.ndim else (array, None)


class Searches(Member):
    """Each is a batch about the world as it stands before its next tick. `shapes` are ids, where 0 is a point."""

    def _search(self, function: CData, questions: Definitions) -> Hits:
        return Hits(self._fetch(function, questions.pointer, free=lib.cz_hits_free))

    def cast_rays(self, origins: ArrayLike, directions: ArrayLike, *, limits: ArrayLike = math.inf,
                  filter: Filter | None = None) -> Hits:
        """The first body that each ray meets within its limit, in metres."""
        limit, each_limit = _for_all_or_each("limits", limits, np.float64)
        return self._search(lib.cz_search_rays, define(
            lib.cz_ray_def_init, origins=Column(origins, (3,)), directions=Column(directions, (3,)), limit=limit,
            limits=each_limit, filter=_define_filter(filter)))

    def cast_shapes(self, positions: ArrayLike, directions: ArrayLike, *, shapes: ArrayLike,
                    orientations: ArrayLike | None = None, limits: ArrayLike = math.inf,
                    filter: Filter | None = None) -> Hits:
        """The first body that each shape runs into as it slides, without turning, up to its limit."""
        shape, each_shape = _for_all_or_each("shapes", shapes, np.uint64)
        limit, each_limit = _for_all_or_each("limits", limits, np.float64)
        return self._search(lib.cz_search_casts, define(
            lib.cz_cast_def_init, positions=Column(positions, (3,)), orientations=Column(orientations, (4,)),
            directions=Column(directions, (3,)), shape=shape, shapes=each_shape, limit=limit, limits=each_limit,
            filter=_define_filter(filter)))

    def find_overlaps(self, positions: ArrayLike, *, shapes: ArrayLike = 0, orientations: ArrayLike | None = None,
                      margins: ArrayLike = 0.0, filter: Filter | None = None) -> Hits:
        """Every body within the margin of each point or shape, in order of id."""
        shape, each_shape = _for_all_or_each("shapes", shapes, np.uint64)
        margin, each_margin = _for_all_or_each("margins", margins, np.float64)
        return self._search(lib.cz_search_overlaps, define(
            lib.cz_overlap_def_init, positions=Column(positions, (3,)), orientations=Column(orientations, (4,)),
            shape=shape, shapes=each_shape, margin=margin, margins=each_margin, filter=_define_filter(filter)))

    def find_nearest(self, positions: ArrayLike, *, shapes: ArrayLike = 0, orientations: ArrayLike | None = None,
                     limits: ArrayLike = math.inf, filter: Filter | None = None) -> Hits:
        """The body at the least signed distance from each point or shape, up to its limit."""
        shape, each_shape = _for_all_or_each("shapes", shapes, np.uint64)
        limit, each_limit = _for_all_or_each("limits", limits, np.float64)
        return self._search(lib.cz_search_nearest, define(
            lib.cz_nearest_def_init, positions=Column(positions, (3,)), orientations=Column(orientations, (4,)),
            shape=shape, shapes=each_shape, limit=limit, limits=each_limit, filter=_define_filter(filter)))

    def check_placements(self, bodies: ArrayLike, positions: ArrayLike, orientations: ArrayLike | None = None, *,
                         clearance: float = 0.0, measure: bool = False, reach: float = math.inf,
                         filter: Filter | None = None) -> Hits:
        """For each placement of b bodies, at (q, b, 3) positions, a pair that would be closer than `clearance`.

        With `measure` the hit is the closest pair within `reach`, and HitFlag.COLLIDES says whether it is too close."""
        ids = id_array(bodies, "bodies")
        each = (len(ids),) if np.ndim(bodies) else ()
        return self._search(lib.cz_search_placements, define(
            lib.cz_placement_def_init, bodies=ids, body_count=len(ids), positions=Column(positions, (*each, 3)),
            orientations=Column(orientations, (*each, 4)), clearance=clearance, measure=measure, reach=reach,
            filter=_define_filter(filter)))
