"""The one entry point: picks the engine and splits the frame between threads."""

from raylume.rendering.api import render

__all__ = ["render"]
