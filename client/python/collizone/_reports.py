"""Contacts, and the report of a tick."""

from dataclasses import dataclass

import numpy as np

from ._bodies import Bodies
from ._enums import NO_FEATURE, Event
from ._errors import Error, exception
from ._gaps import Gaps
from ._native import ffi, lib
from ._results import Attribute, Booleans, Floats, Ids, Indices, Records, Result, column, counted, frozen, scalar


class Contacts(Result):
    """Columns with a row for each pair. Their points are in columns of their own, with p rows."""

    distances: Attribute[Floats] = column(lib.cz_report_distances, "(n,): negative for depth; infinite for an END.")
    normals: Attribute[Floats] = column(lib.cz_report_normals, "(n, 3): unit, from a to b.", 3)
    tolerances: Attribute[Floats] = column(lib.cz_report_tolerances, "(n,): the accuracy of each distance.")
    flags: Attribute[Indices] = column(lib.cz_report_flags, "(n,) of ContactFlag.")

    def __len__(self) -> int:
        return int(lib.cz_report_count(self._pointer))

    @property
    def overlapping(self) -> Booleans:
        """(n,) of bool: whether each pair is deeper than its tolerance, and so more than touches."""
        return self.distances < -self.tolerances

    @property
    def point_starts(self) -> Indices:
        """(n + 1,): row i has the points from point_starts[i] up to, but not including, point_starts[i + 1]."""
        return self._view(lib.cz_report_point_starts, len(self) + 1)

    @property
    def points(self) -> Records:
        """(p,) records: "a" and "b" are where a point is on each body, in the world frame; and "distance"."""
        return self._view(lib.cz_report_points, int(self.point_starts[-1]))

    @property
    def point_normals(self) -> Floats:
        """(p, 3): each point's own normal, which between convex shapes is its row's."""
        if lib.cz_report_point_normals(self._pointer):
            return self._view(lib.cz_report_point_normals, len(self.points), 3)
        return frozen(self.normals.repeat(np.diff(self.point_starts), axis=0))

    @property
    def features(self) -> Indices:
        """(p, 2): each point's triangle or part on a and on b, or NO_FEATURE."""
        if lib.cz_report_features(self._pointer):
            return self._view(lib.cz_report_features, len(self.points), 2)
        return np.broadcast_to(np.uint32(NO_FEATURE), (len(self.points), 2))

    def __repr__(self) -> str:
        return f"<Contacts: {counted(len(self), 'pair')}, {self.overlapping.sum():,} overlapping>"


@dataclass(frozen=True)
class Refusal:
    """An edit that was scheduled ahead, and made no sense when its tick came."""

    client: int
    error: Error


