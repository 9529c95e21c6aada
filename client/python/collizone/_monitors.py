"""The part of World that has its clearance monitors."""

from numpy.typing import ArrayLike

from ._arguments import id_array
from ._definitions import define
from ._enums import MonitorMode
from ._errors import InvalidError
from ._gaps import Gaps
from ._member import Member
from ._native import ffi, lib
from ._reports import Report


class Monitors(Member):
    """Each lists the places where some meshes, cloths, clouds or patches are near each other, in `Report.gaps`."""

    def add_monitor(self, bodies: ArrayLike, distance: float, *, against: ArrayLike = (), name: str | None = None,
                    mode: MonitorMode = MonitorMode.HYBRID, free_running: bool = False, max_gaps: int = 256,
                    seed: int = 0, population: int = 0, generations: int = 0, region_size: float = 0.0) -> int:
        """Watches each of the bodies against every other, or against only those of `against`. Gives the monitor's id.

        One that is `free_running` holds up no tick. Where the last three are 0, they are chosen from the bodies."""
        watched, others = id_array(bodies, "bodies"), id_array(against, "against")
        definition = define(
            lib.cz_monitor_def_init, name=name, bodies=watched, body_count=len(watched), against=others,
            against_count=len(others), distance=distance, mode=mode, free_running=free_running, max_gaps=max_gaps,
            seed=seed, population=population, generations=generations, region_size=region_size)
        monitor = ffi.new("cz_id *")
        self._handle.call(lib.cz_monitor_add, definition.pointer, monitor)
        return int(monitor[0])

    def remove_monitor(self, monitor: int) -> None:
        """Stops one of this client's monitors, or forgets one that has ended."""
        self._handle.call(lib.cz_monitor_remove, _checked(monitor))

    def _read_monitors(self, monitor: int, population: bool) -> dict[int, Gaps]:
        return Report(self._fetch(lib.cz_monitor_read, monitor, bool(population), free=lib.cz_report_free)).gaps

    def read_monitor(self, monitor: int, *, population: bool = False) -> Gaps:
        """Its newest gaps, without waiting for a tick or a search. ConflictError if it has ended."""
        return self._read_monitors(_checked(monitor), population)[monitor]

    def read_monitors(self, *, population: bool = False) -> dict[int, Gaps]:
        """The same for all, by id, with those that have ended."""
        return self._read_monitors(0, population)


def _checked(monitor: int) -> int:
    ids = id_array(monitor, "monitor")
    if len(ids) != 1 or ids[0] == 0:
        raise InvalidError(f"the monitor is {monitor!r}; expected one id, from 1")
    return int(ids[0])
