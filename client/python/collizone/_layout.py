"""NumPy's types for C's, so that an array of structs is read and written a column at a time."""

from functools import cache
from typing import Any

import numpy as np

from ._native import CData, ffi

_PRIMITIVES = {"double": "f8", "float": "f4", "_Bool": "?", "char": "S1"}


@cache
def dtype_of(ctype: CData) -> np.dtype[Any]:
    size = ffi.sizeof(ctype)
    if ctype.kind == "struct":
        names, fields = zip(*ctype.fields)
        formats = [dtype_of(field.type) for field in fields]
        offsets = [field.offset for field in fields]
        return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})
    if ctype.kind == "array":
        item = dtype_of(ctype.item)
        return np.dtype((item.base, (ctype.length, *item.shape)))
    return np.dtype(_PRIMITIVES.get(ctype.cname) or f"{'i' if ctype.cname.startswith('int') else 'u'}{size}")
