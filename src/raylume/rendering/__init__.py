"""The one entry point: picks the engine and splits the frame between threads."""

from raylume.rendering.api import render, render_batch
from raylume.rendering.closest import closest_points
from raylume.rendering.one_bit import one_bit
from raylume.rendering.rays import cast_rays, occluded

__all__ = ["cast_rays", "closest_points", "occluded", "one_bit", "render", "render_batch"]
