"""How a walker moves. Every move is a sweep, so it never passes through a solid."""

from typing import Any

from raylume.query.contacts import NOTHING, WALKER, Contact, Probe, normalised
from raylume.query.space import Space, Walker, contents_at, foothold_now, sweep, take_foothold
from raylume.scenes.quake.hulls import WATER
from raylume.simd import (
    PI,
    Vec3,
    ceil_int,
    cos,
    cross,
    dot,
    inline,
    length,
    maximum,
    minimum,
    mix,
    routine,
    sin,
)
from raylume.world.billboards import level_east

LEVEL_ENOUGH = 0.7
"""The cosine of the steepest slope that can be walked on: about 45 degrees."""
LONGEST_TICK = 0.05
_BOUNCE = 1e-7
"""A slide leaves a surface at this slope, so that rounding does not bring it back."""
_SWIM_UP, _SINK = 0.4, 0.1
"""As shares of the jump's speed."""
_WATER_DRAG, _GROUND_DRAG = 6.0, 10.0
_NUDGES, _HALVINGS = 12, 14
_NOT_DOWN, _ANY_WAY = 17, 26
"""How many of the ways out are tried."""


@inline
def slide(
    sweep: Any, space: Any, probe: Probe, start: Vec3, motion: Vec3, up: Vec3
) -> tuple[Vec3, bool]:
    """Move along whatever `sweep(space, probe, start, motion)` meets.

    Returns the end, and whether it met a wall. A slope too steep to walk up counts as an upright
    wall, unless `up` is zero.
    """
    wish, earlier, is_blocked = motion, Vec3(0, 0, 0), False
    for _ in range(5):
        contact = sweep(space, probe, start, motion)
        start += motion * contact.fraction
        if contact.kind == NOTHING:
            break
        normal, motion = contact.normal, motion * (1 - contact.fraction)
        if dot(normal, up) < LEVEL_ENOUGH:
            upright, is_blocked = normalised(normal - up * dot(normal, up)), True
            normal = upright if dot(upright, motion) < 0 else normal
        bounce = _BOUNCE * length(motion)
        motion -= normal * (dot(motion, normal) - bounce)
        if dot(motion, earlier) < 0:  # In a crease, only the way along it is left.
            crease = normalised(cross(earlier, normal))
            motion = crease * dot(motion, crease) + (earlier + normal) * bounce
        if dot(motion, wish) <= 0 or dot(normal, normal) == 0:
            break
        earlier = normal
    return start, is_blocked


@routine
def _slide(space: Space, probe: Probe, start: Vec3, motion: Vec3, up: Vec3) -> tuple[Vec3, bool]:
    return slide(sweep, space, probe, start, motion, up)


@inline
def probe_of(walker: Walker, is_escaping: bool) -> Probe:
    return Probe(walker.radius, walker.height / 2, is_escaping)


@inline
def middle_of(walker: Walker, up: Vec3) -> Vec3:
    return walker.position - up * (walker.eye_height - walker.height / 2)


@inline
def put_middle(walker: Walker, up: Vec3, middle: Vec3) -> None:
    walker.position = middle + up * (walker.eye_height - walker.height / 2)


@inline
def is_clear(space: Space, walker: Walker, middle: Vec3) -> bool:
    return not sweep(space, probe_of(walker, True), middle, Vec3(0, 0, 0)).is_stuck


@routine
def step_walker(space: Space, walker: Walker, wish: Vec3, dt: float, jumps: bool) -> None:
    """Walk at the velocity `wish` for `dt` seconds. Its upward part counts only afloat."""
    was_solid, walker.is_solid, walker.stair = walker.is_solid, False, 0.0  # Not in its own way.
    _ride(space, walker)
    walker.is_stuck = not make_room(space, walker)
    ticks = 0 if walker.is_stuck else ceil_int(dt / LONGEST_TICK)
    for tick in range(ticks):
        _tick(space, walker, wish, dt / ticks, jumps and (tick == 0 or walker.is_swimming != 0))
    take_foothold(space, walker)
    walker.is_solid = was_solid


