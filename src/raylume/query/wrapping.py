"""How a texture lies on each shape, and where it leaves holes."""

from raylume.query.shapes import BACK, BOTH, FRONT, TOP, WALL, Crossing, meet_shape, slot_of
from raylume.simd import (
    PI,
    TAU,
    Floats,
    Ints,
    Mask,
    Vec3,
    any_of,
    atan2,
    component,
    fraction,
    greatest,
    inline,
    largest,
    routine,
    select,
    sqrt,
)
from raylume.world.attributes import is_solid_texel, material_of
from raylume.world.data import BOX, CYLINDER, NONE, PLANE, SPHERE, World
from raylume.world.placed import Placed, own_point, own_units, to_own_axes


@routine
def shape_uv(
    world: World, placed: Placed, slot: int, face: Ints, point: Vec3, direction: Vec3
) -> tuple[Floats, Floats, float]:
    """A point's place across and down the texture, and the texture's sides to a world unit.

    A texture wraps a sphere as a map does and a cylinder or a capsule as a label does. It covers
    each side of a box and each end of a cylinder, and repeats on a plane.
    """
    own, rate = own_point(placed, point), own_units(placed)
    if placed.kind == PLANE:
        repeats = material_of(world, slot).texture_rate
        # The eye's share is reduced in float64, so the texture stays sharp far from its origin.
        place = to_own_axes(placed, point) * repeats + fraction(placed.own_eye * repeats)
        return place.x, -place.y, rate * repeats
    if placed.kind == BOX:
        side = slot - placed.first_slot
        u, v = _box_uv(placed, side, own)
        # From inside a room, pictures read the right way round too. Holes must stay where they are.
        outward = component(to_own_axes(placed, direction), side >> 1) * ((side & 1) * 2 - 1)
        if not material_of(world, slot).has_holes:
            u = select(outward < 0, u, 1 - u)
        return u, v, 0.5 / largest(placed.size)
    if placed.kind == SPHERE:
        v = atan2(sqrt(own.x * own.x + own.z * own.z), own.y) * (1 / PI)
        return atan2(own.x, own.z) * (1 / TAU) + 0.5, v, rate * (1 / TAU)
    u, v = atan2(own.y, own.x) * (1 / TAU) + 0.5, 0.5 - own.z * (0.5 / placed.size.z)
    if placed.kind == CYLINDER:
        on_end = 0.5 + own.x * select(face == TOP, 0.5, -0.5), 0.5 - own.y * 0.5
        u, v = select(face == WALL, (u, v), on_end)
    return u, v, rate * (1 / TAU)


@inline
def _box_uv(box: Placed, face: int, own: Vec3) -> tuple[Floats, Floats]:
    axis, sign, scaled = face >> 1, (face & 1) * 2 - 1, own / (box.size * 2 + 1e-30)
    across = scaled.z * -sign if axis == 0 else scaled.x if axis == 1 else scaled.x * sign
    return 0.5 + across, 0.5 + (scaled.z * sign if axis == 1 else -scaled.y)


@routine
def meet_holed_shape(
    world: World, placed: Placed, origin: Vec3, direction: Vec3, limit: Floats, sides: int
) -> Crossing:
    """As `meet_shape`, for a packet, but rays go on through the holes in its textures."""
    first = BACK if sides == BACK else FRONT
    is_hit, distance, face = _meet_solid(world, placed, origin, direction, limit, first)
    if sides == BOTH:
        limit = select(is_hit, 0.0, limit)
        is_behind, far, far_face = _meet_solid(world, placed, origin, direction, limit, BACK)
        distance, face = select(is_hit, (distance, face), (far, far_face))
        is_hit |= is_behind
    return is_hit, distance, face


@routine
def _meet_solid(
    world: World, placed: Placed, origin: Vec3, direction: Vec3, limit: Floats, side: int
) -> Crossing:
    is_hit, distance, face = meet_shape(placed, origin, direction, limit, side)
    point = origin + direction * select(is_hit, distance, 0.0)
    slots = select(is_hit, slot_of(placed, face), NONE)
    while any_of(slots != NONE):
        slot = greatest(slots)
        is_hit &= (slots != slot) | _is_solid(world, placed, slot, face, point, direction)
        slots = select(slots == slot, NONE, slots)
    return is_hit, distance, face


@inline
def _is_solid(
    world: World, placed: Placed, slot: int, face: Ints, point: Vec3, direction: Vec3
) -> Mask:
    material = material_of(world, slot)
    if not material.has_holes:
        return True
    u, v, _ = shape_uv(world, placed, slot, face, point, direction)
    return is_solid_texel(world, placed, material, u, v)
