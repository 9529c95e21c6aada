"""Kinds of robot: their links and joints, from a URDF or written out."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import FilePath, c_text, path_text, pointer, pose_array, real, shaped
from ._definitions import Definitions, define, joined, pose_fields
from ._errors import InvalidError, NotFoundError, call
from ._native import CData, ffi, lib, text
from ._results import Floats, Result, counted, fetch, view
from ._shapes import Shape, define_shapes, read_shape

Joints: TypeAlias = ArrayLike | Mapping[str, float]

_MESHES = {"convex": lib.CZ_SHAPE_CONVEX, "compound": lib.CZ_SHAPE_COMPOUND, "mesh": lib.CZ_SHAPE_MESH}
_MOUNTS = {"fixed": lib.CZ_MOUNT_FIXED, "planar": lib.CZ_MOUNT_PLANAR, "floating": lib.CZ_MOUNT_FLOATING}


class JointType(IntEnum):
    """How a link moves on its parent."""

    FIXED = lib.CZ_JOINT_FIXED
    REVOLUTE = lib.CZ_JOINT_REVOLUTE
    CONTINUOUS = lib.CZ_JOINT_CONTINUOUS
    PRISMATIC = lib.CZ_JOINT_PRISMATIC


@dataclass(frozen=True, eq=False)
class Link:
    """A link, with the joint that carries it. `parent` names an earlier link, and `mimic` any joint."""

    name: str
    shape: Shape | None = None
    _: KW_ONLY
    parent: str | None = None
    joint: str | None = None
    type: JointType = JointType.FIXED
    origin: ArrayLike = (0, 0, 0)
    axis: ArrayLike = (1, 0, 0)
    lower: float = -math.inf
    upper: float = math.inf
    mimic: str | None = None
    multiplier: float = 1.0
    offset: float = 0.0
    extends_parent: bool = False


def text_array(name: str, texts: Iterable[str]) -> Definitions:
    """For a pointer to several texts."""
    kept = [ffi.new("char[]", c_text(name, each)) for each in texts]
    addresses = np.array([int(ffi.cast("uintptr_t", each)) for each in kept], np.uintp)
    return Definitions(ffi.typeof("char *"), addresses.view(f"V{addresses.itemsize}"), kept)


def _choose(name: str, choices: Mapping[str, int], given: str) -> int:
    if given not in choices:
        raise InvalidError(f"{name} is {given!r}; expected one of {', '.join(map(repr, choices))}")
    return choices[given]


def _index(kind: str, names: Sequence[str | None], name: str | None) -> int:
    if name is not None and name not in names:
        raise NotFoundError(f"the model has no {kind} {name!r}")
    return int(lib.CZ_NO_LINK) if name is None else names.index(name)


def _define_link(link: Link, names: Sequence[str], joints: Sequence[str | None]) -> Definitions:
    return define(
        lib.cz_model_link_def_init, name=link.name, shape=None if link.shape is None else define_shapes([link.shape]),
        parent=_index("link", names, link.parent), extends_parent=link.extends_parent, joint=link.joint,
        type=link.type, origin=pose_fields(pose_array("origin", link.origin)), axis=link.axis, lower=link.lower,
        upper=link.upper, mimic=_index("joint", joints, link.mimic), multiplier=link.multiplier, offset=link.offset)


class RobotModel(Result):
    """A kind of robot, which never changes. Adjacent links are ignored, and so are the `ignored` pairs of names."""

    files: tuple[Path, ...] = ()
    warnings: tuple[str, ...] = ()

    def __init__(self, links: Iterable[Link], *, ignored: Iterable[tuple[str, str]] = ()) -> None:
        given = list(links)
        if not all(isinstance(link, Link) for link in given):
            raise TypeError("expected a list of Link; RobotModel.from_urdf reads a file")
        names, joints = [link.name for link in given], [link.joint for link in given]
        table = joined(lib.cz_model_link_def_init, [_define_link(link, names, joints) for link in given])
        pairs = np.array([[_index("link", names, a), _index("link", names, b)] for a, b in ignored], np.uint32)
        definition = define(
            lib.cz_model_def_init, links=table, link_count=len(table), ignored=pairs, ignored_count=len(pairs))
        super().__init__(fetch(lib.cz_model_create, definition.pointer, free=lib.cz_model_free))

    @classmethod
    def from_urdf(cls, path: FilePath, *, srdf: FilePath | None = None, packages: Mapping[str, FilePath] | None = None,
                  meshes: str = "convex", mount: str = "fixed") -> "RobotModel":
        """Reads a URDF and its collision meshes. The keywords are the keys of a scene's robot."""
        folders = packages or {}
        definition = define(
            lib.cz_urdf_def_init, path=path_text(path), srdf=path_text(srdf),
            package_names=text_array("packages", folders), package_count=len(folders),
            package_folders=text_array("packages", [path_text(each) or "" for each in folders.values()]),
            meshes=_choose("meshes", _MESHES, meshes), mount=_choose("mount", _MOUNTS, mount))
        urdf = Result(fetch(lib.cz_urdf_load, definition.pointer, free=lib.cz_urdf_free))
        model = borrow_model(urdf._owner, lib.cz_urdf_model(urdf._pointer))
        model.files = tuple(map(Path, urdf._texts(lib.cz_urdf_file, lib.cz_urdf_file_count)))
        model.warnings = urdf._texts(lib.cz_urdf_warning, lib.cz_urdf_warning_count)
        return model

    @property
    def _address(self) -> NDArray[np.uint8]:
        """An array that starts where it does, as a definition takes a pointer."""
        return view(self._owner, ffi.cast("uint8_t *", self._pointer), 1)

    @cached_property
    def _links(self) -> list[CData]:
        return [lib.cz_model_link(self._pointer, index) for index in range(lib.cz_model_link_count(self._pointer))]

    @cached_property
    def _movers(self) -> list[CData]:
        indices = self._view(lib.cz_model_joint_links, lib.cz_model_joint_count(self._pointer))
        return [self._links[index] for index in indices]

    def _read_link(self, link: CData) -> Link:
        leader = None if link.mimic == lib.CZ_NO_LINK else self._links[link.mimic].joint
        return Link(
            text(link.name), read_shape(link.shape) if link.shape else None,
            parent=None if link.parent == lib.CZ_NO_LINK else text(self._links[link.parent].name),
            joint=text(link.joint) if link.joint else None, type=JointType(link.type),
            origin=(*link.origin.position, *link.origin.orientation), axis=tuple(link.axis), lower=link.lower,
            upper=link.upper, mimic=text(leader) if leader else None, multiplier=link.multiplier, offset=link.offset,
            extends_parent=link.extends_parent)

    @cached_property
    def links(self) -> tuple[Link, ...]:
        """Parents come before their children."""
        return tuple(map(self._read_link, self._links))

    @cached_property
    def joints(self) -> tuple[str, ...]:
        """The names of a configuration's values: the joints that are neither fixed nor mimics."""
        return tuple(text(link.joint) for link in self._movers)

    @property
    def lower(self) -> Floats:
        """(j,): each joint's lower limit, which may be infinite."""
        return np.array([link.lower for link in self._movers], np.float64)

    @property
    def upper(self) -> Floats:
        """(j,): its upper one."""
        return np.array([link.upper for link in self._movers], np.float64)

    @property
    def rest(self) -> Floats:
        """(j,): the configuration with each joint at zero, or at its nearest limit."""
        return self._view(lib.cz_model_rest, len(self.joints))

    @property
    def ignored(self) -> tuple[tuple[str, str], ...]:
        """The pairs of links with shapes that are never reported, adjacent ones too."""
        pairs = self._view(lib.cz_model_ignored, lib.cz_model_ignored_count(self._pointer), 2)
        return tuple((text(self._links[a].name), text(self._links[b].name)) for a, b in pairs)

    def link_index(self, name: str) -> int:
        """A link's place in `links`."""
        index = int(lib.cz_model_find_link(self._pointer, c_text("name", name)))
        if index < 0:
            raise NotFoundError(f"the model has no link {name!r}")
        return index

    def joint_index(self, name: str) -> int:
        """A joint's place in a configuration."""
        index = ffi.new("uint32_t *")
        call(lib.cz_model_find_joint, self._pointer, c_text("name", name), index)
        return int(index[0])

    def moves(self, link: str) -> bool:
        """Whether some joint moves a link. The body of any other is static."""
        return bool(lib.cz_model_link_moves(self._pointer, self.link_index(link)))

    def configuration(self, joints: Joints) -> Floats:
        """(j,): from all the values, or from some by name over `rest`. One outside its limits is refused."""
        values = self.rest.copy()
        indices, given = chosen_joints(self, "joints", joints)
        values[indices] = given
        call(lib.cz_model_check, self._pointer, pointer(values))
        return values

    def place(self, values: ArrayLike, pose: ArrayLike = (0, 0, 0)) -> Floats:
        """Forward kinematics: (links, 7) poses for (j,) values, or (n, links, 7) for (n, j). Limits play no part."""
        given = shaped("values", values, np.float64, (len(self.joints),), (None, len(self.joints)))
        poses = np.zeros((*given.shape[:-1], len(self._links), 7))
        count = len(given) if given.ndim > 1 else 1
        call(lib.cz_model_place, self._pointer, pointer(pose_array("pose", pose)), pointer(given), count,
             pointer(poses))
        return poses

    def __repr__(self) -> str:
        return f"<RobotModel: {counted(len(self._links), 'link')}, {counted(len(self.joints), 'joint')}>"


