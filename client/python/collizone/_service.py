"""A service, inside this process or elsewhere."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import FilePath, c_text, integer, path_text, pose_array, real, shaped
from ._definitions import Column, Definitions, define, define_each, pose_fields
from ._enums import Clock
from ._exports import Source, inspect_export, read_source
from ._handles import Closable, Handle
from ._native import CData, ffi, lib
from ._overview import Overview, Traffic, WorldInfo, read_overview, read_world_info
from ._replay import Replay
from ._reports import Contacts
from ._scene import Scene, checked_scene
from ._shapes import Shape, define_shapes
from ._sweeps import Impacts, run_sweeps
from ._world import World


class Service(Closable):
    """Embeds a service with `workers` threads, by default one a core, or dials a `url` like "tcp://127.0.0.1:7460".

    A call waits `timeout` seconds for its answer, by default 60, and within that `reconnect`, 30, for a service with a
    data directory to come back. Credentials that are left out come from the environment, as COLLIZONE_TOKEN_FILE does,
    and "" is none. Threads may share a service."""

    def __init__(self, url: str | None = None, *, workers: int | None = None, timeout: float | None = None,
                 reconnect: float | None = None, token: str | None = None, token_file: FilePath | None = None,
                 tls_ca: FilePath | None = None, tls_cert: FilePath | None = None, tls_key: FilePath | None = None,
                 tls_name: str | None = None) -> None:
        definition = define(
            lib.cz_service_def_init, url=url, workers=workers, timeout=timeout, reconnect=reconnect, token=token,
            token_file=path_text(token_file), tls_ca=path_text(tls_ca), tls_cert=path_text(tls_cert),
            tls_key=path_text(tls_key), tls_name=tls_name).pointer
        super().__init__(
            Handle.make("service", lib.cz_service_open, definition, free=lib.cz_service_close, shared=True))
        self._url = url
        self._timeout: float = definition.timeout

    def _enter(self, function: CData, definition: Definitions) -> World:
        with self._handle.held() as service:
            handle = Handle.make(
                "world", function, service, definition.pointer, free=lib.cz_world_close, parent=self._handle)
        return World(handle, self._timeout)

    def create_world(
        self, name: str | None = None, *, scene: Scene | None = None, dt: float | None = None,
        margin: float | None = None, gravity: ArrayLike | None = None, clock: Clock | None = None,
        drivers: int | None = None, deadline: float | None = None, substeps: int | None = None,
        sleep: bool | None = None, continuous: bool | None = None, zone_size: float | None = None,
        spread: bool | None = None, driver: bool | None = None, keep: bool | None = None,
    ) -> World:
        """Makes a world: by default "world", on the lockstep clock, with a dt of 0.01 s, driven by this client.

        With a `scene` it has that scene's bodies, and its settings but for those given here. Pairs up to `margin`
        apart are reported. With `keep` the world outlives this client."""
        definition = define(
            lib.cz_world_def_init, {} if scene is None else asdict(checked_scene(scene).settings), name=name, dt=dt,
            margin=margin, gravity=gravity, clock=clock, drivers=drivers, deadline=deadline, substeps=substeps,
            sleep=sleep, continuous=continuous, zone_size=zone_size, spread=spread, driver=driver, keep=keep)
        world = self._enter(lib.cz_world_create, definition)
        try:
            if scene is not None:
                world.add_scene(scene)
        except BaseException:
            with world:
                if keep:
                    self.delete_world(world.settings.name)
            raise
        return world

    def join_world(self, name: str = "world", *, driver: bool = True, keep: bool = False) -> World:
        """Enters another client's world. Every tick waits for a `driver`. With `keep` its bodies stay when it goes."""
        return self._enter(lib.cz_world_join, define(lib.cz_join_def_init, name=name, driver=driver, keep=keep))

    def import_world(self, source: Source, name: str | None = None, *, driver: bool = True, keep: bool = False,
                     claim: bool = True, lockstep: bool = False, spread: bool = False) -> World:
        """Makes a world that carries on bit for bit as an exported one would. `source` is bytes or a path.

        With `claim` this client owns the bodies, and otherwise nobody does. `lockstep` gives a realtime world that
        clock."""
        data = read_source(source)
        return self._enter(lib.cz_world_import, define(
            lib.cz_import_def_init, bytes=data, size=len(data), name=name, driver=driver, keep=keep, claim=claim,
            lockstep=lockstep, spread=spread))

    def replay(self, source: Source, name: str | None = None, *, keep: bool = False, spread: bool = False) -> Replay:
        """Imports a recording, given as bytes or a path, to run it again and check each tick."""
        data = read_source(source)
        definition = define(lib.cz_import_def_init, bytes=data, size=len(data), name=name, keep=keep, spread=spread)

        def close(replay: CData, data: object = data) -> None:  # the bytes must outlive it
            lib.cz_replay_close(replay)

        ticks = inspect_export(data).ticks
        with self._handle.held() as service:
            handle = Handle.make(
                "replay", lib.cz_replay_open, service, definition.pointer, free=close, parent=self._handle)
        return Replay(handle, ticks, self._timeout)

    def delete_world(self, name: str) -> None:
        """Deletes a world, whoever made it."""
        self._handle.call(lib.cz_service_delete_world, c_text("name", name))

    def query(self, shapes: Iterable[Shape], pairs: ArrayLike, poses_a: ArrayLike, poses_b: ArrayLike) -> Contacts:
        """A row for each of (n, 2) pairs of indices into `shapes`, at (n, 7) or (n, 3) poses, found by the workers."""
        indices = shaped("pairs", pairs, np.uint32, (None, 2), (2,))
        questions = define_each(
            lib.cz_pair_def_init, shape_a=Column(indices[..., 0], name="pairs"),
            shape_b=Column(indices[..., 1], name="pairs"),
            pose_a=pose_fields(pose_array("poses_a", poses_a, (None,), ()), "poses_a"),
            pose_b=pose_fields(pose_array("poses_b", poses_b, (None,), ()), "poses_b"))
        return Contacts(self._fetch(
            lib.cz_service_query, *define_shapes(shapes).batch, *questions.batch, free=lib.cz_report_free))

    def sweep(self, kinds: ArrayLike, starts: ArrayLike, ends: ArrayLike, *,
              thicknesses: ArrayLike = 0.0) -> Impacts:
        """As `collizone.sweep`, shared out among the workers."""
        return run_sweeps(partial(self._handle.call, lib.cz_service_sweep), kinds, starts, ends, thicknesses)

    def overview(self, *, timeout: float | None = None) -> Overview:
        """The workers and the worlds."""
        if timeout is None:
            return read_overview(self._fetch(lib.cz_service_overview, free=lib.cz_overview_free))
        seconds = real("timeout", timeout)
        return read_overview(self._fetch(lib.cz_service_overview_within, seconds, free=lib.cz_overview_free))

    def find_world(self, name: str) -> WorldInfo | None:
        """One world's part of the overview, or None if there is no such world."""
        return read_world_info(self._fetch(lib.cz_service_overview, free=lib.cz_overview_free), name)

    def drain(self, worker: int) -> None:
        """Moves all work off a worker, and gives it no more. It returns once the worker holds nothing."""
        self._handle.call(lib.cz_service_drain, integer("worker", worker, np.uint32))

    def undrain(self, worker: int) -> None:
        """Gives a drained worker work again."""
        self._handle.call(lib.cz_service_undrain, integer("worker", worker, np.uint32))

    @property
    def connected(self) -> bool:
        """False while the library is dialling it again."""
        return bool(self._handle.get(lib.cz_service_is_connected))

    @property
    def durable(self) -> bool:
        """Whether it has a data directory, so that its worlds outlive a restart."""
        return bool(self._handle.get(lib.cz_service_is_durable))

    @property
    def traffic(self) -> Traffic:
        """This client's, which is none for an embedded service."""
        counts = ffi.new("uint64_t[2]")
        self._handle.get(lib.cz_service_traffic, counts, counts + 1)
        return Traffic(*counts)

    def _describe(self) -> str:
        return f"at {self._url}" if self._url else "in this process"
