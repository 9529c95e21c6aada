"""The C libraries: `lib` has every function and constant of the public headers."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeAlias

from ._declarations import MACROS, ffi

__all__ = ["VERSION", "CData", "ffi", "lib", "text"]

CData: TypeAlias = Any  # a C function, pointer or struct

# libcollizone's symbols are found through the scene library, which needs it. Neither is ever unloaded, since results
# are still freed while the interpreter shuts down.
[_path] = {path.resolve() for path in Path(__file__).parent.glob("libcollizone-scene.so.*")}
_loaded = ffi.dlopen(str(_path), ffi.RTLD_NOW | ffi.RTLD_NODELETE)
lib = SimpleNamespace(**{name: getattr(_loaded, name) for name in dir(_loaded)}, **MACROS)


def text(characters: CData) -> str:
    """A message may have been cut within a character, and a path need not be UTF-8."""
    return str(ffi.string(characters), "utf-8", "replace")


VERSION = text(lib.cz_version())
