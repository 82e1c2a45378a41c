"""The one entry point: picks the engine and splits the frame between threads."""

from raylume.rendering.api import render, render_batch
from raylume.rendering.one_bit import one_bit

__all__ = ["one_bit", "render", "render_batch"]
