"""Maps from the Tiled editor."""

from raylume.formats.tiled.level import read

__all__ = ["read"]
