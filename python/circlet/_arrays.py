"""Arrays, from PyTorch's containers and to the native half."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from ._native import _Plain

Array: TypeAlias = NDArray[Any]

DTYPES: dict[str, np.dtype[Any]] = {"bool": np.dtype(bool)} | {
    f"{kind}{8 * size}": np.dtype(f"<{kind}{size}")
    for kind, sizes in [("u", [1, 2, 4, 8]), ("i", [1, 2, 4, 8]), ("f", [2, 4, 8])]
    for size in sizes
}
_DTYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}


def plain(array: Array) -> _Plain:
    if array.dtype not in _DTYPE_NAMES:
        raise TypeError(f"an array of {array.dtype} is no tensor")
    return _DTYPE_NAMES[array.dtype], array.shape, array.tobytes()


def from_plain(given: _Plain) -> Array:
    dtype, shape, data = given
    return np.frombuffer(data, DTYPES[dtype]).reshape(shape).copy()


def as_array(value: Any) -> Array:
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        value = torch.view_as_real(value.resolve_conj()) if value.is_complex() else value
        # Neither Circle nor NumPy has bfloat16, so such a port is float32.
        value = (value.float() if value.dtype == torch.bfloat16 else value).numpy(force=True)
    return np.asarray(value)


def leaves(value: Any) -> Iterator[Any]:
    """What is in nested containers, in the exporter's order. `None` and text are never ports."""
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from leaves(item)
    else:
        # PyTorch knows of more containers, such as a language model's cache.
        pytree = sys.modules.get("torch.utils._pytree")
        items = pytree.tree_leaves(value) if pytree else [value]
        yield from (item for item in items if item is not None and not isinstance(item, str))
