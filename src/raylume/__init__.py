"""Real-time 3D on the CPU alone: a ray caster, a ray tracer and a rasteriser."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from raylume.errors import RaylumeError, RaylumeWarning
from raylume.formats import load
from raylume.formats.quake.packed import pack
from raylume.query import answers
from raylume.query.walkers import Walker
from raylume.rendering import cast_rays, closest_points, occluded, one_bit, render, render_batch
from raylume.rendering.sprite_tables import sprite_table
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
    from raylume.hosts.film import animate
    from raylume.hosts.notebook import show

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
    "load",
    "occluded",
    "one_bit",
    "pack",
    "render",
    "render_batch",
    "show",
    "sprite_table",
]

BaseScene.answers, BaseScene._render = answers, render
_HOSTS = {"animate": "film", "show": "notebook"}


if not TYPE_CHECKING:  # Seeing this, a type checker would allow any name.

    def __getattr__(name: str) -> Any:
        """Few programs need a host, so the rest are spared the import."""
        if name in _HOSTS:
            return getattr(import_module(f"raylume.hosts.{_HOSTS[name]}"), name)
        raise AttributeError(f"module 'raylume' has no attribute {name!r}")


if find_spec("gymnasium"):
    import_module("raylume.hosts.gym")
