"""Endless skiing, on the rasteriser."""

from raylume.arcade.ski.looks import game

__all__ = ["game"]
