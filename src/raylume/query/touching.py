"""What a walker sets off in a Quake map."""

from raylume.query.contacts import MOVER, NOTHING, Block, Probe, meet_block
from raylume.query.machinery import (
    call_lift,
    fire,
    fire_targets,
    remove,
    run_errands,
    run_machinery,
    say,
)
from raylume.query.space import Space, Walker, meet_hull, sweep_map
from raylume.query.stepping import LONGEST_TICK, middle_of, step_walker
from raylume.scenes.quake.machines import (
    BUTTON,
    DOOR,
    ITEM,
    LIFT,
    MONSTER,
    NOBODY,
    PUSHER,
    SECRET_DOOR,
    TELEPORTER,
    Machine,
    Machinery,
)
from raylume.simd import Vec3, atan2, ceil_int, cos, dot, inline, largest, maximum, routine, sin

_REACH = 2.0
"""The game pads the boxes of both a walker and a trigger by one unit."""
_FEEL = 0.5
_TELEPORT_SPEED = 300.0
_SHOT_RANGE = 2048.0


@routine
def step_with_machinery(space: Space, walker: Walker, wish: Vec3, dt: float, jumps: bool) -> None:
    """As `step_walker`, but in a Quake map the walker sets things off, and time passes for them.

    Time passes once however many walkers take turns: for whichever is first to step again.
    """
    status, stair = space.machinery.status, 0.0
    is_first = walker.ticks_seen == status.ticks and len(space.machinery.machines) > 0
    ticks = maximum(ceil_int(dt / LONGEST_TICK), 1)
    for tick in range(ticks):
        if is_first:
            run_machinery(space, dt / ticks)
        is_jumping = jumps and (tick == 0 or walker.is_swimming != 0)
        step_walker(space, walker, wish, dt / ticks, is_jumping)
        _touch(space.machinery, walker, wish)
        stair += walker.stair
    walker.ticks_seen, walker.stair = status.ticks, stair


@inline
def _touch(machinery: Machinery, walker: Walker, wish: Vec3) -> None:
    middle = middle_of(walker, Vec3(0, 0, 1))
    half = Vec3(walker.radius, walker.radius, walker.height / 2) + _REACH
    feeler = Probe(walker.radius + _FEEL, walker.height / 2 + _FEEL, True)
    for number in range(machinery.brushes if walker.is_player else 0):
        machine = machinery.machines[number]
        is_felt = machine.kind == BUTTON or machine.kind == DOOR or machine.kind == SECRET_DOOR
        if is_felt and meet_hull(machinery, number, feeler, middle, Vec3(0, 0, 0)).is_stuck:
            _press(machinery, walker, number)
    for number in range(len(machinery.machines)):
        machine = machinery.machines[number]
        if machine.has_field and not machine.is_hidden:
            apart = maximum(machine.field_low - middle, middle - machine.field_high)
            if largest(apart - half) <= 0 and (walker.is_player or not machine.is_for_players):
                _enter(machinery, walker, number, wish)
                middle = middle_of(walker, Vec3(0, 0, 1))
    if machinery.status.errands:
        run_errands(machinery)


@inline
def _press(machinery: Machinery, walker: Walker, number: int) -> None:
    machine = machinery.machines[number]
    if machine.kind == BUTTON:
        if not machine.is_shootable:
            fire(machinery, number)
    elif machine.keys & ~walker.keys:
        say(machinery, machine.keys)
    elif machine.keys:
        walker.keys &= ~machine.keys
        fire(machinery, number)
    else:
        say(machinery, machinery.machines[machine.leader].message)


@inline
def _enter(machinery: Machinery, walker: Walker, number: int, wish: Vec3) -> None:
    machine = machinery.machines[number]
    if machine.kind == LIFT:
        if walker.is_player:
            call_lift(machine)
    elif machine.kind == PUSHER:
        walker.velocity = machine.way
        machine.times_fired += 1
        if machine.is_once:
            remove(machinery, machine)
    elif machine.kind == TELEPORTER:
        is_working = not machine.is_named or machinery.status.time < machine.quiet_until
        if is_working and machine.target != NOBODY:
            _teleport(walker, machinery.machines[machine.target])
            machine.times_fired += not machine.is_named
            fire_targets(machinery, number)
    elif machine.kind == DOOR:
        if not (machine.toggles and machinery.status.time < machine.quiet_until):
            fire(machinery, number)
            machine.quiet_until = machinery.status.time + 1
    elif machine.kind == ITEM:
        if not (machine.keys & walker.keys):
            walker.keys |= machine.keys
            fire(machinery, number)
    else:
        ahead = wish if wish.x or wish.y else Vec3(cos(walker.yaw), sin(walker.yaw), 0)
        if dot(ahead, machine.way) >= 0:
            fire(machinery, number)


@inline
def _teleport(walker: Walker, destination: Machine) -> None:
    walker.position = destination.away + Vec3(0, 0, walker.eye_height)
    walker.velocity, walker.ground = destination.way * _TELEPORT_SPEED, NOTHING
    walker.yaw, walker.pitch = atan2(destination.way.y, destination.way.x), 0.0


@routine
def shoot(machinery: Machinery, start: Vec3, way: Vec3) -> None:
    """Fire the first thing along a direction, if it is one that a shot works. A monster dies."""
    shot, hair = way * _SHOT_RANGE, Probe(1e-3, 0.0, True)
    nearest = sweep_map(machinery, hair, start, shot)
    share, hit = nearest.fraction, nearest.number if nearest.kind == MOVER else NOBODY
    for number in range(machinery.brushes, len(machinery.machines)):
        machine = machinery.machines[number]
        if machine.is_shootable and not machine.is_hidden:
            box = Block(machine.origin + machine.low, machine.origin + machine.high, number)
            reached = meet_block(box, 0.0, MOVER, hair, start, shot).fraction
            share, hit = (reached, number) if reached < share else (share, hit)
    if hit != NOBODY and machinery.machines[hit].is_shootable:
        fire(machinery, hit)
        if machinery.machines[hit].kind == MONSTER:
            remove(machinery, machinery.machines[hit])
        run_errands(machinery)
