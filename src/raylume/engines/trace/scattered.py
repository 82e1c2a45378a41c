"""A packet's scattered rays fly through a large mesh's wide tree, twice as fast as one by one."""

import numpy as np

from raylume.engines.trace.data import WIDTH, Rays, Tracer
from raylume.query.flight import fly_in_mesh
from raylume.query.ray_scene import Placement, RayScene, set_placement
from raylume.query.wave import FARTHEST, STACK_ROOM, SmallRoom, Wave, small_wave
from raylume.simd import (
    Vec3,
    inline,
    lane_bits,
    lesser,
    load,
    load_columns,
    local,
    lowest_bit,
    maximum,
    routine,
    splat,
    store,
    store_vectors,
)
from raylume.world.attributes import material_of
from raylume.world.data import NONE
from raylume.world.placed import Placed

_STACKS = WIDTH * STACK_ROOM


@inline
def can_fly(stage: Tracer, model: int) -> bool:
    """Whether a model has a wide tree, and no game has bent it since that was made."""
    wide = stage.wide
    has_tree = model < len(wide.roots) and wide.roots[model] != 0
    return has_tree and wide.bends[model] == stage.forest.bends[model]


@routine
def fly_apart(stage: Tracer, placed: Placed, rays: Rays, lanes: int, is_shadow: bool) -> int:
    """Leave what they find in `rays`. Returns the lanes of shadows that may yet be darker."""
    wave = small_wave(local(SmallRoom, 1)[0], local(np.int64, _STACKS))
    limit = lesser(load(rays.distance, 0, WIDTH), FARTHEST)
    store_vectors(wave.bases, 0, WIDTH, load_columns(rays.origin, 0, limit))
    store_vectors(wave.offsets, 0, WIDTH, splat(Vec3(0, 0, 0), WIDTH))
    store_vectors(wave.directions, 0, WIDTH, load_columns(rays.direction, 0, limit))
    store(wave.distance, 0, limit)
    store(wave.slot, 0, splat(NONE, WIDTH))
    count = 0
    while lanes:
        wave.chosen[count] = lowest_bit(lanes)
        count, lanes = count + 1, lanes & (lanes - 1)

    # The rays are in the mesh's own axes already, so it is the one body of a scene, and unmoved.
    bodies, placements = local(Placed, 1), local(Placement, 1)
    bodies[0], placement = placed, placements[0]
    set_placement(placement, Vec3(0, 0, 0), Vec3(1, 0, 0), Vec3(0, 1, 0), Vec3(0, 0, 1))
    placement.model, placement.first_slot, placement.is_choosy = (
        placed.model,
        placed.first_slot,
        True,
    )
    scene = RayScene(stage.world, stage.forest, bodies, placements, stage.wide, 1)
    fly_in_mesh(scene, wave, 0, wave.chosen[:count], is_shadow)
    return _take_hits(stage, wave, rays, is_shadow)


@inline
def _take_hits(stage: Tracer, wave: Wave, rays: Rays, is_shadow: bool) -> int:
    slots = load(wave.slot, 0, WIDTH)
    store(rays.slot, 0, slots)
    if is_shadow:
        lets_through = material_of(stage.world, maximum(slots, 0)).lets_through
        return lane_bits((slots != NONE) & (lets_through > rays.darkest))
    store(rays.distance, 0, load(wave.distance, 0, WIDTH))
    store(rays.face, 0, load(wave.face, 0, WIDTH))
    store(rays.u, 0, load(wave.u, 0, WIDTH))
    store(rays.v, 0, load(wave.v, 0, WIDTH))
    return 0
