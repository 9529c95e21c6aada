"""Mesh files."""

import numpy as np

from ._arguments import FilePath, c_path
from ._native import lib
from ._results import Attribute, Floats, Indices, Result, column, counted, fetch


class MeshFile(Result):
    """The surfaces of an STL, OBJ, PLY, glTF, GLB or DAE file, with its transforms and its unit applied.

    Equal vertices are joined. Without `join` an OBJ or PLY keeps all its own, in the order in which a scene's mesh is
    deformed. An XYZ file has only vertices, and a BPT file has `patches`."""

    vertices: Attribute[Floats] = column(lib.cz_mesh_vertices, "(v, 3).", 3, count=lib.cz_mesh_vertex_count)
    triangles: Attribute[Indices] = column(lib.cz_mesh_triangles, "(t, 3).", 3, count=lib.cz_mesh_triangle_count)

    def __init__(self, path: FilePath, *, join: bool = True) -> None:
        load = lib.cz_mesh_load if join else lib.cz_mesh_load_unjoined
        super().__init__(fetch(load, c_path(path), free=lib.cz_mesh_free))

    @property
    def objects(self) -> tuple[Indices, ...]:
        """For each of the file's objects, solids or nodes, the indices of its vertices."""
        starts = self._view(lib.cz_mesh_object_starts, lib.cz_mesh_object_count(self._pointer) + 1)
        return tuple(np.split(self._view(lib.cz_mesh_object_vertices, int(starts[-1])), starts[1:-1]))

    @property
    def patches(self) -> Floats | None:
        """A BPT file's (p, rows, columns, 3) control points, as Patches takes them. Otherwise None."""
        degrees = lib.cz_mesh_patch_degrees(self._pointer)
        return self.vertices.reshape(-1, degrees[0] + 1, degrees[1] + 1, 3) if degrees else None

    def __repr__(self) -> str:
        vertices = counted(len(self.vertices), "vertex", "vertices")
        return f"<MeshFile: {vertices}, {counted(len(self.triangles), 'triangle')}>"
