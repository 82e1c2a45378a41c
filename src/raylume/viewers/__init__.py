"""Ways of moving about a scene that is not a game."""

from functools import partial
from typing import Any

import raylume as rl
from raylume.games import Viewer
from raylume.viewers.orbit import orbit_viewer
from raylume.viewers.walk_grid import grid_viewer
from raylume.viewers.walk_map import map_viewer


def viewer(scene: Any, camera: rl.Camera | None = None, engine: Any = None) -> Viewer:
    """Walking needs the scene's own engine; with another, one flies."""
    start: Any = orbit_viewer
    if isinstance(scene, rl.GridLevel) and engine in (None, "cast"):
        start = grid_viewer
    if isinstance(scene, rl.QuakeMap) and engine in (None, "raster"):
        start = map_viewer
    camera = camera or scene.camera
    return Viewer(scene, camera, engine, partial(start, scene, camera))
