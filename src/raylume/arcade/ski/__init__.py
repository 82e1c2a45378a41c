"""Endless skiing, on the rasteriser."""

from raylume.arcade.ski.rules import game

__all__ = ["game"]
