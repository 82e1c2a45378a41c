"""From what rules have set of a part to the rows that engines draw and queries ask."""

from raylume.games.scene.cells import put_fixture
from raylume.games.scene.data import BODY, DOOR, LIGHT, SPRITE, Facts, Status, Store
from raylume.query.contacts import NOTHING
from raylume.query.solids import is_solid_body
from raylume.scenes.grid import EYE_HEIGHT
from raylume.scenes.posing import Affine, after, along
from raylume.simd import (
    INF,
    PI,
    Array,
    Vec3,
    atan2,
    cos,
    cross,
    dot,
    floor,
    inline,
    length,
    maximum,
    routine,
    sin,
    unit,
)
from raylume.world.billboards import level_east
from raylume.world.data import HIDDEN, LIQUID, NONE, LightRecord
from raylume.world.encoding import decoded
from raylume.world.placing import bounds_of

RADIANS = PI / 180


@routine
def turn(store: Store, index: int) -> None:
    """Work out its axes: scale, then rotate by degrees about x, y and z in turn."""
    status = store.world.parts[index]
    angles, scale, matrix = status.rotation * RADIANS, status.scale, status.matrix
    cx, cy, cz = cos(angles.x), cos(angles.y), cos(angles.z)
    sx, sy, sz = sin(angles.x), sin(angles.y), sin(angles.z)
    matrix.x = Vec3(cy * cz, cy * sz, -sy) * scale.x
    matrix.y = Vec3(sx * sy * cz - cx * sz, sx * sy * sz + cx * cz, sx * cy) * scale.y
    matrix.z = Vec3(cx * sy * cz + sx * sz, cx * sy * sz - sx * cz, cx * cy) * scale.z
    place(store, index)


@routine
def move(store: Store, index: int, position: Vec3) -> None:
    """Its walker, if it has one, goes too."""
    facts = store.shared.facts[index]
    if not length(position) < INF:
        raise ValueError("this position is not finite")
    if facts.kind >= DOOR:
        position = Vec3(floor(position.x) + 0.5, floor(position.y) + 0.5, EYE_HEIGHT)
    store.world.parts[index].matrix.origin = position
    if facts.walker != NONE:
        walker = store.walkers[facts.walker]
        walker.position, walker.ground = position + store.world.up * walker.eye_height, NOTHING
    place(store, index)


@routine
def paint(store: Store, first: int, material: int) -> None:
    if not 0 <= material < len(store.world.materials):
        raise ValueError("a material must be another thing's")
    for facts in family_of(store, first):
        for slot in slots_of(store, facts):
            slot.material = material


@inline
def family_of(store: Store, first: int) -> Array:
    """The facts of a part and of all that it holds."""
    return store.shared.facts[first : maximum(store.shared.facts[first].end, first)]


@inline
def slots_of(store: Store, facts: Facts) -> Array:
    first = store.world.bodies[facts.row].first_slot if facts.slot_count else 0
    return store.world.slots[first : first + facts.slot_count]


@inline
def light_of_color(store: Store, color: int) -> Vec3:
    levels = Vec3(color >> 16 & 255, color >> 8 & 255, color & 255) / 255
    return decoded(levels, store.world.air.encoding)


@routine
def place(store: Store, first: int) -> None:
    """A part, and all that it holds."""
    world, everyones = store.world, store.shared.facts
    for index in range(first, everyones[first].end):
        facts, status, own = everyones[index], world.parts[index], everyones[index].own
        if facts.kind >= DOOR:
            put_fixture(store, facts, status)
            continue
        axes, holder, is_hidden, passage = Affine(own.x, own.y, own.z, own.origin), index, False, 0
        while holder != NONE:
            above, setting = everyones[holder], world.parts[holder]
            axes = after(above.outer, after(setting.matrix, after(above.inner, axes)))
            is_hidden |= not (setting.is_present and setting.is_visible)
            passage |= setting.passage
            holder = above.parent
        if facts.kind == LIGHT:
            _place_light(world.lights[facts.row], status, axes, is_hidden)
            continue
        body = world.bodies[facts.row]
        was_solid = is_solid_body(body)
        body.axis_x, body.axis_y, body.axis_z, body.position = axes
        body.is_hidden, body.passage = is_hidden, passage
        if facts.kind == SPRITE:
            _place_sprite(store, facts, status, axes, is_hidden)
        if was_solid or is_solid_body(body) or passage & LIQUID:
            world.is_top_stale, world.steps_goal = True, NONE


@inline
def _place_light(lamp: LightRecord, status: Status, axes: Affine, is_hidden: bool) -> None:
    at, way = axes.origin, along(axes, status.direction)
    if lamp.follows_camera:
        at, way = status.matrix.origin, status.direction
    lamp.place, lamp.axis = -unit(way) if lamp.is_sun else at, unit(way)
    lamp.color, lamp.is_hidden = status.light * status.intensity, is_hidden


@inline
def _place_sprite(
    store: Store, facts: Facts, status: Status, axes: Affine, is_hidden: bool
) -> None:
    """It stays upright: its axes only resize it, and turn it about the up."""
    world, animation = store.world, store.shared.animations[status.animation]
    sprite, up, east = world.sprites[world.bodies[facts.row].sprite], world.up, level_east(world.up)
    across, taller = along(axes, east), maximum(length(along(axes, up)), 1e-9)
    texel = maximum(status.height, 1e-9) / facts.texture_height
    stretch = facts.width / facts.texture_width / texel if facts.width else 1.0
    sprite.position = axes.origin + up * (status.elevation * taller)
    sprite.scale = 0.0 if is_hidden else texel * taller
    sprite.stretch = stretch * maximum(length(across), 1e-9) / taller
    sprite.reach = facts.widest_texture * sprite.stretch / 2
    sprite.facing = status.facing * RADIANS + atan2(dot(across, cross(up, east)), dot(across, east))
    sprite.texture, sprite.frames = animation.first, animation.frames
    sprite.frame, sprite.fps = status.frame, status.fps
    sprite.start, sprite.plays_once = status.start, status.plays_once


@routine
def middle_of(store: Store, first: int) -> Vec3:
    """Of what a part shows, or else its position."""
    world, total, count = store.world, Vec3(0.0, 0.0, 0.0), 0
    for facts in family_of(store, first):
        if BODY <= facts.kind <= SPRITE and world.bodies[facts.row].kind != HIDDEN:
            total, count = total + bounds_of(world, world.bodies[facts.row])[0], count + 1
    return total / count if count else world.parts[first].matrix.origin
