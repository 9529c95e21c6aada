"""Questions about two shapes, which need no service. A pose is x y z, and then perhaps a quaternion x y z w."""

import math
from dataclasses import dataclass

from numpy.typing import ArrayLike

from ._arguments import pointer, pose_array, real
from ._errors import call
from ._native import CData, ffi, lib
from ._reports import Contacts
from ._results import Floats, Records, copy_struct, fetch, view
from ._shapes import Shape, built


@dataclass(frozen=True, eq=False)
class Contact:
    """How two shapes lie to each other. The fields are as a row of Contacts, and the first point is the deepest."""

    distance: float
    normal: Floats
    tolerance: float
    converged: bool
    points: Records


def _placed(a: Shape, pose_a: ArrayLike, b: Shape, pose_b: ArrayLike) -> tuple[CData, ...]:
    return built(a)[0], pointer(pose_array("pose_a", pose_a)), built(b)[0], pointer(pose_array("pose_b", pose_b))


def check_pose(pose: ArrayLike) -> None:
    """Raises InvalidError if the pose would be refused. A quaternion need not be unit."""
    call(lib.cz_pose_check, pointer(pose_array("pose", pose)))


def contact(a: Shape, pose_a: ArrayLike, b: Shape, pose_b: ArrayLike) -> Contact:
    """The signed distance, normal and closest or deepest points, however far apart the shapes are."""
    found = ffi.new("cz_contact *")
    call(lib.cz_shape_contact, *_placed(a, pose_a, b, pose_b), found)
    return copy_struct(Contact, found, points=view(found, found.points, found.point_count))


def contacts(a: Shape, pose_a: ArrayLike, b: Shape, pose_b: ArrayLike, *, margin: float = 0.0) -> Contacts:
    """Every place where the shapes are within the margin, as one row; or no row, if they are farther apart."""
    placed = _placed(a, pose_a, b, pose_b)
    return Contacts(fetch(lib.cz_shape_contacts, *placed, real("margin", margin), free=lib.cz_report_free))


def clearance(a: Shape, pose_a: ArrayLike, b: Shape, pose_b: ArrayLike, *, limit: float = math.inf) -> float:
    """How far apart the shapes are: 0 if they touch or overlap, and infinite beyond the limit.

    It finds no depth, so it is far quicker than `contact` for meshes that overlap."""
    found = ffi.new("double *")
    call(lib.cz_shape_clearance, *_placed(a, pose_a, b, pose_b), real("limit", limit), found)
    return float(found[0])
