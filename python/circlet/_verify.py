"""Running a converted model against PyTorch."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ._model import Array, CircleModel, Port, as_array, leaves
from .errors import MismatchError, OptionError

if TYPE_CHECKING:
    import torch


def cloned(tree: Any) -> Any:
    """A copy of arguments, which a module may write to."""
    import torch
    from torch.utils._pytree import tree_map_only

    return tree_map_only(torch.Tensor, lambda tensor: tensor.detach().clone(), tree)


def mismatches(
    model: CircleModel,
    program: torch.export.ExportedProgram,
    module: torch.nn.Module,
    settings: Mapping[str, Any],
) -> list[str]:
    """A line for each output that is not the module's, on the program's example inputs."""
    import torch

    if program.example_inputs is None:
        raise OptionError("the program holds no example inputs to verify it on")
    values = dict(program.state_dict) | _user_inputs(program)
    inputs = [_encoded(values[port.name], port, settings) for port in model.inputs]
    # Only a second call shows whether the first left the right state.
    calls = ["", " on the second call"] if model.state else [""]
    module = copy.deepcopy(module) if model.state else module
    lines: list[str] = []
    for call in calls:
        args, kwargs = cloned(program.example_inputs)
        with torch.no_grad():
            expected = list(leaves(module(*args, **kwargs)))
        # Inputs that the model writes to come after its own results.
        results = zip(model.outputs, leaves(model(*inputs)), expected, strict=False)
        found = ((port, _difference(got, wanted, port, settings)) for port, got, wanted in results)
        lines = lines or [f"the output {port.name!r} {why}{call}" for port, why in found if why]
    model.reset()
    return lines


def _user_inputs(program: torch.export.ExportedProgram) -> dict[str, Any]:
    from torch.export.graph_signature import InputKind
    from torch.utils._pytree import tree_leaves

    specs = program.graph_signature.input_specs
    names = [spec.arg.name for spec in specs if spec.kind == InputKind.USER_INPUT]
    return dict(zip(names, tree_leaves(program.example_inputs), strict=True))


def _laid_out(value: Any, port: Port, settings: Mapping[str, Any]) -> Array:
    array = as_array(value)
    is_nhwc = array.ndim == 4 and {"all", port.name} & set(settings["channels_last"])
    return array.transpose(0, 2, 3, 1) if is_nhwc else array


def _encoded(value: Any, port: Port, settings: Mapping[str, Any]) -> Array:
    array = _laid_out(value, port, settings)
    if port.quantization and array.dtype.kind == "f":
        (scale, zero_point), limits = port.quantization, np.iinfo(port.dtype)
        array = np.clip(np.rint(array / scale) + zero_point, limits.min, limits.max)
    encoded = np.asarray(array, port.dtype)
    if array.dtype.kind in "iu" and not np.array_equal(encoded, array):
        raise MismatchError(f"the example for {port.name!r} has numbers beyond {port.dtype}")
    return encoded


def _difference(found: Array, value: Any, port: Port, settings: Mapping[str, Any]) -> str | None:
    wanted = _laid_out(value, port, settings)
    if found.shape != wanted.shape:
        return f"has the shape {found.shape}, not {wanted.shape}"
    if wanted.dtype.kind == "f":
        step, zero_point = port.quantization or (0.0, 0)
        found, wanted = found.astype(np.float64), wanted.astype(np.float64)
        found = (found - zero_point) * (step or 1)
        # A mask's huge numbers set no scale.
        scale = np.abs(wanted).max(initial=0, where=np.abs(wanted) < 1e30)
        slack = _tolerance(value, settings) * scale + step + 1e-6
        agrees = np.isclose(found, wanted, rtol=1e-3, atol=slack, equal_nan=True)
    else:
        agrees = found == wanted
    wrong = np.flatnonzero(~agrees)
    if not wrong.size:
        return None
    first = f"element {wrong[0]} is {found.flat[wrong[0]]:.7g}, not {wanted.flat[wrong[0]]:.7g}"
    return f"differs in {wrong.size} of {found.size} elements: {first}"


def _tolerance(value: Any, settings: Mapping[str, Any]) -> float:
    """PyTorch rounds each step of a half-precision model, and the file does not."""
    import torch

    if settings["tolerance"] is not None:
        return float(settings["tolerance"])
    return max(1e-4, 8 * torch.finfo(torch.as_tensor(value).dtype).eps)
