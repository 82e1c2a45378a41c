"""Quake's files: maps, archives, textures, models and sprites, and our own packed maps."""

from raylume.formats.quake.opening import read

__all__ = ["read"]