@routine
def place_walker(space: Space, walker: Walker) -> None:
    """Settle a walker that has been given a new position. If it does not fit, it `is_stuck`."""
    was_solid, walker.is_solid, up = walker.is_solid, False, space.world.up
    _stand_up(space, walker)
    walker.is_stuck = not (_nudge(space, walker, _NOT_DOWN) or make_room(space, walker))
    walker.ground, middle = NOTHING, middle_of(walker, up)
    if not walker.is_stuck:
        put_middle(walker, up, _land(space, walker, middle, walker.height / 256))
    walker.is_swimming = contents_at(space, middle, False) <= WATER
    take_foothold(space, walker)
    walker.is_solid = was_solid


@inline
def _stand_up(space: Space, walker: Walker) -> None:
    """An eye that is too near the floor, or on it, is raised until the feet are on that floor."""
    up, size = space.world.up, walker.radius / 64
    drop = walker.eye_height + size
    floor = sweep(space, Probe(size, 0.0, True), walker.position + up * size, up * -drop)
    if floor.kind != WALKER and _is_floor(floor, up):
        walker.position += up * (drop * (1 - floor.fraction))


@routine
def shove(space: Space, walker: Walker, motion: Vec3) -> None:
    """For a solid that has moved, and may be in the walker now."""
    was_solid, walker.is_solid, up = walker.is_solid, False, space.world.up
    end = _slide(space, probe_of(walker, True), middle_of(walker, up), motion, Vec3(0, 0, 0))[0]
    put_middle(walker, up, end)
    walker.is_solid = was_solid


@inline
def _ride(space: Space, walker: Walker) -> None:
    """Go as far as the ground has moved since the walker's foothold was taken."""
    now = foothold_now(space, walker)
    if walker.ground != NOTHING and length(now - walker.foothold_was) > 0:
        shove(space, walker, now - walker.foothold_was)
    walker.foothold_was = now


@inline
def make_room(space: Space, walker: Walker) -> bool:
    """If it is in a solid, take it to the nearest free place that nothing else parts it from."""
    return _nudge(space, walker, _ANY_WAY)


@routine
def _nudge(space: Space, walker: Walker, ways: int) -> bool:
    up = space.world.up
    middle, probe = middle_of(walker, up), probe_of(walker, True)
    if is_clear(space, walker, middle):
        return True
    east, furthest = level_east(up), maximum(walker.eye_height, 3 * walker.radius) * 1.02
    for nudge in range(_NUDGES):
        reach, best, shortest = furthest / (1 << (_NUDGES - 1 - nudge)), up, 2 * furthest
        for number in range(ways):
            way = _way_out(number, east, up)
            far = reach * sweep(space, probe, middle, way * reach).fraction
            if not is_clear(space, walker, middle + way * far):
                continue
            near = 0.0
            for _ in range(_HALVINGS):
                half = (near + far) / 2
                is_free = is_clear(space, walker, middle + way * half)
                near, far = (near, half) if is_free else (half, far)
            best, shortest = (way, far) if far < shortest else (best, shortest)
        if shortest <= furthest:
            put_middle(walker, up, middle + best * shortest)
            return True
    return False


@inline
def _way_out(number: int, east: Vec3, up: Vec3) -> Vec3:
    """Up, eight level ways, those eight slanting up, then slanting down, and last down."""
    if number == 0 or number == _ANY_WAY - 1:
        return up if number == 0 else -up
    ring, turn = divmod(number - 1, 8)
    level = east * cos(turn * PI / 4) + cross(up, east) * sin(turn * PI / 4)
    return normalised(level + up * (0 if ring == 0 else 1 if ring == 1 else -1))


