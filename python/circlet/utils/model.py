"""Where TICO has `CircleModel`."""

from .._model import CircleModel

__all__ = ["CircleModel"]
