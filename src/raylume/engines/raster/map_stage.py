"""Sets the rasteriser up for a Quake map."""

from typing import ClassVar

import numpy as np

from raylume.engines.raster import world
from raylume.engines.raster.band import REFUSALS, WIDTH, count_parts
from raylume.engines.raster.data import TILE, Cached, MapRasteriser, Pieces, Polygon, Scratch, State
from raylume.engines.raster.things import refitted_things, thing_scratch
from raylume.engines.stage import Stage, nothing_to_update
from raylume.scenes.quake.pictures import FENCE, MIP_LEVELS
from raylume.world.bsp import ROW_PADDING
from raylume.world.live import LiveWorld

_SMALLEST_CACHE, _CACHE_PER_PIXEL, _LARGEST_CACHE = 2 << 20, 20, 12 << 20
"""In texels. The largest face fits at its smallest mip level, and a few turns of the view fit."""


class MapStage(Stage):
    refusals: ClassVar = REFUSALS
    pixels_per_thread = 250_000

    def pack(self, live: LiveWorld) -> MapRasteriser:
        return MapRasteriser(live.packed, nothing_to_update, count_parts, world.prepare, world.draw)

    def refitted(self, live: LiveWorld, scratch: Scratch) -> Scratch:
        return scratch._replace(things=refitted_things(live.world, scratch.things))

    def scratch(self, live: LiveWorld, width: int, height: int) -> Scratch:
        bsp = live.world.bsp.value
        faces = bsp.faces
        lit = faces[(faces["layers"] > 0) | (faces["kind"] <= FENCE)]
        return Scratch(
            State.of(cache_head=1),
            Polygon.zeros(),
            Pieces.zeros(),
            node_seen=np.zeros(len(bsp.nodes), np.uint8),
            leaf_seen=np.zeros(len(bsp.leaves), np.uint8),
            face_stamps=np.zeros(len(faces), np.int64),
            fences=np.zeros(len(faces), np.int32),
            outline=np.zeros((2 * faces["corners"].max() + 2, 3)),
            edges=np.zeros((2, height + 2 * WIDTH), np.int32),
            open_ends=np.zeros((2, height + 2 * WIDTH), np.int32),
            gaps=np.zeros((width + 4, height), np.uint16),
            cached=Cached.zeros(len(faces), MIP_LEVELS),
            cache=_touched(
                np.clip(_CACHE_PER_PIXEL * width * height, _SMALLEST_CACHE, _LARGEST_CACHE)
            ),
            tiles=np.zeros((MIP_LEVELS + 1, TILE * (TILE + ROW_PADDING) + WIDTH), np.int32),
            luxels=np.zeros(
                ((lit["width"] + 2) * (lit["height"] + 3)).max(initial=0) + 4 * WIDTH, np.int32
            ),
            nearness=np.zeros(width * height + WIDTH, np.float32),
            things=thing_scratch(live.world, width, height),
        )


def _touched(count: int) -> np.ndarray:
    """Written to now, so that no later frame waits for the system to find the memory."""
    return np.full(count, 0, np.int32)
