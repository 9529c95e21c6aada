"""Replaying a recording."""

from collections.abc import Iterator

from ._errors import FailedError, call
from ._handles import Closable, Handle
from ._native import lib
from ._reports import Report
from ._results import counted, slot_for
from ._world import World


class MismatchError(FailedError):
    """A replayed tick, the one in `index`, came out differently. The replay can go on."""

    report: Report


class Replay(Closable):
    """A recording being run again, from `Service.replay`. It is an iterator of the reports."""

    def __init__(self, handle: Handle, ticks: int, timeout: float) -> None:
        super().__init__(handle)
        self._ticks, self._played = ticks, 0
        with handle.held() as replay:
            self._world = World(Handle("world", lib.cz_replay_world(replay), lambda _: None, handle), timeout)
        self._world._catch_up = True

    @property
    def world(self) -> World:
        """For reading and searching."""
        return self._world

    @property
    def ticks(self) -> int:
        """How many the recording has."""
        return self._ticks

    @property
    def unchecked(self) -> int:
        """How many of the ticks so far had no digest, because the recorder had missed their reports."""
        return int(self._handle.get(lib.cz_replay_unchecked))

    def __iter__(self) -> Iterator[Report]:
        return self

    def __next__(self) -> Report:
        slot = slot_for(lib.cz_replay_step, lib.cz_report_free)
        with self._handle.held() as replay:
            if self._played == self._ticks:
                raise StopIteration
            self._played += 1
            try:
                call(lib.cz_replay_step, replay, slot)
            except FailedError as error:
                if slot[0]:
                    mismatch = MismatchError(error.message, error.index)
                    mismatch.report = Report(slot)
                    raise mismatch from None
                raise
            finally:
                if not slot[0]:
                    self.close()  # part of the tick may have been sent
        return Report(slot)

    def _describe(self) -> str:
        return f"at {self._played:,} of {counted(self._ticks, 'tick')}"