def chosen_joints(model: RobotModel, name: str, given: Joints) -> tuple[NDArray[np.uint32], Floats]:
    """The indices of those that are given, and their values."""
    if isinstance(given, Mapping):
        indices = np.array([model.joint_index(joint) for joint in given], np.uint32)
        return indices, np.array([real(joint, value) for joint, value in given.items()], np.float64)
    count = len(model.joints)
    return np.arange(count, dtype=np.uint32), shaped(name, given, np.float64, (count,))


def borrow_model(owner: CData, model: CData) -> RobotModel:
    """One that lasts as long as the slot of its owner."""
    made = RobotModel.__new__(RobotModel)
    Result.__init__(made, owner, model)
    return made


def copy_model(model: CData) -> RobotModel:
    """Of one that C may free at any time."""
    count, pairs = lib.cz_model_link_count(model), lib.cz_model_ignored_count(model)
    definition = define(
        lib.cz_model_def_init, links=b"".join(ffi.buffer(lib.cz_model_link(model, index)) for index in range(count)),
        link_count=count, ignored=view(None, lib.cz_model_ignored(model), pairs, 2), ignored_count=pairs)
    slot = fetch(lib.cz_model_create, definition.pointer, free=lib.cz_model_free)
    return borrow_model(slot, slot[0])
