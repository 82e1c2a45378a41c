"""Sets the rasteriser up for a Quake map."""

from typing import Any

import numpy as np

from raylume.engines.raster import world
from raylume.engines.raster.band import WIDTH, count_parts
from raylume.engines.raster.data import (
    LAYER_ROWS,
    RUN_BLOCK,
    Cached,
    LooseFace,
    MapRasteriser,
    Pieces,
    Polygon,
    Run,
    RunBlock,
    Scratch,
    State,
)
from raylume.engines.raster.face_lighting import FINEST_GRID
from raylume.engines.raster.surfaces import cache_size
from raylume.engines.raster.things import refitted_things, thing_scratch
from raylume.engines.stage import Stage, nothing_to_update
from raylume.scenes.quake.lumps import LARGEST_FACE, LUXEL
from raylume.scenes.quake.pictures import MIP_LEVELS
from raylume.world.bsp import ROW_PADDING
from raylume.world.data import LightRecord
from raylume.world.live import LiveWorld
from raylume.world.map_texels import TILE


class MapStage(Stage):
    pixels_per_thread = 250_000

    def pack(self, live: LiveWorld) -> MapRasteriser:
        return MapRasteriser(live.packed, nothing_to_update, count_parts, world.prepare, world.draw)

    def refitted(self, live: LiveWorld, scratch: Scratch) -> Scratch:
        return scratch._replace(things=refitted_things(live.world, scratch.things), **_lamps(live))

    def scratch(self, live: LiveWorld, width: int, height: int) -> Scratch:
        bsp = live.world.bsp.value
        faces, loose = bsp.faces, len(bsp.faces) + int(bsp.movers["faces"].sum())
        across, down = (faces[side].clip(1, LARGEST_FACE // LUXEL) for side in ("width", "height"))
        grid = max(((across + 1) * (down + 1)).max(), FINEST_GRID)
        return Scratch(
            State.of(cache_head=1),
            Polygon.zeros(loose + 2),
            Pieces.zeros(),
            node_seen=np.zeros(len(bsp.nodes), np.uint8),
            leaf_seen=np.zeros(len(bsp.leaves), np.uint8),
            node_stamps=np.zeros(len(bsp.nodes), np.int64),
            leaf_stamps=np.zeros(len(bsp.leaves), np.int64),
            face_stamps=np.zeros(len(faces), np.int64),
            loose=LooseFace.zeros(loose),
            blend_order=np.zeros(loose, np.int64),
            outline=np.zeros((2 * faces["corners"].max() + 2, 3)),
            edges=np.zeros((2, height + 2 * WIDTH), np.int32),
            open_ends=np.zeros((2, height + 2 * WIDTH), np.int32),
            gaps=np.zeros((width + 4, height), np.uint16),
            runs=Run.zeros(width * height),
            rows=RunBlock.zeros(width // RUN_BLOCK + 1, height),
            row_counts=np.zeros(height, np.int32),
            depth_blocks=np.zeros(height, np.int32),
            nearness=_touched(width * height + WIDTH, np.float32),
            depth_row=np.zeros(width + WIDTH, np.float32),
            runs_by_left=np.zeros(width, np.int32),
            layer=np.zeros(LAYER_ROWS * width + WIDTH, np.int32),
            cached=Cached.zeros(len(faces), MIP_LEVELS),
            cache=_touched(cache_size(width * height), np.int32),
            tiles=np.zeros((MIP_LEVELS + 1, TILE * (TILE + ROW_PADDING) + WIDTH), np.int32),
            light_grids=np.zeros((2, grid + 2 * WIDTH), np.int32),
            things=thing_scratch(live.world, width, height),
            **_lamps(live),
        )


def _lamps(live: LiveWorld) -> dict[str, Any]:
    count = len(live.world.lights)
    return {"lamps": LightRecord.zeros(count), "reaching": np.zeros(count, np.int32)}


def _touched(count: int, dtype: type) -> np.ndarray:
    """Written to now, so that no later frame waits for the system to find the memory."""
    return np.full(count, 0, dtype)