class Report(Contacts):
    """The contacts of one tick, in order of (a, b), and what else happened on it."""

    tick: Attribute[int] = scalar(lib.cz_report_tick, "From 0.")
    time: Attribute[float] = scalar(lib.cz_report_time, "Seconds since tick 0, in the world's own time.")
    a: Attribute[Ids] = column(lib.cz_report_a, "(n,): the lower id of each pair.")
    b: Attribute[Ids] = column(lib.cz_report_b, "(n,): the higher id, or the same for a mesh against itself.")
    events: Attribute[Indices] = column(lib.cz_report_events, "(n,) of Event. An END row has no geometry.")
    forces: Attribute[Floats] = column(lib.cz_report_forces, "(n, 3): the mean force on b; a gets the opposite.", 3)
    ages: Attribute[Floats] = column(lib.cz_report_ages, "(n,): seconds since a continuous pair first touched, or 0.")

    load_ids: Attribute[Ids] = column(
        lib.cz_report_load_ids, "The kinematic bodies with a mass or a stiffness.", count=lib.cz_report_load_count)
    load_forces: Attribute[Floats] = column(
        lib.cz_report_load_forces, "The mean force of contacts on each of load_ids.", 3, count=lib.cz_report_load_count)
    load_torques: Attribute[Floats] = column(
        lib.cz_report_load_torques, "Their torque about the body's origin.", 3, count=lib.cz_report_load_count)

    notice_ids: Attribute[Ids] = column(
        lib.cz_report_notice_ids, "The thin bodies whose step has a notice.", count=lib.cz_report_notice_count)
    notice_flags: Attribute[Indices] = column(
        lib.cz_report_notice_flags, "The Notice of each of notice_ids.", count=lib.cz_report_notice_count)
    notice_vertices: Attribute[Indices] = column(
        lib.cz_report_notice_vertices, "Where it is crossed or stuck, or NO_FEATURE.", count=lib.cz_report_notice_count)
    notice_others: Attribute[Ids] = column(
        lib.cz_report_notice_others, "The body that it meets there, or 0.", count=lib.cz_report_notice_count)

    bump_ids: Attribute[Ids] = column(
        lib.cz_report_bump_ids, "The mobile of each touch of a wall.", count=lib.cz_report_bump_count)
    bump_kinds: Attribute[Indices] = column(
        lib.cz_report_bump_kinds, "The BumpKind of each.", count=lib.cz_report_bump_count)
    bump_features: Attribute[Indices] = column(
        lib.cz_report_bump_features, "Its vertex, and an other end or a triangle.", 2, count=lib.cz_report_bump_count)
    bump_walls: Attribute[Indices] = column(
        lib.cz_report_bump_walls, "The free cell, and its face.", 2, count=lib.cz_report_bump_count)
    bump_times: Attribute[Floats] = column(
        lib.cz_report_bump_times, "As a share of the tick.", count=lib.cz_report_bump_count)
    bump_points: Attribute[Floats] = column(
        lib.cz_report_bump_points, "In the world frame.", 3, count=lib.cz_report_bump_count)
    bump_normals: Attribute[Floats] = column(
        lib.cz_report_bump_normals, "Unit, out of the wall.", 3, count=lib.cz_report_bump_count)
    toggled_ids: Attribute[Ids] = column(
        lib.cz_report_toggled_ids, "The cavity of each of toggled_cells.", count=lib.cz_report_toggled_count)
    toggled_cells: Attribute[Indices] = column(
        lib.cz_report_toggled_cells, "Unlike in the shape, as obstacles or free.", count=lib.cz_report_toggled_count)

    late: Attribute[Ids] = column(
        lib.cz_report_late, "The drivers that missed this tick's deadline.", count=lib.cz_report_late_count)
    wish_bodies: Attribute[Ids] = column(
        lib.cz_report_wish_bodies, "This client's bodies that others have asked for.", count=lib.cz_report_wish_count)
    wish_clients: Attribute[Ids] = column(
        lib.cz_report_wish_clients, "Who asked for each of wish_bodies.", count=lib.cz_report_wish_count)
    gone: Attribute[Ids] = column(
        lib.cz_report_gone, "The bodies that were removed, or left the subscription.", count=lib.cz_report_gone_count)

    missed: Attribute[int] = scalar(lib.cz_report_missed, "How many ticks just before this the reader did not get.")
    rewound: Attribute[bool] = scalar(lib.cz_report_is_rewound, "Whether the world went back to a checkpoint.")
    kept_tick: Attribute[int] = scalar(lib.cz_report_kept_tick, "No restart takes the world back to before this tick.")
    only_changes: Attribute[bool] = scalar(lib.cz_report_has_only_changes, "Whether rows that persist are left out.")
    has_all_bodies: Attribute[bool] = scalar(lib.cz_report_has_all_bodies, "Whether `bodies` has all the selected.")

    @property
    def bodies(self) -> Bodies | None:
        """For a subscription with poses: the selected bodies that are new to the reader or have changed."""
        bodies = lib.cz_report_bodies(self._pointer)
        return Bodies(self._owner, bodies) if bodies else None

    @property
    def gaps(self) -> dict[int, Gaps]:
        """Each clearance monitor's list, by its id."""
        count = lib.cz_report_monitor_count(self._pointer)
        lists = (Gaps(self._owner, lib.cz_report_gaps(self._pointer, index)) for index in range(count))
        return {each.monitor: each for each in lists}

    @property
    def refusals(self) -> tuple[Refusal, ...]:
        """The edits that were scheduled for this tick, or left to the workers to judge, and could not be applied."""
        return tuple(map(self._refusal, range(lib.cz_report_refusal_count(self._pointer))))

    def _refusal(self, index: int) -> Refusal:
        error = ffi.new("cz_error *")
        lib.cz_report_refusal(self._pointer, index, error)
        return Refusal(lib.cz_report_refused_client(self._pointer, index), exception(error))

    def __repr__(self) -> str:
        counts = ", ".join(f"{np.sum(self.events == event):,} {event.name.lower()}" for event in Event)
        return f"<Report of tick {self.tick}: {counts}>"
