"""When moving things first touch, as time goes from 0 to 1."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import pointer, pose_array, real
from ._definitions import Column, define, define_each, pose_fields
from ._errors import call
from ._layout import dtype_of
from ._native import ffi, lib
from ._results import Booleans, Floats, copy_struct, counted, frozen
from ._shapes import Shape, built


class Trajectory:
    """From one pose to another: the pivot goes steadily along a line, while the body turns steadily about it.

    `pivot` is in the body's frame. Of the turns that lead there, the nearest to `turn` is taken, which is an axis
    times an angle in the world frame; by default that is the shortest."""

    def __init__(self, start: ArrayLike, end: ArrayLike, *, pivot: ArrayLike | None = None,
                 turn: ArrayLike | None = None) -> None:
        self._definition = define(
            lib.cz_path_def_init, start=pose_fields(pose_array("start", start)),
            end=pose_fields(pose_array("end", end)), pivot=pivot, turn=turn)

    def pose(self, time: float) -> Floats:
        """The seven numbers of the pose at a time from 0 to 1."""
        pose = np.zeros(7)
        call(lib.cz_path_pose, self._definition.pointer, real("time", time), pointer(pose))
        return pose

    def __repr__(self) -> str:
        [record] = self._definition.records
        return f"<Trajectory from {record['start']['position'].tolist()} to {record['end']['position'].tolist()}>"


@dataclass(frozen=True, eq=False)
class Impact:
    """The first touch of two shapes. A miss is all zero but for `converged`.

    If it did not converge, they are clear before `time`, and may be after it too. `normal` is from a to b, and
    `features` has the triangle or part of each, or NO_FEATURE."""

    hit: bool
    converged: bool
    time: float
    point_a: Floats
    point_b: Floats
    normal: Floats
    features: tuple[int, int]


@dataclass(frozen=True, eq=False)
class Impacts:
    """Columns with a row for each sweep, as in Impact. `weights` has each of its four points' share in the touch."""

    hits: Booleans
    converged: Booleans
    times: Floats
    points_a: Floats
    points_b: Floats
    normals: Floats
    weights: Floats

    def __len__(self) -> int:
        return len(self.hits)

    def __repr__(self) -> str:
        return f"<Impacts: {counted(len(self), 'sweep')}, {counted(int(self.hits.sum()), 'hit')}>"


def impact(a: Shape, trajectory_a: Trajectory, b: Shape, trajectory_b: Trajectory, *, gap: float = 0.0) -> Impact:
    """The first time at which two shapes' signed distance is down to `gap`, which may be negative."""
    if not (isinstance(trajectory_a, Trajectory) and isinstance(trajectory_b, Trajectory)):
        raise TypeError("each shape needs a Trajectory; one that stands still has the same start and end")
    found = ffi.new("cz_impact *")
    call(lib.cz_shape_impact, built(a)[0], trajectory_a._definition.pointer, built(b)[0],
         trajectory_b._definition.pointer, real("gap", gap), found, ffi.sizeof("cz_impact"))
    return copy_struct(Impact, found)


def run_sweeps(run: Callable[..., None], kinds: ArrayLike, starts: ArrayLike, ends: ArrayLike,
               thicknesses: ArrayLike) -> Impacts:
    sweeps = define_each(
        lib.cz_sweep_def_init, kind=Column(kinds, name="kinds"), start=Column(starts, name="starts"),
        end=Column(ends, name="ends"), thickness=Column(thicknesses, name="thicknesses"))
    found = np.zeros(len(sweeps), dtype_of(ffi.typeof("cz_impact")))
    run(*sweeps.batch, pointer(found), found.itemsize)
    frozen(found)
    return Impacts(
        hits=found["hit"], converged=found["converged"], times=found["time"], points_a=found["point_a"],
        points_b=found["point_b"], normals=found["normal"], weights=found["weights"])


def sweep(kinds: ArrayLike, starts: ArrayLike, ends: ArrayLike, *, thicknesses: ArrayLike = 0.0) -> Impacts:
    """The first touch of pairs of primitives, whose (n, 4, 3) points each go straight from `starts` to `ends`.

    With no thickness the verdict is exact, and the time is never late."""
    return run_sweeps(lambda *arguments: call(lib.cz_sweep, *arguments), kinds, starts, ends, thicknesses)
