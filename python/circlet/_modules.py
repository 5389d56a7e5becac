"""The calls that a module makes of others, and each one's error once it is converted."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from ._verify import cloned

if TYPE_CHECKING:
    import torch


class Call(NamedTuple):
    name: str
    module: torch.nn.Module
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class ModuleErrors(dict[str, float]):
    """The root mean square of each module's error, as a share of its results'; the worst first.

    The empty name is the model itself. It prints as a table.
    """

    def __str__(self) -> str:
        rows = (f"{error:>7.2%}  {name or 'the model itself'}" for name, error in self.items())
        return "\n".join([f"{'error':>7}  module", *rows])


def errors_within(whole: Call, own: float, measure: Callable[[Call], float]) -> ModuleErrors:
    """Measures each of the smallest modules that have weights, on what PyTorch gave it."""

    def weighted(call: Call) -> list[Call]:
        return [
            inner for inner in calls_within(call) if any(True for _ in inner.module.parameters())
        ]

    errors, pending = {"": own}, weighted(whole._replace(module=copy.deepcopy(whole.module)))
    while pending:
        call = pending.pop()
        inner = weighted(call)
        # What wraps a single layer may be what rounds its inputs and results.
        if len(inner) > 1 or (inner and weighted(inner[0])):
            pending += inner
        elif call.name not in errors:
            # The exporter refuses a part on its own in many ways.
            with contextlib.suppress(Exception):
                errors[call.name] = measure(call)
    return ModuleErrors(sorted(errors.items(), key=lambda row: -row[1]))


def calls_within(outer: Call) -> list[Call]:
    """The calls of modules that `outer` makes itself, in order."""
    import torch

    names = {module: name for name, module in outer.module.named_modules(prefix=outer.name)}
    calls: list[Call] = []
    running: list[torch.nn.Module] = []

    def enter(module: torch.nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if len(running) == 1:
            calls.append(Call(names[module], module, cloned(args), cloned(kwargs)))
        running.append(module)

    def leave(*_: object) -> None:
        running.pop()

    hooks = [module.register_forward_pre_hook(enter, with_kwargs=True) for module in names]
    hooks += [module.register_forward_hook(leave) for module in names]
    try:
        with torch.no_grad():
            outer.module(*cloned(outer.args), **cloned(outer.kwargs))
    finally:
        for hook in hooks:
            hook.remove()
    return calls
