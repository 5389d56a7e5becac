"""The places from which TICO's users import. Each name is also in `circlet` itself."""

from . import convert, model

__all__ = ["convert", "model"]