@inline
def _tick(space: Space, walker: Walker, wish: Vec3, dt: float, jumps: bool) -> None:
    up = space.world.up
    middle, rise = middle_of(walker, up), dot(walker.velocity, up)
    drift, wished_rise = walker.velocity - up * rise, dot(wish, up)
    walker.is_swimming = contents_at(space, middle, False) <= WATER
    is_standing = walker.ground != NOTHING and rise <= 0
    if walker.is_swimming:
        drag = minimum(_WATER_DRAG * dt, 1.0)
        stroke = wished_rise if wished_rise else -_SINK * walker.jump_speed
        rise = mix(rise, _SWIM_UP * walker.jump_speed if jumps else stroke, drag)
        rise = walker.jump_speed if jumps and walker.is_blocked else rise  # Out onto a bank.
        drift, climb = drift * (1 - drag), rise * dt
    elif walker.gravity == 0:
        climb = (rise + wished_rise) * dt
    else:
        if is_standing:
            drift *= maximum(1 - _GROUND_DRAG * dt, 0.0)
            rise = walker.jump_speed if jumps else 0.0
        climb, rise = (rise - walker.gravity * dt / 2) * dt, rise - walker.gravity * dt

    stride = (wish - up * wished_rise + drift) * dt
    middle = _stride(space, walker, middle, stride, is_standing or walker.is_swimming != 0)
    drift = drift * maximum(1 - _GROUND_DRAG * dt, 0.0) if walker.is_blocked else drift
    walker.ground = NOTHING
    if is_standing and climb <= 0 and walker.gravity > 0 and not walker.is_swimming:
        # Follow the ground down stairs and slopes, instead of flying off them.
        lower = _land(space, walker, middle, maximum(walker.step_height, -climb))
        walker.stair += dot(lower - middle, up)
        middle = lower
    if walker.ground == NOTHING:
        middle, is_stopped = _rise_or_fall(space, walker, middle, climb)
        rise = 0.0 if is_stopped else rise
    walker.velocity = drift + up * (0.0 if walker.ground != NOTHING else rise)
    put_middle(walker, up, middle)


@inline
def _stride(space: Space, walker: Walker, start: Vec3, stride: Vec3, can_climb: bool) -> Vec3:
    """Try the move as it is and, if it is blocked, from a stair's height up."""
    up, probe = space.world.up, probe_of(walker, False)
    end, walker.is_blocked = _slide(space, probe, start, stride, up)
    if not (walker.is_blocked and can_climb):
        return end
    lift = walker.step_height * 1.001
    lift *= sweep(space, probe, start, up * lift).fraction
    high, is_blocked = _slide(space, probe, start + up * lift, stride, up)
    landing = sweep(space, probe, high, up * -lift)
    if _is_floor(landing, up) and dot(high - end, stride) > 1e-3 * dot(stride, stride):
        end, walker.is_blocked = high - up * (lift * landing.fraction), is_blocked
        walker.stair += dot(end - start, up)
    return end


@inline
def _is_floor(contact: Contact, up: Vec3) -> bool:
    return contact.kind != NOTHING and dot(contact.normal, up) >= LEVEL_ENOUGH


@routine
def _land(space: Space, walker: Walker, middle: Vec3, reach: float) -> Vec3:
    """Stand on the floor, if there is one within reach below."""
    up, probe, start = space.world.up, probe_of(walker, False), middle
    below = sweep(space, probe, start, up * -reach)
    if below.kind != NOTHING and not _is_floor(below, up):  # It may only graze a stair's edge.
        aside = (below.normal - up * dot(below.normal, up)) * (walker.radius / 256)
        start += aside * sweep(space, probe, start, aside).fraction
        below = sweep(space, probe, start, up * -reach)
    if not _is_floor(below, up):
        return middle
    walker.ground, walker.ground_number = below.kind, below.number
    return start - up * (reach * below.fraction)


@inline
def _rise_or_fall(space: Space, walker: Walker, start: Vec3, climb: float) -> tuple[Vec3, bool]:
    """Returns the end, and whether a floor or a ceiling stopped it."""
    up, probe = space.world.up, probe_of(walker, False)
    met = sweep(space, probe, start, up * climb)
    end = start + up * (climb * met.fraction)
    if met.kind == NOTHING:
        return end, False
    is_stopped = abs(dot(met.normal, up)) >= LEVEL_ENOUGH
    if not is_stopped:
        end = _slide(space, probe, end, up * (climb * (1 - met.fraction)), Vec3(0, 0, 0))[0]
        is_stopped = dot(end - start, up) / climb < 0.01  # It is wedged between steep slopes.
    if is_stopped and climb < 0:
        walker.ground, walker.ground_number = met.kind, met.number
    return end, is_stopped
