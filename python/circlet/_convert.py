"""From a module, an exported program or a .pt2 file to a `CircleModel`."""

from __future__ import annotations

import tempfile
import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict

from . import _native
from ._model import CircleModel, Rules, StrPath
from ._verify import mismatches
from .config import CompileConfigV1
from .errors import CircletWarning, MismatchError

if TYPE_CHECKING:
    import torch
    from typing_extensions import Unpack

#: TICO's settings, or its YAML file of them.
Config: TypeAlias = CompileConfigV1 | StrPath | None


class Options(TypedDict, total=False):
    """The options of `circlet convert`, and how close a verified result must be."""

    rules: Rules
    enable: str | Sequence[str]
    disable: str | Sequence[str]
    target: str
    stop_after: str | None
    exact: bool
    float_io: bool
    i32_io: bool
    quantized_io: bool
    channels_last: str | Sequence[str]
    params_as_inputs: bool
    field_names: bool
    sizes: Mapping[str, Sequence[int]]
    tolerance: float | None


_DEFAULTS: Options = {
    "rules": [],
    "enable": [],
    "disable": [],
    "target": "onert",
    "stop_after": None,
    "exact": False,
    "float_io": False,
    "i32_io": False,
    "quantized_io": False,
    "channels_last": [],
    "params_as_inputs": False,
    "field_names": False,
    "sizes": {},
    "tolerance": None,
}


def convert(
    mod: torch.nn.Module,
    args: tuple[Any, ...],
    kwargs: dict[str, Any] | None = None,
    dynamic_shapes: Any = None,
    strict: bool = True,
    config: Config = None,
    *,
    verify: bool = False,
    **options: Unpack[Options],
) -> CircleModel:
    """Exports a module for these arguments, as `torch.export.export` does, and converts it."""
    settings = settings_of(config, options)
    if getattr(mod, "training", False):
        warnings.warn("the module is in training mode; call eval() first", CircletWarning, 2)
    program = export(mod, args, kwargs, dynamic_shapes, strict)
    model = _announced(*convert_program(program, settings), settings)
    if verify:
        _raise_any(mismatches(model, program, mod, settings))
    return model


def convert_from_exported_program(
    exported_program: torch.export.ExportedProgram,
    config: Config = None,
    *,
    verify: bool = False,
    **options: Unpack[Options],
) -> CircleModel:
    """Converts what `torch.export.export` gave."""
    settings = settings_of(config, options)
    model = _announced(*convert_program(exported_program, settings), settings)
    if verify:
        _raise_any(mismatches(model, exported_program, exported_program.module(), settings))
    return model


def convert_from_pt2(
    pt2_path: StrPath, config: Config = None, *, verify: bool = False, **options: Unpack[Options]
) -> CircleModel:
    """Converts what `torch.export.save` wrote. Only `verify` needs PyTorch."""
    settings = settings_of(config, options)
    model = _announced(*_native.convert(pt2_path, settings), settings)
    if verify:
        import torch

        program = torch.export.load(Path(pt2_path))
        _raise_any(mismatches(model, program, program.module(), settings))
    return model


def settings_of(config: Config, options: Options) -> dict[str, Any]:
    """Every option, in the form that the native half takes."""
    for name in options.keys() - _DEFAULTS.keys():
        raise TypeError(f"there is no option {name!r}; the options are {', '.join(_DEFAULTS)}")
    settings: dict[str, Any] = {**_DEFAULTS, **options}
    for name in ["rules", "enable", "disable", "channels_last"]:
        is_one = isinstance(settings[name], str | PathLike)
        settings[name] = [settings[name]] if is_one else list(settings[name])
    settings["sizes"] = list(dict(settings["sizes"]).items())
    config = config or CompileConfigV1()
    settings["config"] = config if isinstance(config, str | PathLike) else config.to_dict()
    return settings


def export(
    module: torch.nn.Module,
    args: tuple[Any, ...],
    kwargs: dict[str, Any] | None,
    dynamic_shapes: Any,
    strict: bool,
) -> torch.export.ExportedProgram:
    import torch

    with torch.no_grad():
        return torch.export.export(
            module, args, kwargs, dynamic_shapes=dynamic_shapes, strict=strict
        )


def convert_program(
    program: torch.export.ExportedProgram, settings: Mapping[str, Any]
) -> tuple[bytes, list[str]]:
    import torch

    with tempfile.TemporaryDirectory(prefix="circlet-") as folder:
        path = Path(folder, "model.pt2")
        torch.export.save(program, path)
        return _native.convert(path, settings)


def _announced(circle: bytes, notices: list[str], settings: Mapping[str, Any]) -> CircleModel:
    for notice in notices:
        warnings.warn(notice, CircletWarning, 3)
    return CircleModel(circle, rules=settings["rules"])


def _raise_any(lines: list[str]) -> None:
    if lines:
        advice = "circlet.compare() finds the module at fault."
        raise MismatchError("\n".join(["the results are not PyTorch's", *lines, advice]))
