"""Real-time 3D on the CPU alone: a ray caster, a ray tracer and a rasteriser."""

from raylume.errors import RaylumeError
from raylume.formats import load
from raylume.rendering import render
from raylume.scenes.camera import Camera
from raylume.scenes.frame import Frame
from raylume.scenes.grid import GridLevel
from raylume.scenes.grid_parts import Door, Fog, Sprite, Tiles, Wall

__all__ = [
    "Camera",
    "Door",
    "Fog",
    "Frame",
    "GridLevel",
    "RaylumeError",
    "Sprite",
    "Tiles",
    "Wall",
    "load",
    "render",
]
