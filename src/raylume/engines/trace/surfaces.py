"""The surface that a packet has met: its normal and its paint, ready for shading."""

import numpy as np

from raylume.engines.trace.data import WIDTH, Path, Scratch, Tracer
from raylume.engines.trace.patches import Patch, mesh_patch, textured_patch
from raylume.engines.trace.shading import Meeting, arrival, shade
from raylume.shading.checker import ANY_AXIS
from raylume.simd import INF, Vec3, inline, routine, row_of, select, splat, unit
from raylume.world.attributes import material_of
from raylume.world.data import BOX, MESH, NONE, PLANE, SPHERE, Placed

_SIDES = np.array([(-1, 0, 0), (1, 0, 0), (0, -1, 0), (0, 1, 0), (0, 0, -1), (0, 0, 1)], np.float32)


@inline
def meet_only_surface(
    stage: Tracer, scratch: Scratch, slot: int, square: int, inward: Path, wanted: int
) -> None:
    """For a packet whose every live ray meets this one. A plain flat one then needs no masks."""
    placed, normal, axis = scratch.placed[stage.world.slots[slot].body], Vec3(0, 0, 0), ANY_AXIS
    if (placed.kind == BOX or placed.kind == PLANE) and not _is_textured(stage, slot):
        normal, axis = flat_normal(placed, slot)
    # With the axis a constant, the compiler drops two thirds of the vector arithmetic.
    if axis == 0:
        shade(stage, scratch, _at_wall(stage, slot, normal, 0, square), inward, wanted)
    elif axis == 1:
        shade(stage, scratch, _at_wall(stage, slot, normal, 1, square), inward, wanted)
    elif axis == 2:
        shade(stage, scratch, _at_wall(stage, slot, normal, 2, square), inward, wanted)
    else:
        meet_surface(stage, scratch, slot, inward, wanted)


@inline
def _at_wall(stage: Tracer, slot: int, normal: Vec3, axis: int, square: int) -> Meeting:
    if not stage.has_glass:  # Nothing else needs to know which way is out.
        normal = Vec3(int(axis == 0), int(axis == 1), int(axis == 2))
    return Meeting(slot, True, Patch(normal, normal, 0.0, Vec3(1, 1, 1), 1.0), axis, square)


@inline
def _is_textured(stage: Tracer, slot: int) -> bool:
    return stage.has_meshes_or_textures and material_of(stage.world, slot).texture != NONE


@routine
def meet_surface(stage: Tracer, scratch: Scratch, slot: int, inward: Path, wanted: int) -> None:
    world, path = stage.world, scratch.paths[0]
    probe, placed = path.probe, scratch.placed[world.slots[slot].body]
    lanes, (point, beam_width) = probe.slot == slot, arrival(path)
    footprint, axis = select(lanes, beam_width, INF), ANY_AXIS
    if stage.has_meshes_or_textures and placed.kind == MESH:
        patch = mesh_patch(stage, placed, slot, probe.direction, probe, footprint)
    else:
        if placed.kind == SPHERE:
            normal = unit(select(lanes, point - placed.center, 0.0))
        else:
            flat, axis = flat_normal(placed, slot)
            normal = splat(flat, WIDTH)
        patch = Patch(
            normal, normal, splat(0.0, WIDTH), splat(Vec3(1, 1, 1), WIDTH), splat(1.0, WIDTH)
        )
        if _is_textured(stage, slot):
            patch = textured_patch(
                world, scratch.view, placed, slot, probe.direction, point, normal, footprint
            )
    shade(stage, scratch, Meeting(slot, lanes, patch, axis, 0), inward, wanted)


@inline
def flat_normal(placed: Placed, slot: int) -> tuple[Vec3, int]:
    """And the world's axis that it lies along, if any."""
    if placed.kind == BOX:
        return row_of(_SIDES, slot - placed.first_slot), (slot - placed.first_slot) >> 1
    size = abs(placed.size)
    return placed.size, 0 if size.x == 1 else 1 if size.y == 1 else 2 if size.z == 1 else ANY_AXIS
