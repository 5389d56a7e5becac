"""What the quantiser takes and tells."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ._arrays import as_array, leaves, plain
from .errors import OptionError

if TYPE_CHECKING:
    from ._native import _Plain, _Quantized

#: The inputs of some calls, or the path of an `.npz` file of them.
Calibration: TypeAlias = Iterable[Any] | str | PathLike[str]


class QuantizedLayer(NamedTuple):
    name: str
    format: str
    bytes: int
    #: As a share: of the layer's results on the samples if there are any, and else of its weights.
    error: float


class FloatPart(NamedTuple):
    name: str
    operator: str
    #: Of the weights; 0 for an operator.
    bytes: int
    reason: str


@dataclass(frozen=True)
class QuantizationReport:
    """Prints as the command's table."""

    _table: str
    #: The worst first.
    layers: list[QuantizedLayer]
    floats: list[FloatPart]

    def __str__(self) -> str:
        return self._table


def report_of(quantized: _Quantized) -> QuantizationReport:
    table, layers, floats = quantized
    rows = [QuantizedLayer(*row) for row in layers]
    return QuantizationReport(table, rows, [FloatPart(*row) for row in floats])


def samples_of(
    calls: Calibration | None,
) -> str | PathLike[str] | list[list[tuple[str, _Plain]]] | None:
    if calls is None or isinstance(calls, str | PathLike):
        return calls
    if isinstance(calls, Mapping) or hasattr(calls, "shape"):
        raise OptionError("calibrate takes the inputs of several calls, as in [(x,), (y,)]")
    return [[(name, plain(as_array(value))) for name, value in _named(call)] for call in calls]


def _named(call: Any) -> list[tuple[str, Any]]:
    """A mapping holds keyword arguments, whose items the exporter names `pair_0`, `pair_1`…"""
    if not isinstance(call, Mapping):
        return [(f"arr_{position}", value) for position, value in enumerate(leaves(call))]
    named = [(keyword, list(leaves(value))) for keyword, value in call.items()]
    return [
        (keyword if len(items) == 1 else f"{keyword}_{position}", item)
        for keyword, items in named
        for position, item in enumerate(items)
    ]
