"""Fills the headers' definitions from keywords. Their types, layouts and defaults all come from C."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arguments import c_text, pointer, shaped
from ._errors import InvalidError
from ._layout import dtype_of
from ._native import CData, ffi


class Column(NamedTuple):
    """A row for each member of a batch, or one row for all. None leaves the default."""

    value: Any
    row: tuple[int, ...] = ()  # its shape, where the field is a pointer and so does not tell
    name: str = ""  # of the caller's argument, if that is not the field's


class Definitions:
    """An array of structs, and all that they point to."""

    def __init__(self, struct: CData, records: NDArray[np.void], kept: Sequence[object] = ()) -> None:
        self.struct = struct
        self.records = records
        self.kept = list(kept)
        self.columns: list[str] = []  # the names of those that were given

    def __len__(self) -> int:
        return len(self.records)

    @property
    def pointer(self) -> CData:
        start = ffi.cast(ffi.getctype(self.struct, "*"), self.records.ctypes.data)
        return ffi.gc(start, lambda _: self)  # which thus lives as long as the pointer

    @property
    def batch(self) -> tuple[CData, int, int]:
        """As a call takes them: with their count and stride."""
        return self.pointer, len(self), self.records.itemsize


class _Field(NamedTuple):
    path: tuple[str, ...]
    ctype: CData
    value: Any


def _struct_of(init: CData) -> CData:
    return ffi.typeof(init).args[0].item


@cache
def _defaults(init: CData) -> NDArray[np.void]:
    record = np.zeros(1, dtype_of(_struct_of(init)))
    init(pointer(record), record.itemsize)
    return record


@cache
def _field_types(struct: CData) -> dict[str, CData]:
    return {name: field.type for name, field in struct.fields}


def _given(struct: CData, values: dict[str, Any], outer: tuple[str, ...] = ()) -> Iterator[_Field]:
    for name, value in values.items():
        ctype = _field_types(struct)[name]
        if isinstance(value, dict) and ctype.kind == "struct":
            yield from _given(ctype, value, (*outer, name))
        elif (value.value if isinstance(value, Column) else value) is not None:
            yield _Field((*outer, name), ctype, value)


def _is_text(ctype: CData) -> bool:
    return bool(ctype.kind == "pointer" and ctype.item.cname == "char")


def _text_addresses(name: str, texts: Any, kept: list[object]) -> NDArray[np.uintp]:
    """Of one text, or of each of several, which all go in one block."""
    single = isinstance(texts, str) or not hasattr(texts, "__iter__")
    block = b"".join([c_text(name, each) + b"\0" for each in ([texts] if single else texts)])
    starts = np.append(0, np.flatnonzero(np.frombuffer(block, np.uint8) == 0) + 1)[:-1].astype(np.uintp)
    return (starts + np.uintp(_address(block, kept))).reshape(() if single else -1)


def _read_columns(fields: list[_Field], kept: list[object]) -> tuple[list[NDArray[Any]], int]:
    """Each column with a row for every member of the batch, and how many those are."""
    columns = []
    first, count = "", 1
    for path, ctype, (value, row, name) in fields:
        name = name or path[-1]
        if _is_text(ctype):
            array = _text_addresses(name, value, kept)
        else:
            dtype = dtype_of(ctype.item if ctype.kind == "pointer" else ctype)
            row = row or dtype.shape
            array = shaped(name, value, dtype.base, (None, *row), row)
        if array.ndim > len(row):
            if first and len(array) != count:
                raise InvalidError(f"{name} has {len(array)} rows, but {first} has {count}")
            first, count = first or name, len(array)
        columns.append((array, row))
    return [array if array.ndim > len(row) else np.broadcast_to(array, (count, *row)) for array, row in columns], count


def _address(target: NDArray[Any] | Definitions | bytes, kept: list[object]) -> int:
    memory = target.records if isinstance(target, Definitions) else target
    start = ffi.from_buffer(memory if isinstance(memory, bytes) else np.ascontiguousarray(memory))
    kept += target, start
    return int(ffi.cast("uintptr_t", start))


def _convert(field: _Field, kept: list[object]) -> object:
    name = field.path[-1]
    if _is_text(field.ctype):
        return _address(c_text(name, field.value) + b"\0", kept)
    if field.ctype.kind == "pointer":
        return _address(field.value, kept)
    dtype = dtype_of(field.ctype)
    return shaped(name, field.value, dtype.base, dtype.shape)


def _store(records: NDArray[Any], path: tuple[str, ...], value: object) -> None:
    for name in path:
        records = records[name]
    records[...] = value


def _fill(init: CData, values: dict[str, Any], one_for_each_row: bool) -> Definitions:
    struct = _struct_of(init)
    fields = list(_given(struct, values))
    in_columns = [field for field in fields if isinstance(field.value, Column)]
    kept: list[object] = []
    columns, count = _read_columns(in_columns, kept)
    records = _defaults(init).repeat(count if one_for_each_row else 1)
    for field, column in zip(in_columns, columns):
        _store(records, field.path, column if one_for_each_row else _address(column, kept))
    if in_columns and not one_for_each_row:
        records["count"] = count
    for field in fields:
        if not isinstance(field.value, Column):
            _store(records, field.path, _convert(field, kept))
    made = Definitions(struct, records, kept)
    made.columns = [field.value.name or field.path[-1] for field in in_columns]
    return made


def define(init: CData, defaults: dict[str, Any] | None = None, /, **fields: Any) -> Definitions:
    """One definition, of the type that `init` fills. None leaves a field's default, from `defaults` or else C's.

    A dict fills a nested struct. A pointer takes text, bytes, a checked array, other definitions, or a Column, which
    also sets `count`."""
    given = {name: value for name, value in fields.items() if value is not None}
    return _fill(init, (defaults or {}) | given, one_for_each_row=False)


def define_each(init: CData, /, **fields: Any) -> Definitions:
    """A definition for each row of the Columns."""
    return _fill(init, fields, one_for_each_row=True)


def joined(init: CData, parts: Sequence[Definitions]) -> Definitions:
    records = _defaults(init).repeat(len(parts))
    for index, part in enumerate(parts):
        records[index] = part.records[0]
    return Definitions(_struct_of(init), records, parts)


def pose_fields(poses: NDArray[np.float64], name: str = "") -> dict[str, object]:
    """For a cz_pose: one pose of seven numbers, or a column of them."""
    parts = {"position": poses[..., :3], "orientation": poses[..., 3:]}
    return {part: Column(array, name=name) if poses.ndim > 1 else array for part, array in parts.items()}
