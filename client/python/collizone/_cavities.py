"""The part of World that has its cavities and mobiles."""

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import id_array, pointer, rows
from ._definitions import define
from ._enums import Culling, MobileModel, Reaction, Tracking
from ._member import Member
from ._native import lib


class Cavities(Member):
    """Only the workers have the cells, so what an edit would do wrong to them comes in the next `Report.refusals`.

    With `driven` an edit is motion, like a move: it does not wait for a service's disk."""

    def enclose(self, ids: ArrayLike, cavity: int, *, model: MobileModel = MobileModel.DRIVEN,
                tracking: Tracking = Tracking.SWEEPS, culling: Culling = Culling.SAME_CELL,
                reaction: Reaction = Reaction.SLIDE, bisections: int = 0, substeps: int = 0, stiffness: float = 0.5,
                bending: float = 1.0, damping: float = 0.1, drag: float = 0.0, velocity: ArrayLike = (0, 0, 0),
                feed: float = 0.0, feed_speed: float = 0.0, steering: ArrayLike = (0, 0, 0),
                driven: bool = False) -> None:
        """Makes mobiles of kinematic clouds, cables or meshes, or changes their settings. Cavity 0 lets them out.

        A mobile's pose and the vertices that it is given are its targets."""
        bodies = id_array(ids, "ids")
        definition = define(
            lib.cz_mobile_def_init, cavity=cavity, model=model, tracking=tracking, culling=culling, reaction=reaction,
            bisections=bisections, substeps=substeps, stiffness=stiffness, bending=bending, damping=damping, drag=drag,
            velocity=velocity, feed=feed, feed_speed=feed_speed, steering=steering, driven=driven)
        self._handle.call(lib.cz_bodies_enclose, pointer(bodies), len(bodies), definition.pointer)

    def _carve(self, cavity: int, kind: int, cells: ArrayLike, *row: int, driven: bool, loop: ArrayLike = ()) -> None:
        listed, vertices = rows("cells", cells, np.uint32, *row), rows("loop", loop, np.uint32)
        definition = define(
            lib.cz_carving_def_init, cavity=cavity, kind=kind, cells=listed, cell_count=listed.size, vertices=vertices,
            vertex_count=len(vertices), driven=driven)
        self._handle.call(lib.cz_cavity_carve, definition.pointer)

    def fill_cells(self, cavity: int, cells: ArrayLike, *, driven: bool = False) -> None:
        """Makes them obstacles. Mobiles in them are pushed out."""
        self._carve(cavity, lib.CZ_CARVE_FILL, cells, driven=driven)

    def clear_cells(self, cavity: int, cells: ArrayLike, *, driven: bool = False) -> None:
        """Makes them free."""
        self._carve(cavity, lib.CZ_CARVE_CLEAR, cells, driven=driven)

    def cut_cells(self, cavity: int, pairs: ArrayLike, *, driven: bool = False) -> None:
        """The faces between each two become walls with no thickness."""
        self._carve(cavity, lib.CZ_CARVE_CUT, pairs, 2, driven=driven)

    def sew_cells(self, cavity: int, pairs: ArrayLike, *, driven: bool = False) -> None:
        """Undoes `cut_cells`."""
        self._carve(cavity, lib.CZ_CARVE_SEW, pairs, 2, driven=driven)

    def merge_cells(self, cavity: int, kept: int, lost: int, *, driven: bool = False) -> None:
        """The first takes in the second."""
        self._carve(cavity, lib.CZ_CARVE_MERGE, [kept, lost], driven=driven)

    def split_cell(self, cavity: int, cell: int, loop: ArrayLike, *, driven: bool = False) -> None:
        """Puts a face through a loop of its vertices, which goes along its edges or across its faces.

        The new cell takes the next number, and is on the side from which the loop turns anticlockwise."""
        self._carve(cavity, lib.CZ_CARVE_SPLIT, cell, loop=loop, driven=driven)
