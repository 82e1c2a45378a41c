"""Which way of moving about suits which scene."""

from typing import Any

from raylume.engines.cast.data import Level
from raylume.engines.raster.data import MapWorld
from raylume.games.game import Activity
from raylume.games.orbit import orbit_viewer
from raylume.games.walk_grid import grid_viewer
from raylume.games.walk_map import map_viewer
from raylume.scenes.camera import Camera


def viewer_for(scene: Any, world: Any, camera: Camera) -> Activity:
    """Walking needs the scene's own engine; with another, one flies."""
    if isinstance(world, Level):
        return grid_viewer(world, camera)
    if isinstance(world, MapWorld):
        return map_viewer(scene, world, camera)
    return orbit_viewer(scene, camera)
