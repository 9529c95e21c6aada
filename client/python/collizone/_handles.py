"""The lifetimes of services, worlds and the like, which close in any order and from any thread."""

import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any, TypeVar

from ._errors import ClosedError, call
from ._native import CData, ffi
from ._results import fetch

_Self = TypeVar("_Self")


class Handle:
    """A C object, which is freed once it is closed, no call is using it, and its children have been freed.

    Closing thus never waits for a lock that a call holds, and so is safe for the garbage collector to do."""

    def __init__(self, what: str, pointer: CData, free: Callable[[CData], object], parent: "Handle | None" = None, *,
                 shared: bool = False) -> None:
        """The caller holds the parent. Unless it is `shared`, threads take turns: its parent's, if that has any."""
        self._what, self._pointer, self._free, self._parent = what, pointer, free, parent
        self._open = True
        self._uses = 1  # being open, each call, and each child
        self._process = os.getpid()
        self._children: set[Handle] = set()
        self._shared = shared
        self._counting: threading.RLock = parent._counting if parent else threading.RLock()
        self.turn: AbstractContextManager[Any] = nullcontext()
        if not shared:
            self.turn = parent.turn if parent and not parent._shared else threading.RLock()
        if parent:
            with self._counting:
                parent._uses += 1
                parent._children.add(self)
            if not parent._open:
                self.close()

    @classmethod
    def make(cls, what: str, function: CData, *arguments: object, free: Callable[[CData], object],
             parent: "Handle | None" = None, shared: bool = False) -> "Handle":
        """From a function that gives the object just before its error."""
        made = ffi.new(ffi.typeof(function).args[-2])
        try:
            call(function, *arguments, made)
        except BaseException:
            free(made[0])  # Ctrl-C is raised only after the call, which may well have succeeded
            raise
        return cls(what, made[0], free, parent, shared=shared)

    @property
    def is_open(self) -> bool:
        return self._open and self._process == os.getpid()

    def check_open(self) -> None:
        if not self.is_open:
            state = "is closed" if self._process == os.getpid() else "belongs to the process that this one forked from"
            raise ClosedError(f"the {self._what} {state}")

    @contextmanager
    def held(self) -> Iterator[CData]:
        self.check_open()  # before any lock, which a child of fork may have got in a held state
        with self.turn:
            with self._counting:
                self.check_open()
                self._uses += 1
            try:
                yield self._pointer
            finally:
                self._release()

    def call(self, function: CData, *arguments: object) -> None:
        with self.held() as pointer:
            call(function, pointer, *arguments)

    def get(self, function: CData, *arguments: object) -> Any:
        """For a function that cannot fail."""
        with self.held() as pointer:
            return function(pointer, *arguments)

    def close(self, *, children: bool = True) -> None:
        if self._process != os.getpid():
            return
        with self._counting:
            was_open, self._open = self._open, False
        with ExitStack() as closing:  # all of them, even if a recording cannot write its end
            if was_open:
                closing.callback(self._release)
            for child in self._children.copy() if children else ():
                closing.callback(child.close)

    def _release(self) -> None:
        with self._counting:
            self._uses -= 1
            if self._uses:
                return
        try:
            self._free(self._pointer)
        finally:
            if self._parent:
                self._parent._children.discard(self)
                self._parent._release()


class Closable:
    """A context manager, which is also closed when it is collected and at exit."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        # Its children may still be in use, as in Service().create_world().
        weakref.finalize(self, handle.close, children=False)

    @property
    def closed(self) -> bool:
        """Whether using it would raise ClosedError."""
        return not self._handle.is_open

    def close(self) -> None:
        """Closes it, and whatever was opened from it. A call that another thread is in ends first."""
        self._handle.close()

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError(f"a {type(self).__name__} cannot be copied or pickled")

    def _fetch(self, function: CData, *arguments: object, free: CData) -> CData:
        with self._handle.held() as pointer:
            return fetch(function, pointer, *arguments, free=free)

    def _describe(self) -> str:
        return ""

    def __repr__(self) -> str:
        return f"<{' '.join(filter(None, ['closed' * self.closed, type(self).__name__, self._describe()]))}>"
