"""What every part of World builds on."""

import re
import time

from ._arguments import real
from ._errors import InvalidError, TimedOutError, call
from ._handles import Closable, Handle
from ._native import CData, lib
from ._reports import Report
from ._results import slot_for

# Python handles signals only between calls of C, so a long wait is made of short ones.
_SLICE_SECONDS = 0.05


class Member(Closable):
    """A client's place in a world."""

    def __init__(self, handle: Handle, timeout: float) -> None:
        super().__init__(handle)
        self._timeout = timeout

    def _seconds(self, timeout: float | None) -> float:
        seconds = self._timeout if timeout is None else real("timeout", timeout)
        if not seconds >= 0:
            raise InvalidError(f"the timeout is {seconds:g}; expected 0 or more")
        return seconds

    def _await_report(self, function: CData, seconds: float) -> Report:
        """From a function that loses nothing by timing out."""
        deadline = time.monotonic() + seconds
        slot = slot_for(function, lib.cz_report_free)
        with self._handle.held() as world:
            while True:
                left = max(deadline - time.monotonic(), 0)
                try:
                    call(function, world, min(left, _SLICE_SECONDS), slot)
                    return Report(slot)
                except TimedOutError as error:
                    if left <= _SLICE_SECONDS:
                        raise TimedOutError(re.sub(r"within \S+ s", f"within {seconds:g} s", error.message)) from None
                self._handle.check_open()
