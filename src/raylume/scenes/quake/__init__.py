"""Quake maps."""

from raylume.scenes.quake.map import QuakeMap

__all__ = ["QuakeMap"]
