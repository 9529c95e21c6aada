"""The part of World for sharing it with other clients: subscriptions and owners."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import id_array, integer, pointer, rows, shaped
from ._definitions import define
from ._errors import InvalidError, NotFoundError
from ._member import Member
from ._native import CData, lib
from ._reports import Report
from ._results import Ids


class Sharing(Member):
    """Any client may follow a world. Only a body's owner may edit it."""

    @property
    def client(self) -> int:
        """This client's number in the world, from 1, by which owners and late drivers are named."""
        return int(self._handle.get(lib.cz_world_client))

    def subscribe(self, *, from_tick: int | None = None, only_changes: bool = False, bodies: ArrayLike | None = None,
                  layers: int | None = None, region: ArrayLike | None = None, contacts: bool = True,
                  poses: bool = False) -> None:
        """Follows the reports, from the latest by default, and never holds the world back. It replaces the last.

        A body is selected if it passes each of `bodies`, `layers` and `region` that is given, and a pair if one of its
        bodies is. `region` is the low and the high corner of a box. With `poses`, reports have `bodies`."""
        ids = id_array([] if bodies is None else bodies, "bodies")
        if (bodies is not None and not ids.size) or layers == 0:
            raise InvalidError("the subscription would select nothing: leave out bodies and layers to select all")
        subscription = define(
            lib.cz_subscription_def_init, from_tick=from_tick, only_changes=only_changes, bodies=ids,
            body_count=len(ids), layers=layers, contacts=contacts, poses=poses,
            region=None if region is None else shaped("region", region, np.float64, (2, 3)))
        self._handle.call(lib.cz_world_subscribe, subscription.pointer)

    def next_report(self, *, timeout: float | None = None) -> Report:
        """The subscription's next report. Nothing is lost by TimedOutError, and NotFoundError follows the last."""
        return self._await_report(lib.cz_world_next, self._seconds(timeout))

    def reports(self, *, timeout: float | None = None) -> Iterator[Report]:
        """The subscription's reports, until the world is deleted. The timeout is for each."""
        while True:
            try:
                report = self.next_report(timeout=timeout)
            except NotFoundError:
                return
            yield report

    def find_holders(self, ids: ArrayLike) -> Ids:
        """The worker that holds each body now, or 0."""
        return self._number_each(lib.cz_world_find_holders, id_array(ids))

    def find_hosts(self, points: ArrayLike) -> Ids:
        """The worker that has the zone of each point now, or 0 before the first tick."""
        return self._number_each(lib.cz_world_find_hosts, rows("points", points, np.float64, 3))

    def _number_each(self, function: CData, given: NDArray[Any]) -> Ids:
        numbers = np.zeros(len(given), np.uint64)
        self._handle.call(function, pointer(given), len(given), pointer(numbers))
        return numbers

    def ask(self, ids: ArrayLike) -> Ids:
        """Takes the bodies that have no owner, and tells the owners of the rest. Gives each one's owner afterwards."""
        return self._number_each(lib.cz_bodies_ask, id_array(ids))

    def transfer(self, ids: ArrayLike, client: int) -> None:
        """Gives bodies to a client at once, all or none. Each must be this client's or have no owner."""
        wanted = id_array(ids)
        self._handle.call(lib.cz_bodies_transfer, pointer(wanted), len(wanted), integer("client", client))

    def claim(self, ids: ArrayLike) -> None:
        """Takes bodies that have no owner, all or none."""
        self.transfer(ids, self.client)

    def release(self, ids: ArrayLike) -> None:
        """Leaves this client's bodies with no owner."""
        self.transfer(ids, 0)
