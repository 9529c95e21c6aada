"""An exception for each status."""

from ._native import CData, ffi, lib, text


class Error(Exception):
    """A call failed. `message` is the service's, and `index` is the row of a batch that failed, or None."""

    def __init__(self, message: str, index: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.index = index


class InvalidError(Error, ValueError):
    """The input is malformed or out of range."""


class ClosedError(InvalidError):
    """The object has been closed, or the one that it came from has."""


class NotFoundError(Error, LookupError):
    """There is no such world, body, shape or file."""


class ExistsError(Error):
    """The id or name is taken."""


class ConflictError(Error):
    """It is not possible in the present state, as for a tick that has passed."""


class DeniedError(Error):
    """It belongs to another client, or the token does not allow it."""


class LimitError(Error):
    """It is past a stated limit."""


class UnsupportedError(Error):
    """This version cannot do it."""


class TimedOutError(Error, TimeoutError):
    """The deadline passed. The request may still take effect."""


class UnavailableError(Error, ConnectionError):
    """The service cannot be reached."""


class ProtocolError(Error):
    """The other end sent something that makes no sense."""


class FailedError(Error):
    """The world has stopped, for the reason given."""


class OutOfMemoryError(Error, MemoryError):
    """The library or the service ran out of memory."""


class InputOutputError(Error, OSError):
    """The operating system refused, as for a full disk."""


class RewoundError(Error):
    """A restart took the world back to a checkpoint. `index` is its next tick."""


_BY_STATUS: dict[int, type[Error]] = {
    lib.CZ_ERROR_INVALID: InvalidError,
    lib.CZ_ERROR_NOT_FOUND: NotFoundError,
    lib.CZ_ERROR_EXISTS: ExistsError,
    lib.CZ_ERROR_CONFLICT: ConflictError,
    lib.CZ_ERROR_DENIED: DeniedError,
    lib.CZ_ERROR_LIMIT: LimitError,
    lib.CZ_ERROR_UNSUPPORTED: UnsupportedError,
    lib.CZ_ERROR_TIMEOUT: TimedOutError,
    lib.CZ_ERROR_UNAVAILABLE: UnavailableError,
    lib.CZ_ERROR_PROTOCOL: ProtocolError,
    lib.CZ_ERROR_FAILED: FailedError,
    lib.CZ_ERROR_MEMORY: OutOfMemoryError,
    lib.CZ_ERROR_IO: InputOutputError,
    lib.CZ_ERROR_REWOUND: RewoundError,
}


def exception(error: CData) -> Error:
    return _BY_STATUS.get(error.code, Error)(text(error.message), error.index if error.index >= 0 else None)


def call(function: CData, *arguments: object) -> None:
    """Calls a function that takes a cz_error last. cffi releases the GIL meanwhile."""
    error = ffi.new("cz_error *")
    if function(*arguments, error) != lib.CZ_OK:
        raise exception(error)
