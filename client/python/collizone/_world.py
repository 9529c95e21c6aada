"""A world: its parts put together, and what it does with files."""

import weakref
from typing import BinaryIO

import numpy as np

from ._arguments import FilePath, integer, pointer
from ._cavities import Cavities
from ._definitions import define
from ._edits import Edits
from ._errors import ConflictError, call
from ._exports import Recording, fetch_bytes
from ._handles import Handle
from ._monitors import Monitors
from ._native import lib
from ._playback import Playback
from ._results import Ids, copy_struct
from ._robots import Robotics
from ._scene import Scene, checked_scene
from ._searches import Searches
from ._settings import WorldSettings
from ._sharing import Sharing
from ._ticks import Ticks


class World(Edits, Ticks, Searches, Monitors, Cavities, Robotics, Sharing):
    """This client's place in a world, from a Service. Threads that share one take turns.

    Closing it leaves the world. Unless `keep` was set, a world that this client created is then deleted, and in one
    that it joined its bodies are removed."""

    def __init__(self, handle: Handle, timeout: float) -> None:
        super().__init__(handle, timeout)
        with handle.held() as world:
            self._settings = copy_struct(WorldSettings, lib.cz_world_settings(world))
        self._scene_ids: weakref.WeakKeyDictionary[Scene, Ids] = weakref.WeakKeyDictionary()
        self._recordings: weakref.WeakSet[Recording] = weakref.WeakSet()

    @property
    def settings(self) -> WorldSettings:
        """Those that the world was created with."""
        return self._settings

    def add_scene(self, scene: Scene, *, leave_ids: bool = False, margin: float = 0.0) -> Ids:
        """Adds a scene's layers, shapes, bodies and ignored pairs, and gives the bodies' ids in the file's order.

        With `leave_ids` the service chooses the ids that the file does not give, or all if one is taken. `margin`
        raises every body's margin."""
        ids = np.zeros(len(checked_scene(scene)), np.uint64)
        definition = define(lib.cz_scene_add_def_init, leave_ids=leave_ids, margin=margin)
        with self._handle.held() as world:
            call(lib.cz_scene_add, scene._pointer, world, definition.pointer, pointer(ids))
        self._scene_ids[scene] = ids.copy()
        return ids

    def _ids_of(self, scene: Scene) -> Ids:
        return self._scene_ids[scene] if checked_scene(scene) in self._scene_ids else scene.bodies.ids.copy()

    def animate(self, scene: Scene, tick: int) -> None:
        """Sends what the waves and shutters of the scene's cavities do on a tick. Call it before each step, from 0."""
        ids = self._ids_of(scene)
        with self._handle.held() as world:
            call(lib.cz_scene_animate, scene._pointer, world, pointer(ids), integer("tick", tick))

    def play(self, scene: Scene, motion: FilePath, *, interpolate: bool = False) -> Playback:
        """Opens a motion file for the bodies that this client last added from the scene, or else for the scene's ids.

        With `interpolate`, between its lines a kinematic body goes straight to its next pose, turning evenly."""
        return Playback(self, scene, motion, self._ids_of(scene), interpolate)

    def export(self) -> bytes:
        """The whole world as it stands before its next tick, with the edits so far, but without its clients."""
        with self._handle.held() as world:
            return fetch_bytes(lib.cz_world_export, world)

    def record(self, file: FilePath | BinaryIO) -> Recording:
        """Starts a recording of every client's edits, in a new file or an open one. Add each report to it."""
        with self._handle.held():
            if not all(recording.closed for recording in self._recordings):
                raise ConflictError("this client is recording the world already")
            self._recordings.add(recording := Recording(self._handle, file))
            return recording

    def _describe(self) -> str:
        return repr(self._settings.name)
