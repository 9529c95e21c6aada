# The build writes the module itself, from the public headers.
from typing import Any

ffi: Any
MACROS: dict[str, int | float]
