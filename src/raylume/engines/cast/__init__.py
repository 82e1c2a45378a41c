"""The ray caster: one ray a column through a grid, as in Wolfenstein 3D."""

from raylume.engines.cast.stage import CastStage

__all__ = ["CastStage"]
