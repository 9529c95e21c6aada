"""The part of World that a driver steps it with."""

from contextlib import suppress

from ._arguments import integer
from ._errors import ConflictError
from ._member import Member
from ._native import ffi, lib
from ._reports import Report


class Ticks(Member):
    """A tick applies the edits, finds the contacts, and then moves the bodies by dt."""

    _only_changes = False
    _catch_up = False

    @property
    def tick(self) -> int:
        """The tick that this client's next step asks for."""
        return int(self._handle.get(lib.cz_world_tick))

    def step(self, *, timeout: float | None = None) -> Report:
        """Asks for the next tick, and waits until the clock has run it.

        After TimedOutError, calling it again waits for the same tick. The timeout is the service's by default."""
        seconds = self._seconds(timeout)
        with self._handle.held():
            with suppress(ConflictError):  # a step is open already
                self.start_step()
            return self._await_report(lib.cz_world_step_finish, seconds)

    def start_step(self) -> None:
        """Asks for the next tick, and does not wait. Edits from now on land on the tick after."""
        self._handle.call(lib.cz_world_step_start)

    def finish_step(self, *, timeout: float | None = None) -> Report:
        """Waits for the step that was started. A timeout of 0 only looks."""
        return self._await_report(lib.cz_world_step_finish, self._seconds(timeout))

    def advance(self, ticks: int = 1) -> None:
        """Runs ticks without their reports, which is quicker. Ctrl-C takes effect between them."""
        for _ in range(integer("ticks", ticks)):
            self._handle.call(lib.cz_world_step, ffi.NULL)

    @property
    def only_changes(self) -> bool:
        """Set it to leave the rows that persist out of steps' reports, but for the first and after a gap."""
        return self._only_changes

    @only_changes.setter
    def only_changes(self, wanted: bool) -> None:
        self._handle.get(lib.cz_world_want_only_changes, bool(wanted))
        self._only_changes = bool(wanted)

    @property
    def catch_up(self) -> bool:
        """Set it to have the motion that a restart lost sent again, in place of RewoundError."""
        return self._catch_up

    @catch_up.setter
    def catch_up(self, wanted: bool) -> None:
        self._handle.get(lib.cz_world_want_catch_up, bool(wanted))
        self._catch_up = bool(wanted)

    @property
    def catch_ups(self) -> int:
        """How often it has begun to catch up."""
        return int(self._handle.get(lib.cz_world_catch_ups))
