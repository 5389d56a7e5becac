"""From a module, an exported program or a .pt2 file to a `CircleModel`."""

from __future__ import annotations

import tempfile
import warnings
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict

from . import _native
from ._model import CircleModel, Rules, StrPath
from ._modules import Call, ModuleErrors, errors_within
from ._quantize import Calibration, report_of, samples_of
from ._verify import greatest_error, is_quantized, mismatches
from .config import CompileConfigV1
from .errors import CircletWarning, MismatchError, OptionError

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
    pad_outputs: bool
    random: str | None
    sizes: Mapping[str, Sequence[int]]
    weights: int | None
    activations: int | None
    calibrate: Calibration | None
    keep_float: str | Sequence[str]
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
    "pad_outputs": False,
    "random": None,
    "sizes": {},
    "weights": None,
    "activations": None,
    "calibrate": None,
    "keep_float": [],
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
    model = _announced(*convert_program(program, settings))
    if verify:
        _verify(model, program, mod, settings)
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
    model = _announced(*convert_program(exported_program, settings))
    if verify:
        _verify(model, exported_program, exported_program.module(), settings)
    return model


def convert_from_pt2(
    pt2_path: StrPath, config: Config = None, *, verify: bool = False, **options: Unpack[Options]
) -> CircleModel:
    """Converts what `torch.export.save` wrote. Only `verify` needs PyTorch."""
    settings = settings_of(config, options)
    model = _announced(*_convert_file(pt2_path, settings))
    if verify:
        import torch

        program = torch.export.load(Path(pt2_path))
        _verify(model, program, program.module(), settings)
    return model


def settings_of(config: Config, options: Options) -> dict[str, Any]:
    """Every option, in the form that the native half takes."""
    for name in options.keys() - _DEFAULTS.keys():
        raise TypeError(f"there is no option {name!r}; the options are {', '.join(_DEFAULTS)}")
    settings: dict[str, Any] = {**_DEFAULTS, **options}
    for name in ["rules", "enable", "disable", "channels_last", "keep_float"]:
        is_one = isinstance(settings[name], str | PathLike)
        settings[name] = [settings[name]] if is_one else list(settings[name])
    settings["sizes"] = list(dict(settings["sizes"]).items())
    settings["calibrate"] = samples_of(settings["calibrate"])
    for name in ["weights", "activations"]:
        if settings[name] not in (None, 4, 8, 16):
            raise OptionError(f"{name} is a number of bits, such as 8, and not {settings[name]!r}")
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
) -> tuple[CircleModel, list[str]]:
    import torch
    from torch.utils._python_dispatch import is_traceable_wrapper_subclass

    # torchao keeps codes and scales within tensors of its own, which this takes apart.
    if any(map(is_traceable_wrapper_subclass, program.state_dict.values())):
        program = program.run_decompositions({})
    with tempfile.TemporaryDirectory(prefix="circlet-") as folder:
        path = Path(folder, "model.pt2")
        torch.export.save(program, path)
        return _convert_file(path, settings)


def _convert_file(path: StrPath, settings: Mapping[str, Any]) -> tuple[CircleModel, list[str]]:
    circle, notices, quantized = _native.convert(path, settings)
    model = CircleModel(circle, rules=settings["rules"])
    if quantized:
        model.quantization = report_of(quantized)
    return model, notices


def _announced(model: CircleModel, notices: list[str]) -> CircleModel:
    for notice in notices:
        warnings.warn(notice, CircletWarning, 3)
    return model


def settings_within(call: Call, settings: Mapping[str, Any]) -> dict[str, Any]:
    """For a module on its own, without what names the ports and parts of the whole model."""
    own = {**settings, "channels_last": [], "sizes": [], "quantized_io": False, "keep_float": []}
    patterns = [
        name.removesuffix(".*") + end for name in settings["keep_float"] for end in ["", ".*"]
    ]
    if any(fnmatchcase(call.name, pattern) for pattern in patterns):
        return own | {"weights": None, "activations": None, "calibrate": None}
    if settings["calibrate"] is not None:
        own["calibrate"] = samples_of([(call.args, call.kwargs)])
    return own


def module_errors_of(
    model: CircleModel,
    program: torch.export.ExportedProgram,
    module: torch.nn.Module,
    settings: Mapping[str, Any],
) -> ModuleErrors:
    def measure(call: Call) -> float:
        own, part = (
            settings_within(call, settings),
            export(call.module, call.args, call.kwargs, None, False),
        )
        return greatest_error(convert_program(part, own)[0], part, call.module, own)

    whole = Call("", module, *program.example_inputs)
    return errors_within(whole, greatest_error(model, program, module, settings), measure)


def _verify(
    model: CircleModel,
    program: torch.export.ExportedProgram,
    module: torch.nn.Module,
    settings: Mapping[str, Any],
) -> None:
    lines = mismatches(model, program, module, settings)
    model._measure_errors = partial(module_errors_of, model, program, module, settings)
    if lines:
        is_rounded = is_quantized(model, settings)
        advice = str(model.errors) if is_rounded else "circlet.compare() finds the module at fault."
        raise MismatchError("\n".join(["the results are not PyTorch's", *lines, advice]))
