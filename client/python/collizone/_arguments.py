"""Turns what a caller gives into what C reads, or says what is wrong with it."""

import os
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._errors import InvalidError
from ._native import CData, ffi

FilePath: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Sequence[str] | NDArray[np.str_]

# These take negative numbers too, so that ~bit means all the other layers.
_BIT_SETS = {"layers", "mask", "masks"}

# Where the numbers come from that people take for names or objects.
_SOURCES = {
    "shapes": "World.add_shape gives a shape's id",
    "motions": "use collizone.Motion",
    "clock": "use collizone.Clock",
    "accelerator": "use collizone.Accelerator",
    "kinds": "use collizone.SweepKind",
    **dict.fromkeys(_BIT_SETS, "World.layer gives a name's bit"),
}


def _integers(name: str, value: Any, given: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    if given.dtype.kind not in "iu":
        # NumPy makes floats of a list that mixes an id from an array with a plain int.
        items = np.array(value, dtype=object)
        for item in items.flat:
            if isinstance(item, bool) or not isinstance(item, (int, np.integer)):
                raise TypeError(f"{name} must be whole numbers, not {type(item).__name__}"
                                + (f"; {_SOURCES[name]}" if name in _SOURCES else ""))
        given = np.array([int(item) for item in items.flat], dtype=object).reshape(items.shape)
    if given.dtype == dtype or not given.size:
        return given
    limits = np.iinfo(dtype)
    lowest = ~limits.max if name in _BIT_SETS else limits.min
    for extreme in int(given.min()), int(given.max()):
        if not lowest <= extreme <= limits.max:
            raise InvalidError(f"{name} has {extreme}; expected {limits.min} to {limits.max}")
    return np.asarray(given & limits.max, dtype=object) if name in _BIT_SETS and given.dtype == object else given


def numbers(name: str, value: Any, dtype: DTypeLike) -> NDArray[Any]:
    """A contiguous array of any shape, which is the caller's own if that will do."""
    wanted = np.dtype(dtype)
    try:
        given = np.asarray(value)
    except ValueError:
        raise InvalidError(f"{name} has rows of different lengths") from None
    if wanted.kind in "iu":
        given = _integers(name, value, given, wanted)
    elif given.size and given.dtype.kind not in ("biu" if wanted.kind == "b" else "biuf"):
        found = given.dtype.name if given.ndim else type(value).__name__
        raise TypeError(f"{name} must be {'booleans' if wanted.kind == 'b' else 'numbers'}, not {found}")
    return given.astype(wanted, order="C", copy=not given.flags.aligned)


def _fits(array: NDArray[Any], shape: Sequence[int | None]) -> bool:
    return array.ndim == len(shape) and all(size in (None, actual) for size, actual in zip(shape, array.shape))


def shaped(name: str, value: Any, dtype: DTypeLike, *shapes: Sequence[int | None]) -> NDArray[Any]:
    """An array with one of the shapes, in which None is any length."""
    array = numbers(name, value, dtype)
    for shape in shapes:
        if _fits(array, shape):
            return array
        if array.shape == (0,) and shape and shape[0] is None:
            return array.reshape([size or 0 for size in shape])
    expected = " or ".join(str(tuple(shape)).replace("None", "n") if shape else "one value" for shape in shapes)
    raise InvalidError(f"{name} has shape {array.shape}; expected {expected}")


def rows(name: str, value: ArrayLike, dtype: DTypeLike, *row: int) -> NDArray[Any]:
    """Any number of rows, where one may be given bare."""
    array = shaped(name, value, dtype, (None, *row), row)
    return array if array.ndim > len(row) else array[np.newaxis]


def id_array(value: ArrayLike, name: str = "ids") -> NDArray[np.uint64]:
    return rows(name, value, np.uint64)


def integer(name: str, value: Any, dtype: DTypeLike = np.uint64) -> int:
    return int(shaped(name, value, dtype, ()))


def real(name: str, value: Any) -> float:
    return float(shaped(name, value, np.float64, ()))


def pose_array(name: str, value: ArrayLike, *counts: Sequence[int | None]) -> NDArray[np.float64]:
    """Seven numbers for each pose, where three leave it unturned. `counts` are the shapes that the poses may have."""
    given = shaped(name, value, np.float64, *[(*count, size) for count in counts or [()] for size in (7, 3)])
    poses = np.zeros((*given.shape[:-1], 7))
    poses[..., 6] = 1
    poses[..., :given.shape[-1]] = given
    return poses


def pointer(array: NDArray[Any]) -> CData:
    """It keeps the array alive, and is taken for a pointer of any type."""
    return ffi.from_buffer("void *", array)


def c_text(name: str, value: object) -> bytes:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be text, not {type(value).__name__}")
    if "\0" in value:
        raise InvalidError(f"{name} has a null character")
    return value.encode("utf-8", "surrogateescape")


def path_text(path: FilePath | None) -> str | None:
    return None if path is None else os.fsdecode(path)


def c_path(path: FilePath) -> bytes:
    return c_text("path", os.fsdecode(path))
