"""A packet of rays against one body."""

from raylume.engines.trace.clouds import meet_cloud
from raylume.engines.trace.data import SEALED_ROOM, Probe, Scratch, Tracer
from raylume.engines.trace.triangles import keep_hits, meet_mesh
from raylume.query.shapes import (
    Crossing,
    is_outside,
    meet_box,
    meet_plane,
    meet_round_sphere,
    meet_shape,
    misses_round_sphere,
    slot_of,
    way_out,
)
from raylume.query.wrapping import meet_holed_shape
from raylume.simd import any_of, inline, routine, select
from raylume.world.attributes import material_of
from raylume.world.data import MESH, PLANE, SPHERE
from raylume.world.placed import Placed

ALL_LANES = -1


@inline
def meet_body(
    stage: Tracer, scratch: Scratch, placed: Placed, probe: Probe, lanes: int, is_shadow: bool
) -> None:
    """Only the rays whose bit is set in `lanes` need be tried."""
    if placed.kind < MESH:
        _meet_shape(stage, placed, probe, is_shadow)
    elif placed.kind == MESH:
        meet_mesh(stage, placed, probe, lanes, is_shadow)
    else:
        meet_cloud(stage, scratch, placed, probe, is_shadow)


@inline
def _meet_shape(stage: Tracer, placed: Placed, probe: Probe, is_shadow: bool) -> None:
    """Each branch reads the rays itself. Held across the branches, they overflow the registers."""
    sides = placed.sides
    if placed.has_holes or not (placed.is_plain or placed.kind == PLANE):
        _meet_any_shape(stage, placed, probe, is_shadow)
    elif placed.kind == SPHERE:
        if not misses_round_sphere(placed, probe.origin, probe.direction, probe.distance):
            found = meet_round_sphere(placed, probe.origin, probe.direction, probe.distance, sides)
            _keep(stage, placed, probe, found, is_shadow)
    elif placed.kind == PLANE:
        found = meet_plane(placed, probe.origin, probe.direction, probe.distance, sides)
        _keep(stage, placed, probe, found, is_shadow)
    elif placed.role == SEALED_ROOM and not is_shadow:
        distance, face = way_out(placed, probe.origin, probe.direction)
        ending = abs(distance), face + placed.first_slot
        probe.distance, probe.slot = select(
            abs(distance) < probe.distance, ending, (probe.distance, probe.slot)
        )
    elif not (is_shadow and _stays_inside(placed, probe)):
        through = meet_box(placed, probe.origin, probe.direction, probe.distance, sides)
        _keep(stage, placed, probe, through, is_shadow)


@routine
def _meet_any_shape(stage: Tracer, placed: Placed, probe: Probe, is_shadow: bool) -> None:
    world, origin, direction, limit = stage.world, probe.origin, probe.direction, probe.distance
    if placed.has_holes:
        found = meet_holed_shape(world, placed, origin, direction, limit, placed.sides)
    else:
        found = meet_shape(placed, origin, direction, limit, placed.sides)
    _keep(stage, placed, probe, found, is_shadow)
    probe.face = select(found[0], found[2], probe.face)


@inline
def _keep(stage: Tracer, placed: Placed, probe: Probe, crossing: Crossing, is_shadow: bool) -> None:
    is_hit, distance, face = crossing
    if any_of(is_hit):
        material = material_of(stage.world, placed.first_slot)
        keep_hits(probe, is_hit, distance, slot_of(placed, face), material, is_shadow)


@inline
def _stays_inside(box: Placed, probe: Probe) -> bool:
    """Whether all the live rays begin and end within a box, as those to a room's lamp do."""
    is_live = probe.distance > 0
    if any_of(is_outside(box, probe.origin) & is_live):
        return False
    return not any_of(is_outside(box, probe.origin + probe.direction * probe.distance) & is_live)
