"""Finding the module at fault when a converted model's results are wrong."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from ._convert import Config, Options, convert_program, export, settings_of
from ._model import CircleModel
from ._verify import cloned, mismatches

if TYPE_CHECKING:
    import torch
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Difference:
    #: The module's qualified name, which is empty for the model itself.
    module: str
    #: How its outputs differ, a line each.
    details: list[str]

    def __str__(self) -> str:
        return "\n".join(f"{self.module or 'the model itself'}: {line}" for line in self.details)


class _Call(NamedTuple):
    name: str
    module: torch.nn.Module
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


def compare(
    mod: torch.nn.Module,
    args: tuple[Any, ...],
    kwargs: dict[str, Any] | None = None,
    dynamic_shapes: Any = None,
    strict: bool = True,
    config: Config = None,
    **options: Unpack[Options],
) -> Difference | None:
    """Converts as `convert` does. If the results are wrong, names the first module whose are.

    Each module that a wrong one calls is converted alone, and run on what PyTorch gave it.
    """

    def wrong_outputs(call: _Call, shapes: Any, settings: dict[str, Any]) -> list[str]:
        program = export(call.module, call.args, call.kwargs, shapes, strict)
        circle, _ = convert_program(program, settings)
        model = CircleModel(circle, rules=settings["rules"])
        return mismatches(model, program, call.module, settings)

    settings = settings_of(config, options)
    culprit = _Call("", mod, args, kwargs or {})
    details = wrong_outputs(culprit, dynamic_shapes, settings)
    if not details:
        return None
    # These name the ports of the whole model, and running it may change its state.
    settings |= {"channels_last": [], "sizes": [], "quantized_io": False}
    pending = _calls_within(culprit._replace(module=copy.deepcopy(mod)))
    while pending:
        call = pending.pop(0)
        try:
            lines = wrong_outputs(call, None, settings)
        except Exception:
            # The exporter refuses a part on its own in many ways. Its parts may still tell.
            pending = _calls_within(call) + pending
            continue
        if lines:
            culprit, details, pending = call, lines, _calls_within(call)
    return Difference(culprit.name, details)


def _calls_within(outer: _Call) -> list[_Call]:
    """The calls of modules that `outer` makes itself, in order."""
    import torch

    names = {module: name for name, module in outer.module.named_modules(prefix=outer.name)}
    calls: list[_Call] = []
    running: list[torch.nn.Module] = []

    def enter(module: torch.nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if len(running) == 1:
            calls.append(_Call(names[module], module, cloned(args), cloned(kwargs)))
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
