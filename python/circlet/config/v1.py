"""Version 1.0 of TICO's settings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .. import _native
from ..errors import OptionError


@dataclass
class CompileConfigV1:
    legalize_causal_mask_value: bool = False
    remove_constant_input: bool = False
    convert_lhs_const_mm_to_fc: bool = False
    convert_rhs_const_mm_to_fc: bool = True
    convert_single_batch_lhs_const_bmm_to_fc: bool = False
    convert_expand_to_slice_cat: bool = False
    eliminate_rank_round_trip: bool = False
    circle_optimize: bool = True

    def get(self, name: str) -> bool | None:
        return self.to_dict().get(name)

    def set(self, name: str, enabled: bool) -> None:
        setattr(self, name, enabled)

    def __setattr__(self, name: str, enabled: bool) -> None:
        if not isinstance(enabled, bool):
            raise OptionError(f"`{name}` must be True or False, not {enabled!r}")
        _native.check_setting(name)
        super().__setattr__(name, enabled)

    def to_dict(self) -> dict[str, bool]:
        return dict(vars(self))

    @classmethod
    def from_dict(cls, config_dict: Mapping[str, Any]) -> CompileConfigV1:
        settings = dict(config_dict)
        config = get_default_config(str(settings.pop("version", "1.0")))
        for name, enabled in settings.items():
            config.set(name, enabled)
        return config


def get_default_config(version: str = "1.0") -> CompileConfigV1:
    if version != "1.0":
        raise OptionError(f'there is no version {version!r} of the settings, only "1.0"')
    return CompileConfigV1()
