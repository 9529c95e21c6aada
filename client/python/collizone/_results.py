"""What the libraries give back: views of their arrays, and copies of their structs."""

import dataclasses
import math
from collections.abc import Callable
from enum import Enum
from typing import Any, Generic, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from ._errors import call
from ._layout import dtype_of
from ._native import CData, ffi, text

Floats: TypeAlias = NDArray[np.float64]
Ids: TypeAlias = NDArray[np.uint64]
Indices: TypeAlias = NDArray[np.uint32]
Booleans: TypeAlias = NDArray[np.bool_]
Records: TypeAlias = NDArray[np.void]

_T = TypeVar("_T")
_Array = TypeVar("_Array", bound=NDArray[Any])


def slot_for(function: CData, free: CData) -> CData:
    """The place for a function's result, just before its error. It frees what it holds when it is collected."""
    return ffi.gc(ffi.new(ffi.typeof(function).args[-2]), lambda slot: free(slot[0]))


def fetch(function: CData, *arguments: object, free: CData) -> CData:
    slot = slot_for(function, free)
    call(function, *arguments, slot)
    return slot


class _Memory:
    """The base of a view. It is no writable buffer, so NumPy will not make the view writable either."""

    def __init__(self, owner: object, address: int, size: int) -> None:
        self.owner = owner
        self.__array_interface__ = {"version": 3, "data": (address, True), "shape": (size,), "typestr": "|u1"}


def frozen(array: _Array) -> _Array:
    array.flags.writeable = False
    return array


def view(owner: object, start: CData, *shape: int) -> NDArray[Any]:
    """A read-only array over C's memory, which keeps the owner of that alive. NULL gives zeros."""
    dtype = dtype_of(ffi.typeof(start).item)
    if not start:
        return np.broadcast_to(np.zeros((), dtype), shape)
    memory = _Memory(owner, int(ffi.cast("uintptr_t", start)), math.prod(shape) * dtype.itemsize)
    return np.asarray(memory).view(dtype).reshape(shape)


class Result:
    """Something that C owns and never changes. It is freed when it and all its arrays have been collected."""

    def __init__(self, slot: CData, pointer: CData = None) -> None:
        self._owner = slot
        self._pointer = slot[0] if pointer is None else pointer

    def _view(self, function: CData, *shape: int) -> NDArray[Any]:
        return view(self._owner, function(self._pointer), *shape)

    def _texts(self, function: CData, count: CData) -> tuple[str, ...]:
        return tuple(text(function(self._pointer, index)) for index in range(count(self._pointer)))

    def __reduce__(self) -> Any:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled, but its arrays can")


class Attribute(Generic[_T]):
    """A read-only attribute of a Result, which is read from C on first use."""

    def __init__(self, read: Callable[[Any], _T], doc: str) -> None:
        self._read = read
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, result: None, owner: type) -> "Attribute[_T]": ...

    @overload
    def __get__(self, result: Result, owner: type) -> _T: ...

    def __get__(self, result: Result | None, owner: type) -> Any:
        if result is None:
            return self
        if self._name not in vars(result):
            vars(result)[self._name] = self._read(result)
        return vars(result)[self._name]

    def __set__(self, result: Result, value: _T) -> None:
        raise AttributeError(f"{self._name} is read-only")


def scalar(function: CData, doc: str) -> Attribute[Any]:
    return Attribute(lambda result: function(result._pointer), doc)


def column(function: CData, doc: str, *row: int, count: CData = None) -> Attribute[Any]:
    """It has as many rows as the function `count` says, or else as the result has."""
    return Attribute(lambda result: result._view(function, count(result._pointer) if count else len(result), *row), doc)


def booleans(function: CData, doc: str) -> Attribute[Booleans]:
    """C has them as integers, which NumPy would take for indices and not for a mask."""
    return Attribute(lambda result: frozen(result._view(function, len(result)) != 0), doc)


def _copy(value: Any, annotation: Any) -> Any:
    if not isinstance(value, ffi.CData):
        return annotation(value) if isinstance(annotation, type) and issubclass(annotation, Enum) else value
    if ffi.typeof(value).kind == "pointer":
        return text(value) if value else None
    return frozen(np.array(list(value))) if annotation is Floats else tuple(value)


def copy_struct(kind: type[_T], struct: CData, /, **others: object) -> _T:
    """A dataclass, whose fields are the struct's of the same names, but for the others."""
    wanted = {field.name: field.type for field in dataclasses.fields(kind) if field.name not in others}
    return kind(**{name: _copy(getattr(struct, name), annotation) for name, annotation in wanted.items()}, **others)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
