"""Real-time 3D on the CPU alone: a ray caster, a ray tracer, a path tracer and a rasteriser."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from raylume.importing import LazyModule, after_import, no_collection

with no_collection():
    from raylume.errors import RaylumeError, RaylumeWarning
    from raylume.formats import load
    from raylume.rendering import one_bit, render, render_batch
    from raylume.scenes.base import BaseScene
    from raylume.scenes.camera import Camera
    from raylume.scenes.cameras import Cameras
    from raylume.scenes.clouds import Lines, Points
    from raylume.scenes.environment import Environment
    from raylume.scenes.frame import Frame
    from raylume.scenes.grid import GridLevel
    from raylume.scenes.grid_objects import MapLayer, MapObject, MapTile
    from raylume.scenes.grid_parts import Door, SlidingWall, Tiles, Wall
    from raylume.scenes.keys import Key
    from raylume.scenes.lights import PointLight, SpotLight, Sun
    from raylume.scenes.materials import Checker, Fog, Material, Sampler, Sky
    from raylume.scenes.meshes import Mesh
    from raylume.scenes.quake import QuakeMap
    from raylume.scenes.quake.works import MapEntity
    from raylume.scenes.scene import Scene
    from raylume.scenes.shapes import Box, Capsule, Cylinder, Plane, Sphere
    from raylume.scenes.sprites import Flipbook, Sprite
    from raylume.scenes.things import Group

if TYPE_CHECKING:
    from raylume.formats.quake.packed import pack
    from raylume.hosts.baselines import for_sb3
    from raylume.hosts.film import animate
    from raylume.hosts.notebook import show
    from raylume.hosts.playing import play
    from raylume.hosts.preparing import prepare
    from raylume.query.walkers import Walker
    from raylume.rendering.closest import closest_points
    from raylume.rendering.rays import cast_rays, occluded
    from raylume.rendering.sprite_tables import sprite_table

__all__ = [
    "Box",
    "Camera",
    "Cameras",
    "Capsule",
    "Checker",
    "Cylinder",
    "Door",
    "Environment",
    "Flipbook",
    "Fog",
    "Frame",
    "GridLevel",
    "Group",
    "Key",
    "Lines",
    "MapEntity",
    "MapLayer",
    "MapObject",
    "MapTile",
    "Material",
    "Mesh",
    "Plane",
    "PointLight",
    "Points",
    "QuakeMap",
    "RaylumeError",
    "RaylumeWarning",
    "Sampler",
    "Scene",
    "Sky",
    "SlidingWall",
    "Sphere",
    "SpotLight",
    "Sprite",
    "Sun",
    "Tiles",
    "Walker",
    "Wall",
    "animate",
    "cast_rays",
    "closest_points",
    "for_sb3",
    "load",
    "occluded",
    "one_bit",
    "pack",
    "play",
    "prepare",
    "render",
    "render_batch",
    "show",
    "sprite_table",
]

_LAZY = {
    "Walker": "query.walkers",
    "animate": "hosts.film",
    "cast_rays": "rendering.rays",
    "closest_points": "rendering.closest",
    "for_sb3": "hosts.baselines",
    "occluded": "rendering.rays",
    "pack": "formats.quake.packed",
    "play": "hosts.playing",
    "prepare": "hosts.preparing",
    "show": "hosts.notebook",
    "sprite_table": "rendering.sprite_tables",
}
"""Names that many programs never use, and so are imported only when they are asked for."""

if not TYPE_CHECKING:  # Seeing this, a type checker would allow any name.

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'raylume' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"raylume.{_LAZY[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})


BaseScene.answers, BaseScene._render = LazyModule("raylume.query.answers"), render
after_import("gymnasium", lambda: import_module("raylume.hosts.gym"))
