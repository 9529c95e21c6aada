"""Scene files."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import SupportsIndex

import numpy as np

from ._arguments import FilePath, c_path, c_text, integer
from ._errors import NotFoundError
from ._layout import dtype_of
from ._models import RobotModel, borrow_model
from ._native import ffi, lib, text
from ._results import Attribute, Booleans, Floats, Ids, Indices, Result, copy_struct, counted, fetch, frozen, scalar
from ._settings import WorldSettings
from ._shapes import Shape, read_shape


@dataclass(frozen=True, eq=False)
class SceneBodies:
    """Columns as in Bodies, in the file's order. `shapes` has indices of Scene.shapes, and bit i is Scene.layers[i]."""

    ids: Ids
    names: tuple[str, ...]
    shapes: Ids
    motions: Indices
    positions: Floats
    orientations: Floats
    velocities: Floats
    angular_velocities: Floats
    margins: Floats
    layers: Ids
    masks: Ids
    masses: Floats
    densities: Floats
    stiffnesses: Floats
    frictions: Floats
    restitutions: Floats
    rates: Floats
    sensors: Booleans
    continuous: Booleans

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<SceneBodies: {counted(len(self), 'body', 'bodies')}>"


class Scene(Result):
    """A scene file, checked, with its meshes read. Its length is its number of bodies."""

    steps: Attribute[int] = scalar(lib.cz_scene_steps, "How many ticks the file asks for.")

    def __init__(self, path: FilePath) -> None:
        super().__init__(fetch(lib.cz_scene_load, c_path(path), free=lib.cz_scene_free))

    def __len__(self) -> int:
        return int(lib.cz_scene_body_count(self._pointer))

    @property
    def settings(self) -> WorldSettings:
        """The name is the file's stem, unless the scene gives one."""
        return copy_struct(WorldSettings, lib.cz_scene_world(self._pointer))

    @cached_property
    def shapes(self) -> tuple[Shape, ...]:
        """Equal shapes appear once."""
        count = lib.cz_scene_shape_count(self._pointer)
        return tuple(read_shape(lib.cz_scene_shape(self._pointer, index)) for index in range(count))

    @cached_property
    def bodies(self) -> SceneBodies:
        """With every copy of one that is repeated."""
        each = [lib.cz_scene_body(self._pointer, index) for index in range(len(self))]
        table = np.frombuffer(b"".join(map(ffi.buffer, each)), dtype_of(ffi.typeof("cz_body_def")))
        return SceneBodies(
            ids=table["id"], names=tuple(text(body.name) if body.name else "" for body in each),
            shapes=frozen(table["shape"] - np.uint64(1)), motions=table["motion"], positions=table["pose"]["position"],
            orientations=table["pose"]["orientation"], velocities=table["velocity"],
            angular_velocities=table["angular_velocity"], margins=table["margin"], layers=table["layers"],
            masks=table["mask"], masses=table["mass"], densities=table["density"], stiffnesses=table["stiffness"],
            frictions=table["friction"], restitutions=table["restitution"], rates=table["rate"],
            sensors=table["sensor"], continuous=table["continuous"])

    @cached_property
    def robots(self) -> dict[str, RobotModel]:
        """Each robot's model, by its name. Their links are among the bodies."""
        each = [lib.cz_scene_robot(self._pointer, index) for index in range(lib.cz_scene_robot_count(self._pointer))]
        return {text(robot.name): borrow_model(self._owner, robot.model) for robot in each}

    @property
    def layers(self) -> tuple[str, ...]:
        """Their names, of which the first is "default"."""
        return self._texts(lib.cz_scene_layer, lib.cz_scene_layer_count)

    @property
    def ignored(self) -> Indices:
        """(n, 2): the rows in `bodies` of each pair that is never reported."""
        return self._view(lib.cz_scene_ignored, lib.cz_scene_ignored_count(self._pointer), 2)

    @property
    def files(self) -> tuple[Path, ...]:
        """What was read: the scene's own file, and then its meshes'."""
        return tuple(map(Path, self._texts(lib.cz_scene_file, lib.cz_scene_file_count)))

    @property
    def warnings(self) -> tuple[str, ...]:
        """What is allowed, yet likely a mistake."""
        return self._texts(lib.cz_scene_warning, lib.cz_scene_warning_count)

    def row(self, body: str | SupportsIndex) -> int:
        """The row in `bodies` of the body with this name or id."""
        if isinstance(body, str):
            row = lib.cz_scene_find_name(self._pointer, c_text("body", body))
        else:
            row = lib.cz_scene_find_id(self._pointer, body := integer("body", body))
        if row < 0:
            raise NotFoundError(f"the scene has no body {body!r}")
        return int(row)

    def animates(self, body: str | SupportsIndex) -> bool:
        """Whether the body with this name or id has waves or shutters, which `World.animate` sends."""
        return bool(lib.cz_scene_animates(self._pointer, self.row(body)))

    def __repr__(self) -> str:
        return f"<Scene {self.settings.name!r}: {counted(len(self), 'body', 'bodies')}>"


def checked_scene(scene: object) -> Scene:
    if not isinstance(scene, Scene):
        raise TypeError(f"expected a Scene, as from Scene(path), not {type(scene).__name__}")
    return scene
