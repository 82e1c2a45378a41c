"""Sets the path tracer up for a world."""

from typing import Any

import numpy as np

from raylume.engines.path import frame
from raylume.engines.path.data import (
    PATHS,
    ROOM,
    TILE,
    Cluster,
    Emitter,
    Front,
    Lighting,
    Lights,
    Paths,
    PathTracer,
    Scratch,
    Starts,
)
from raylume.engines.path.light_tree import node_count
from raylume.engines.path.scattering import scatter_in_detail, scatter_plainly
from raylume.engines.stage import Stage
from raylume.film.tallies import LUMINANCE
from raylume.query.ray_scene import ray_scene_of
from raylume.query.wave import new_wave
from raylume.scenes.frame import Tally
from raylume.simd import kernel
from raylume.world.data import MESH, LightRecord, World
from raylume.world.live import LiveWorld
from raylume.world.optics import LAMBERTIAN
from raylume.world.placed import Placed

_RAYS = 1 << 26
"""About how many rays a picture casts, which decides how good its trees are made."""
_CELL_ROWS = 128
_NO_CELLS = np.zeros((1, 1), np.float32), 0.0


@kernel
def _relist(stage: PathTracer) -> None:
    frame.relist(stage)


class PathStage(Stage):
    pixels_per_thread = 1_000
    takes_samples = writes_linear = keeps_tallies = True

    def __init__(self, live: LiveWorld) -> None:
        super().__init__(live)
        self._pixels: Any = None
        self._cells = _NO_CELLS

    def pack(self, live: LiveWorld) -> PathTracer:
        world = live.world
        is_plain = (world.materials["details"] == LAMBERTIAN).all()
        stage = PathTracer(
            world=live.packed,
            scene=ray_scene_of(live, _RAYS),
            lights=self._lights(live),
            scatter=scatter_plainly if is_plain else scatter_in_detail,
            update=frame.update,
            count_parts=frame.count_parts,
            prepare=frame.prepare,
            draw=frame.draw,
        )
        _relist(stage)
        return stage

    def _lights(self, live: LiveWorld) -> Lights:
        world = live.world
        environment = live.environment
        if (pixels := environment and environment.pixels) is not self._pixels:
            self._pixels = pixels
            self._cells = _NO_CELLS if pixels is None else _cell_chances(pixels)
        (chances, power), glowing = self._cells, _glowing_faces(world)
        room = len(world.lights) + 1 + glowing
        summary = Lighting.of(
            environment_power=power * (environment.strength if environment else 0),
            has_clear_blockers=len(world.lights) and world.materials["lets_through"].any(),
            has_glow=glowing > 0,
        )
        return Lights(
            summary=summary,
            emitters=Emitter.zeros(room),
            ends=np.zeros(room, np.float32),
            nodes=Cluster.zeros(node_count(room)),
            order=np.zeros(room, np.int64),
            is_listed=np.zeros(len(world.bodies), np.uint8),
            cell_chances=chances,
            cell_ends=np.cumsum(chances, dtype=float).astype(np.float32),
        )

    def scratch(self, live: LiveWorld, width: int, height: int) -> Scratch:
        first, second, shadows = (Front(new_wave(PATHS), Paths.zeros()) for _ in range(3))
        order, tallies = np.zeros((2, ROOM), np.int32), Tally.zeros(TILE * TILE)
        scratch = Scratch(None, None, first, second, shadows, Starts.zeros(), order, tallies)
        return self.refitted(live, scratch)

    def refitted(self, live: LiveWorld, scratch: Scratch) -> Scratch:
        placed, lights = (
            Placed.zeros(len(live.world.bodies)),
            LightRecord.zeros(len(live.world.lights)),
        )
        return scratch._replace(placed=placed, lights=lights)


def _glowing_faces(world: World) -> int:
    """At least as many as there are emitters among the bodies."""
    materials, details = world.materials, world.optics.value.details
    glows = (materials["emission"] + details["emission"][materials["details"]]).any(axis=1)
    bodies = world.bodies[
        np.unique(world.slots["body"][glows[world.slots["material"]]]) if len(world.bodies) else []
    ]
    models = bodies["model"][bodies["kind"] == MESH]
    return 12 * len(bodies) + int(world.meshes.models["face_count"][models].sum())


def _cell_chances(pixels: np.ndarray) -> tuple[np.ndarray, float]:
    """For cells of an environment's picture, and its power.

    Bounces find even light best by themselves, so only what outshines the mean is sought.
    """
    brightness = pixels @ np.array(LUMINANCE, np.float32)
    for axis, most in enumerate((_CELL_ROWS, 2 * _CELL_ROWS)):
        count = min(most, brightness.shape[axis])
        edges = np.arange(count) * brightness.shape[axis] // count
        sizes = np.diff(edges, append=brightness.shape[axis])
        brightness = np.add.reduceat(brightness, edges, axis) / np.expand_dims(sizes, 1 - axis)
    areas = np.sin((np.arange(len(brightness)) + 0.5) * np.pi / len(brightness))[:, None]
    areas = areas / (areas.sum() * brightness.shape[1])
    excess = np.maximum(brightness - 1.001 * (brightness * areas).sum(), 0) * areas
    power = float(excess.sum())
    return (np.float32(excess / power), power) if power > 0 else _NO_CELLS  # type: ignore[return-value]
