"""Shapes, which never change. Worlds take them, and so do the questions that need no service."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ._arguments import FilePath, c_path, pointer, pose_array, real, shaped
from ._definitions import Definitions, define, joined
from ._enums import Accelerator, Detector, Response
from ._errors import InvalidError, UnsupportedError, call
from ._native import CData, ffi, lib
from ._results import Floats, Indices, copy_struct, fetch, frozen, view


@dataclass(frozen=True, eq=False)
class MassProperties:
    """Of a uniform body in its own frame. The (3, 3) inertia tensor is about the centre, for each kilogram."""

    volume: float
    centre: Floats
    inertia: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Shape:
    """The base of every shape. One that the service would refuse raises InvalidError when it is made."""

    def __post_init__(self) -> None:
        numbers = [field.name for field in fields(self) if field.type is float]
        self._set(**{name: real(name, getattr(self, name)) for name in numbers})
        call(lib.cz_shape_def_check, self._definition.pointer)

    def _define(self) -> Definitions:
        raise TypeError("Shape is only a base class: make a Sphere, a Box or another kind")

    @cached_property
    def _definition(self) -> Definitions:
        return self._define()

    def _set(self, **values: object) -> None:
        vars(self).update(values)

    def _keep(self, name: str, value: ArrayLike, dtype: DTypeLike, *shape: int | None) -> None:
        self._set(**{name: frozen(shaped(name, value, dtype, shape).copy())})

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shape) and type(other) is type(self) and all(
            np.array_equal(value, getattr(other, name)) for name, value in self.__getstate__().items())

    def __hash__(self) -> int:
        values = self.__getstate__().values()
        return hash((type(self), *((each + 0).tobytes() if isinstance(each, np.ndarray) else each for each in values)))

    def __repr__(self) -> str:
        def show(value: object) -> str:
            if isinstance(value, np.ndarray):
                return f"<{' x '.join(map(str, value.shape))}>" if value.ndim > 1 else str(value.tolist())
            return f"Accelerator.{value.name}" if isinstance(value, Accelerator) else repr(value)

        return f"{type(self).__name__}({', '.join(f'{key}={show(each)}' for key, each in self.__getstate__().items())})"

    def mass_properties(self) -> MassProperties:
        """What a dynamic body of this shape gets. A plane, a mesh and a height field are refused."""
        volume, centre, inertia = ffi.new("double *"), np.zeros(3), np.zeros((3, 3))
        call(lib.cz_shape_mass_properties, built(self)[0], volume, pointer(centre), pointer(inertia))
        return MassProperties(volume[0], frozen(centre), frozen(inertia))


@dataclass(frozen=True, eq=False, repr=False)
class Sphere(Shape):
    """About the origin. With no radius it is a point."""

    radius: float

    def _define(self) -> Definitions:
        return define(lib.cz_shape_def_init, type=lib.CZ_SHAPE_SPHERE, radius=self.radius)


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Box(Shape):
    """About the origin. `size` is its three full extents."""

    size: Floats

    def __init__(self, size: ArrayLike) -> None:
        self._keep("size", size, np.float64, 3)
        self.__post_init__()

    def _define(self) -> Definitions:
        return define(lib.cz_shape_def_init, type=lib.CZ_SHAPE_BOX, size=self.size)


@dataclass(frozen=True, eq=False, repr=False)
class Capsule(Shape):
    """Centred along z. `length` is that of its core segment."""

    radius: float
    length: float

    def _define(self) -> Definitions:
        return define(lib.cz_shape_def_init, type=lib.CZ_SHAPE_CAPSULE, radius=self.radius, length=self.length)


@dataclass(frozen=True, eq=False, repr=False)
class Cylinder(Shape):
    """Centred along z."""

    radius: float
    length: float

    def _define(self) -> Definitions:
        return define(lib.cz_shape_def_init, type=lib.CZ_SHAPE_CYLINDER, radius=self.radius, length=self.length)


@dataclass(frozen=True, eq=False, repr=False)
class Cone(Shape):
    """Centred along z, with its apex at z = length / 2."""

    radius: float
    length: float

    def _define(self) -> Definitions:
        return define(lib.cz_shape_def_init, type=lib.CZ_SHAPE_CONE, radius=self.radius, length=self.length)


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Ellipsoid(Shape):
    """About the origin, with a radius along each axis."""

    radii: Floats

    def __init__(self, radii: ArrayLike) -> None:
        self._keep("radii", radii, np.float64, 3)
        self.__post_init__()

    def _define(self) -> Definitions:
        return define(lib.cz_shape_def_init, type=lib.CZ_SHAPE_ELLIPSOID, radii=self.radii)


@dataclass(frozen=True, eq=False, repr=False)
class Plane(Shape):
    """The solid below z = 0."""

    def _define(self) -> Definitions:
        return define(lib.cz_shape_def_init, type=lib.CZ_SHAPE_PLANE)


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Convex(Shape):
    """The hull of (v, 3) vertices, which may span only a plane, a line or a point."""

    vertices: Floats

    def __init__(self, vertices: ArrayLike) -> None:
        self._keep("vertices", vertices, np.float64, None, 3)
        self.__post_init__()

    def _define(self) -> Definitions:
        return define(
            lib.cz_shape_def_init, type=lib.CZ_SHAPE_CONVEX, vertices=self.vertices, vertex_count=len(self.vertices))


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Mesh(Shape):
    """Any soup of (v, 3) vertices and (t, 3) triangles, and a solid where it is closed.

    `thickness` is half on each side. `self_collision` and `accelerator` count once it is deformed."""

    vertices: Floats
    triangles: Indices
    _: KW_ONLY
    thickness: float
    self_collision: bool
    accelerator: Accelerator

    def __init__(self, vertices: ArrayLike, triangles: ArrayLike, *, thickness: float = 0.0,
                 self_collision: bool = False, accelerator: Accelerator = Accelerator.TREE) -> None:
        self._keep("vertices", vertices, np.float64, None, 3)
        self._keep("triangles", triangles, np.uint32, None, 3)
        self._set(thickness=thickness, self_collision=self_collision, accelerator=accelerator)
        self.__post_init__()

    def _define(self) -> Definitions:
        return define(
            lib.cz_shape_def_init, type=lib.CZ_SHAPE_MESH, vertices=self.vertices, vertex_count=len(self.vertices),
            triangles=self.triangles, triangle_count=len(self.triangles), thickness=self.thickness,
            self_collision=self.self_collision, accelerator=self.accelerator)


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Compound(Shape):
    """Convex parts, each at its pose, or else all at the origin."""

    parts: tuple[Shape, ...]
    poses: Floats

    def __init__(self, parts: Iterable[Shape], poses: ArrayLike | None = None) -> None:
        self._set(parts=tuple(parts))
        count = len(self.parts)
        self._set(poses=frozen(pose_array("poses", np.zeros((count, 3)) if poses is None else poses, (count,))))
        self.__post_init__()

    def _define(self) -> Definitions:
        return define(
            lib.cz_shape_def_init, type=lib.CZ_SHAPE_COMPOUND, parts=define_shapes(self.parts), part_poses=self.poses,
            part_count=len(self.parts))


@dataclass(frozen=True, eq=False, repr=False, init=False)
class HeightField(Shape):
    """Heights over size[0] by size[1], centred on the z axis. x rises along a row, and y from one to the next."""

    heights: Floats
    size: Floats

    def __init__(self, heights: ArrayLike, size: ArrayLike) -> None:
        self._keep("heights", heights, np.float64, None, None)
        self._keep("size", size, np.float64, 2)
        self.__post_init__()

    def _define(self) -> Definitions:
        return define(
            lib.cz_shape_def_init, type=lib.CZ_SHAPE_HEIGHTFIELD, heights=self.heights, rows=self.heights.shape[0],
            columns=self.heights.shape[1], size=(*self.size, 0))


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Cloud(Shape):
    """(v, 3) points, with nothing between them. Each is a ball as wide as the thickness."""

    vertices: Floats
    thickness: float

    def __init__(self, vertices: ArrayLike, thickness: float = 0.0) -> None:
        self._keep("vertices", vertices, np.float64, None, 3)
        self._set(thickness=thickness)
        self.__post_init__()

    def _define(self) -> Definitions:
        return define(
            lib.cz_shape_def_init, type=lib.CZ_SHAPE_CLOUD, vertices=self.vertices, vertex_count=len(self.vertices),
            thickness=self.thickness)


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Patches(Shape):
    """Bézier patches, from (p, rows, columns, 3) control points, and (p, rows, columns) weights if they are rational.

    u rises from row to row, and v along a row."""

    points: Floats
    weights: Floats | None
    thickness: float

    def __init__(self, points: ArrayLike, weights: ArrayLike | None = None, thickness: float = 0.0) -> None:
        self._keep("points", points, np.float64, None, None, None, 3)
        self._set(weights=None, thickness=thickness)
        if weights is not None:
            self._keep("weights", weights, np.float64, *self.points.shape[:3])
        if min(self.points.shape[1:3]) < 2:
            raise InvalidError("a patch needs at least 2 rows of at least 2 control points")
        self.__post_init__()

    def _define(self) -> Definitions:
        return define(
            lib.cz_shape_def_init, type=lib.CZ_SHAPE_PATCHES, vertices=self.points, vertex_count=self.points.size // 3,
            degrees=[count - 1 for count in self.points.shape[1:3]], weights=self.weights, thickness=self.thickness)


def _read_patches(given: CData) -> Patches:
    net = [(degree or 3) + 1 for degree in given.degrees]
    count = given.vertex_count // (net[0] * net[1])
    weights = view(None, given.weights, count, *net) if given.weights else None
    return Patches(view(None, given.vertices, count, *net, 3), weights, given.thickness)


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Cavity(Shape):
    """Space cut into convex cells, for mobiles to move in. `obstacles` has the indices of those that are not free.

    `cells` is an array of indices of the (v, 3) vertices with 4, 5, 6 or 8 columns, or a list of rows of those
    lengths. Corners are in Gmsh's order. With `kinds`, which has each one's length, it is flat."""

    vertices: Floats
    cells: Indices
    obstacles: Indices
    _: KW_ONLY
    kinds: Indices

    def __init__(self, vertices: ArrayLike, cells: Any, obstacles: ArrayLike = (), *,
                 kinds: ArrayLike | None = None) -> None:
        if kinds is None and isinstance(cells, np.ndarray):
            cells = shaped("cells", cells, np.uint32, (None, None))
            kinds, cells = np.full(len(cells), cells.shape[1]), cells.ravel()
        elif kinds is None:
            kinds, cells = [len(cell) for cell in cells], [corner for cell in cells for corner in cell]
        self._keep("vertices", vertices, np.float64, None, 3)
        self._keep("cells", cells, np.uint32, None)
        self._keep("obstacles", obstacles, np.uint32, None)
        self._keep("kinds", kinds, np.uint32, None)
        if self.kinds.sum() != len(self.cells):
            raise InvalidError(f"there are {len(self.cells)} corners, and the kinds add up to {self.kinds.sum()}")
        self.__post_init__()

    @staticmethod
    def _of_mesh(make: CData, *arguments: object) -> "Cavity":
        slot = fetch(make, *arguments, free=lib.cz_cavity_mesh_free)
        return _read_cavity(lib.cz_cavity_mesh_shape(slot[0]))

    @classmethod
    def load(cls, path: FilePath) -> "Cavity":
        """From a Gmsh file. The elements of a physical volume whose name begins with "obstacle" are obstacles."""
        return cls._of_mesh(lib.cz_cavity_mesh_load, c_path(path))

    @classmethod
    def grid(cls, size: ArrayLike, counts: ArrayLike, *, tetrahedra: bool = False) -> "Cavity":
        """A box round the origin, with so many hexahedra along x, y and z, or each of those cut into six."""
        lengths, numbers = shaped("size", size, np.float64, (3,)), shaped("counts", counts, np.uint32, (3,))
        return cls._of_mesh(lib.cz_cavity_mesh_grid, pointer(lengths), pointer(numbers), bool(tetrahedra))

    @classmethod
    def tube(cls, path: ArrayLike, radius: float, *, sectors: int = 12, rings: int = 1) -> "Cavity":
        """A tube round (n, 3) points, with a layer of cells between each two."""
        points = shaped("path", path, np.float64, (None, 3))
        counts = shaped("sectors and rings", [sectors, rings], np.uint32, (2,)).tolist()
        return cls._of_mesh(lib.cz_cavity_mesh_tube, pointer(points), len(points), real("radius", radius), *counts)

    def _define(self) -> Definitions:
        cells = define(
            lib.cz_cells_def_init, count=len(self.kinds), kinds=self.kinds, corners=self.cells,
            obstacles=self.obstacles, obstacle_count=len(self.obstacles))
        return define(
            lib.cz_shape_def_init, type=lib.CZ_SHAPE_CAVITY, vertices=self.vertices, vertex_count=len(self.vertices),
            cells=cells)


def _read_cavity(given: CData) -> Cavity:
    cells = given.cells
    kinds = view(None, cells.kinds, cells.count)
    return Cavity(view(None, given.vertices, given.vertex_count, 3), view(None, cells.corners, int(kinds.sum())),
                  view(None, cells.obstacles, cells.obstacle_count), kinds=kinds)


@dataclass(frozen=True, kw_only=True)
class Fabric:
    """What a cable or a cloth is made of. Its mass and friction are its body's.

    `stretching` is a cable's EA in N, or N/m for each edge of a cloth, and 0 takes it from the weight. `bending` is a
    cable's EI in N m^2, or a cloth's in N m. `damping` is in seconds, and `drag` a share of the velocity a second."""

    stretching: float = 0.0
    bending: float = 0.0
    damping: float = 0.002
    drag: float = 0.0
    max_strain: float = 0.0
    self_collision: bool = True
    detector: Detector = Detector.EXACT
    response: Response = Response.SPRINGS
    seed: int = 0


def _define_fabric(fabric: Fabric) -> Definitions:
    if not isinstance(fabric, Fabric):
        raise TypeError(f"fabric must be a Fabric, not {type(fabric).__name__}")
    return define(
        lib.cz_fabric_def_init, stretching=fabric.stretching, bending=fabric.bending, damping=fabric.damping,
        drag=fabric.drag, max_strain=fabric.max_strain, self_collision=fabric.self_collision, detector=fabric.detector,
        response=fabric.response, seed=fabric.seed)


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Cable(Shape):
    """A tube through (v, 3) vertices, which is straight at rest. A dynamic body of this shape bends."""

    vertices: Floats
    radius: float
    fabric: Fabric

    def __init__(self, vertices: ArrayLike, radius: float, fabric: Fabric = Fabric()) -> None:
        self._keep("vertices", vertices, np.float64, None, 3)
        self._set(radius=radius, fabric=fabric)
        self.__post_init__()

    def _define(self) -> Definitions:
        return define(
            lib.cz_shape_def_init, type=lib.CZ_SHAPE_CABLE, vertices=self.vertices, vertex_count=len(self.vertices),
            radius=self.radius, fabric=_define_fabric(self.fabric))


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Cloth(Shape):
    """A sheet of (v, 3) vertices, as at rest, and (t, 3) triangles. A dynamic body of this shape bends."""

    vertices: Floats
    triangles: Indices
    thickness: float
    fabric: Fabric
    _: KW_ONLY
    accelerator: Accelerator

    def __init__(self, vertices: ArrayLike, triangles: ArrayLike, thickness: float, fabric: Fabric = Fabric(), *,
                 accelerator: Accelerator = Accelerator.TREE) -> None:
        self._keep("vertices", vertices, np.float64, None, 3)
        self._keep("triangles", triangles, np.uint32, None, 3)
        self._set(thickness=thickness, fabric=fabric, accelerator=accelerator)
        self.__post_init__()

    @classmethod
    def grid(cls, size: ArrayLike, counts: ArrayLike, thickness: float, fabric: Fabric = Fabric()) -> "Cloth":
        """A rectangle about the origin in the xy plane, with so many vertices along x and along y.

        They are numbered row by row: x rises along a row, and y from one to the next."""
        width, depth = shaped("size", size, np.float64, (2,))
        columns, rows = shaped("counts", counts, np.uint16, (2,)).tolist()
        x, y = np.meshgrid(np.linspace(-width / 2, width / 2, columns), np.linspace(-depth / 2, depth / 2, rows))
        firsts = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
        triangles = (firsts + [0, 1, columns + 1, 0, columns + 1, columns]).reshape(-1, 3)
        return cls(np.column_stack([x.ravel(), y.ravel(), np.zeros(x.size)]), triangles, thickness, fabric)

    def _define(self) -> Definitions:
        return define(
            lib.cz_shape_def_init, type=lib.CZ_SHAPE_CLOTH, vertices=self.vertices, vertex_count=len(self.vertices),
            triangles=self.triangles, triangle_count=len(self.triangles), thickness=self.thickness,
            accelerator=self.accelerator, fabric=_define_fabric(self.fabric))


def _checked(shape: object) -> Shape:
    if not isinstance(shape, Shape):
        raise TypeError(f"expected a Shape, such as Sphere(1), not {type(shape).__name__}")
    return shape


def define_shapes(shapes: Iterable[Shape]) -> Definitions:
    return joined(lib.cz_shape_def_init, [_checked(shape)._definition for shape in shapes])


def built(shape: Shape) -> CData:
    """The slot of its cz_shape. Of two that threads built at once, the first to be stored lasts with the shape."""
    stored = vars(_checked(shape))
    if "_slot" not in stored:
        stored.setdefault("_slot", fetch(lib.cz_shape_create, shape._definition.pointer, free=lib.cz_shape_free))
    return stored["_slot"]


def _read_compound(given: CData) -> Compound:
    poses = view(None, ffi.cast("double *", given.part_poses), given.part_count, 7) if given.part_poses else None
    return Compound([read_shape(given.parts + index) for index in range(given.part_count)], poses)


_READERS: dict[int, Callable[[CData], Shape]] = {
    lib.CZ_SHAPE_SPHERE: lambda given: copy_struct(Sphere, given),
    lib.CZ_SHAPE_BOX: lambda given: copy_struct(Box, given),
    lib.CZ_SHAPE_CAPSULE: lambda given: copy_struct(Capsule, given),
    lib.CZ_SHAPE_CYLINDER: lambda given: copy_struct(Cylinder, given),
    lib.CZ_SHAPE_CONE: lambda given: copy_struct(Cone, given),
    lib.CZ_SHAPE_ELLIPSOID: lambda given: copy_struct(Ellipsoid, given),
    lib.CZ_SHAPE_PLANE: lambda given: Plane(),
    lib.CZ_SHAPE_CONVEX: lambda given: Convex(view(None, given.vertices, given.vertex_count, 3)),
    lib.CZ_SHAPE_MESH: lambda given: copy_struct(
        Mesh, given, vertices=view(None, given.vertices, given.vertex_count, 3),
        triangles=view(None, given.triangles, given.triangle_count, 3)),
    lib.CZ_SHAPE_COMPOUND: _read_compound,
    lib.CZ_SHAPE_HEIGHTFIELD: lambda given: HeightField(
        view(None, given.heights, given.rows, given.columns), list(given.size)[:2]),
    lib.CZ_SHAPE_CLOUD: lambda given: Cloud(view(None, given.vertices, given.vertex_count, 3), given.thickness),
    lib.CZ_SHAPE_PATCHES: _read_patches,
    lib.CZ_SHAPE_CAVITY: _read_cavity,
    lib.CZ_SHAPE_CABLE: lambda given: Cable(
        view(None, given.vertices, given.vertex_count, 3), given.radius, copy_struct(Fabric, given.fabric)),
    lib.CZ_SHAPE_CLOTH: lambda given: copy_struct(
        Cloth, given, vertices=view(None, given.vertices, given.vertex_count, 3),
        triangles=view(None, given.triangles, given.triangle_count, 3), fabric=copy_struct(Fabric, given.fabric)),
}


def read_shape(given: CData) -> Shape:
    """A copy of a cz_shape_def."""
    if given.type not in _READERS:
        raise UnsupportedError(f"this version does not know shapes of type {given.type}")
    return _READERS[given.type](given)
