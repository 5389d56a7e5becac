"""Where TICO has the functions that convert."""

from .._convert import convert, convert_from_exported_program, convert_from_pt2

__all__ = ["convert", "convert_from_exported_program", "convert_from_pt2"]
