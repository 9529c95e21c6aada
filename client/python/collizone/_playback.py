"""Motion files."""

from collections.abc import Iterator
from typing import SupportsIndex

from ._arguments import FilePath, path_text, pointer, real
from ._definitions import define
from ._errors import call
from ._handles import Closable, Handle
from ._native import CData, lib
from ._reports import Report
from ._results import Ids, counted, fetch
from ._scene import Scene
from ._ticks import Ticks
from ._verdicts import Verdicts


class Playback(Closable):
    """A motion file being played into a world, from `World.play`.

    Iterating over it applies and steps each tick that is left, gives the reports, and then finishes."""

    def __init__(self, world: Ticks, scene: Scene, motion: FilePath, ids: Ids, interpolate: bool) -> None:
        def close(playback: CData, scene: Scene = scene) -> None:  # the scene must outlive it
            lib.cz_playback_close(playback)

        definition = define(lib.cz_playback_def_init, path=path_text(motion), interpolate=interpolate)
        with world._handle.held():
            super().__init__(Handle.make(
                "playback", lib.cz_playback_open, scene._pointer, definition.pointer, free=close, parent=world._handle))
        self._world, self._scene, self._ids = world, scene, ids
        self._ticks: int = self._handle.get(lib.cz_playback_ticks)
        self._applied = 0
        self._applied_for: int | None = None  # the world's tick

    @property
    def ticks(self) -> int:
        """The file's last tick plus one."""
        return self._ticks

    def has_body(self, body: str | SupportsIndex) -> bool:
        """Whether any line is for the scene's body with this name or id."""
        return bool(self._handle.get(lib.cz_playback_has_body, self._scene.row(body)))

    def _send(self, function: CData) -> None:
        with self._handle.held() as playback, self._world._handle.held() as world:
            try:
                call(function, playback, world, pointer(self._ids))
            except BaseException:
                self.close()  # part of the tick may have been sent
                raise

    def check(self, *, clearance: float = 0.0) -> Verdicts | None:
        """Before `apply`: the verdict on the robots' path from the last tick to the next, or None if none moves."""
        with self._handle.held() as playback, self._world._handle.held() as world:
            slot = fetch(
                lib.cz_playback_check, playback, world, real("clearance", clearance), free=lib.cz_verdicts_free)
        return Verdicts(slot) if slot[0] else None

    def apply(self) -> None:
        """Sends one tick's moves and pushes, tick 0's first: call it before each step. A failure closes it."""
        self._send(lib.cz_playback_apply)
        self._applied += 1
        self._applied_for = self._world.tick

    def finish(self) -> None:
        """After the last step: puts interpolated bodies where they would be, with their own velocities."""
        self._send(lib.cz_playback_finish)

    def __iter__(self) -> Iterator[Report]:
        # A step that timed out or was interrupted already has its moves.
        while (sent := self._applied_for == self._world.tick) or self._applied < self._ticks:
            if not sent:
                self.apply()
            yield self._world.step()
        self.finish()

    def _describe(self) -> str:
        return f"at {self._applied:,} of {counted(self._ticks, 'tick')}"
