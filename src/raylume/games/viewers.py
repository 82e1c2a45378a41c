"""Which way of moving about suits which scene."""

from typing import Any

from raylume.games.game import Activity
from raylume.games.orbit import orbit_viewer
from raylume.games.walk_grid import grid_viewer
from raylume.games.walk_map import map_viewer
from raylume.rendering.engines import OwnWorld
from raylume.scenes.camera import Camera
from raylume.scenes.grid import GridLevel
from raylume.scenes.quake.map import QuakeMap


def viewer_for(scene: Any, own: OwnWorld, camera: Camera) -> Activity:
    """Walking needs the scene's own engine; with another, one flies."""
    world = own.live.world
    if isinstance(scene, GridLevel) and not own.live.as_triangles:
        return grid_viewer(world.grid.value, camera)
    if isinstance(scene, QuakeMap) and not own.live.as_triangles:
        return map_viewer(scene, world.bsp.value, camera)
    return orbit_viewer(scene, camera)
