"""Exports and recordings, whose bytes are those of the command's files."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypeAlias

from ._arguments import FilePath
from ._definitions import define
from ._errors import call
from ._handles import Closable, Handle
from ._native import CData, ffi, lib
from ._reports import Report
from ._results import copy_struct, fetch

Source: TypeAlias = bytes | bytearray | memoryview | FilePath


@dataclass(frozen=True)
class ExportInfo:
    """`tick` is the world's next, and a recording has `ticks` from there. One that is `cut_off` has no end."""

    tick: int
    ticks: int
    recording: bool
    cut_off: bool


def read_source(source: Source) -> bytes:
    """Never the caller's mutable buffer, since a replay goes on reading what was checked once."""
    if isinstance(source, (str, os.PathLike)):
        return Path(source).read_bytes()
    return source if isinstance(source, bytes) else bytes(memoryview(source))


def inspect_export(source: Source) -> ExportInfo:
    """Checks all of an export or a recording, given as bytes or a path."""
    data = read_source(source)
    info = define(lib.cz_export_info_init).pointer
    call(lib.cz_export_inspect, data, len(data), info)
    return copy_struct(ExportInfo, info)


def fetch_bytes(function: CData, *arguments: object) -> bytes:
    slot = fetch(function, *arguments, free=lib.cz_bytes_free)
    size = lib.cz_bytes_size(slot[0])
    return bytes(ffi.buffer(lib.cz_bytes_data(slot[0]), size)) if size else b""


class Recording(Closable):
    """A world being recorded, from `World.record`. Closing it marks the recording as whole."""

    def __init__(self, world: Handle, file: FilePath | BinaryIO) -> None:
        with world.held() as member, ExitStack() as on_failure:
            stream = on_failure.enter_context(open(file, "wb")) if isinstance(file, (str, os.PathLike)) else file
            stream.write(fetch_bytes(lib.cz_world_record_start, member))
            cleanup = on_failure.pop_all()

            def end(member: CData) -> None:
                with cleanup, world.turn:
                    stream.write(fetch_bytes(lib.cz_world_record_end, member))

            self._stream = stream
            super().__init__(Handle("recording", member, end, world))

    def add(self, report: Report) -> None:
        """Writes the edits up to this report's tick, and its digest. It must have every contact."""
        if not isinstance(report, Report):
            raise TypeError(f"expected a Report, not {type(report).__name__}")
        with self._handle.held() as world:
            self._stream.write(fetch_bytes(lib.cz_world_record_tick, world, report._pointer))
