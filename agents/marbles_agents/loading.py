"""Until advice imports it from `spec`."""

from .spec import load

__all__ = ["load"]
