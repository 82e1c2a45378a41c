"""What a Quake map's entities do when they are fired, and as time passes."""

from raylume.query.contacts import MOVER
from raylume.query.space import Space, Walker, meet_hull
from raylume.query.stepping import LONGEST_TICK, middle_of, probe_of, shove
from raylume.scenes.quake.machines import (
    AT_REST,
    AWAY,
    BUTTON,
    COUNTED,
    COUNTER,
    DOOR,
    EXIT,
    GOING,
    HELD,
    ITEM,
    LIFT,
    LIGHT,
    MONSTER,
    NOBODY,
    RELAY,
    RETURNING,
    SECRET_DOOR,
    TELEPORTER,
    TRAIN,
    TRIGGER,
    WALL,
    Machine,
    Machinery,
)
from raylume.scenes.quake.styles import STEADY
from raylume.simd import Vec3, ceil_int, inline, length, minimum, routine, unit
from raylume.world.data import World

_READING_TIME = 3.0
_HAIR = 1e-6
"""A walker is pushed this much further than the brush, or rounding could leave it inside."""
_LIFT_WAIT, _SECRET_PAUSE, _TRAIN_PAUSE, _TELEPORTER_WINDOW = 3.0, 1.0, 0.1, 0.2


@inline
def say(machinery: Machinery, message: int) -> None:
    if message:
        machinery.status.message = message
        machinery.status.message_until = machinery.status.time + _READING_TIME


@inline
def remove(machinery: Machinery, machine: Machine) -> None:
    machine.is_hidden = machine.has_news = True
    machinery.status.has_moved = machinery.status.has_news = True


@routine
def fire_targets(machinery: Machinery, number: int) -> None:
    """After its delay. Only a map whose entities fire each other without end fills the list."""
    status, machine = machinery.status, machinery.machines[number]
    has_effect = machine.target != NOBODY or machine.victim != NOBODY or machine.message != 0
    if has_effect and status.errands < len(machinery.errands):
        errand = machinery.errands[status.errands]
        errand.due, errand.machine = status.time + machine.delay, number
        status.errands += 1


@routine
def run_errands(machinery: Machinery) -> None:
    """Those that are due, and those that they add in turn."""
    machines, errands, status = machinery.machines, machinery.errands, machinery.status
    done = kept = 0
    while done < status.errands:
        due, number = errands[done].due, errands[done].machine
        done += 1
        if due > status.time or done > len(errands) // 2 + kept:
            errands[kept].due, errands[kept].machine = due, number
            kept += 1
            continue
        say(machinery, machines[number].message)
        other = machines[number].victim
        while other != NOBODY:
            remove(machinery, machines[other])
            other = machines[other].namesake
        other = machines[number].target
        while other != NOBODY:
            is_deaf = machines[other].kind == MONSTER or machines[other].kind == ITEM
            if not (machines[other].is_hidden or is_deaf):
                fire(machinery, int(other))
            other = machines[other].namesake
    status.errands = kept


@routine
def fire(machinery: Machinery, number: int) -> None:
    """Set a machine off. What it fires in turn waits for `run_errands`."""
    machine, time = machinery.machines[number], machinery.status.time
    kind, state = machine.kind, machine.state
    if kind == DOOR:
        _fire_doors(machinery, int(machine.leader))
        return
    is_busy = (kind == SECRET_DOOR and state != AT_REST) or (kind == COUNTER and machine.count <= 0)
    is_busy |= kind == BUTTON and (state in (GOING, AWAY))
    is_busy |= (kind in (LIFT, TRAIN)) and state != HELD
    if is_busy or (kind == TRIGGER and time < machine.quiet_until):
        return
    machine.times_fired += 1
    if kind == SECRET_DOOR:
        machine.message = machine.count = 0
        _set_off(machine, machine.corner, GOING)
    elif kind == BUTTON:
        _set_off(machine, machine.away, GOING)
    elif kind in (LIFT, TRAIN):
        _move_on(machinery, machine)
    elif kind == COUNTER:
        machine.count -= 1
        say(machinery, 0 if machine.is_quiet else COUNTED + minimum(machine.count, 4))
    elif kind == TRIGGER:
        machine.quiet_until = time + machine.wait
    elif kind == TELEPORTER:
        machine.quiet_until = time + _TELEPORTER_WINDOW
    elif kind == WALL:
        machine.shows_alternate, machinery.status.has_moved = not machine.shows_alternate, True
    elif kind == LIGHT:
        machine.has_news = machinery.status.has_news = True
    elif kind == EXIT:
        machinery.status.exit, machine.has_field = number, False
    if kind == ITEM or (kind == TRIGGER and machine.is_once):
        remove(machinery, machine)
    passes_it_on = kind in (SECRET_DOOR, TRIGGER, RELAY, EXIT)
    if passes_it_on or kind in (ITEM, MONSTER) or (kind == COUNTER and machine.count == 0):
        fire_targets(machinery, number)


@inline
def _fire_doors(machinery: Machinery, number: int) -> None:
    leader, time = machinery.machines[number], machinery.status.time
    if leader.toggles and leader.quiet_until > time:  # Doors of one name are each fired at once.
        return
    leader.quiet_until = time + 1e-6
    shuts = leader.toggles != 0 and (leader.state == GOING or leader.state == AWAY)
    while number != NOBODY:
        door = machinery.machines[number]
        door.message = door.keys = 0
        if shuts:
            _set_off(door, door.rest, RETURNING)
        elif door.state == AWAY:
            door.timer = 0.0 if door.toggles else door.wait
        elif door.state != GOING:
            _set_off(door, door.away, GOING)
            door.times_fired += 1
            fire_targets(machinery, number)
        number = int(door.follower)


@inline
def _set_off(machine: Machine, goal: Vec3, state: int) -> None:
    machine.goal, machine.state, machine.is_moving, machine.timer = goal, state, True, 0.0


@inline
def call_lift(lift: Machine) -> None:
    """For a walker who is in its shaft."""
    if lift.state == AT_REST:
        _set_off(lift, lift.away, GOING)
        lift.times_fired += 1
    elif lift.state == AWAY:
        lift.timer = 1.0


@inline
def _arrive(machinery: Machinery, number: int) -> None:
    machine = machinery.machines[number]
    kind, machine.is_moving = machine.kind, False
    if kind == SECRET_DOOR:
        machine.count += 1
        machine.state = AT_REST if machine.count == 4 else AWAY
        machine.timer = _SECRET_PAUSE if machine.count & 1 else machine.wait * (machine.count == 2)
    elif machine.state == RETURNING:
        machine.state = AT_REST
    else:
        machine.state = AWAY
        machine.timer = _LIFT_WAIT if kind == LIFT else 0.0 if machine.toggles else machine.wait
        if kind == BUTTON:
            machine.shows_alternate = True
            fire_targets(machinery, number)


@routine
def _move_on(machinery: Machinery, machine: Machine) -> None:
    """Its wait is over."""
    if machine.kind == SECRET_DOOR:
        stops = machine.count
        goal = machine.away if stops == 1 else machine.corner if stops == 2 else machine.rest
        _set_off(machine, goal, GOING)
    elif machine.kind != TRAIN:
        machine.shows_alternate = machine.shows_alternate != 0 and machine.kind != BUTTON
        _set_off(machine, machine.rest, RETURNING)
    elif machine.count != NOBODY:
        corner, shift = machinery.machines[machine.count], machine.corner
        machine.count, machine.wait = corner.target, corner.wait if corner.wait else _TRAIN_PAUSE
        _set_off(machine, corner.origin - machine.low + shift, GOING)


@inline
def _turn_back(machine: Machine) -> None:
    """A walker is in its way. What cannot turn back waits."""
    if machine.kind == LIFT or (machine.kind == DOOR and machine.wait >= 0):
        if machine.state == GOING:
            _set_off(machine, machine.rest, RETURNING)
        else:
            _set_off(machine, machine.away, GOING)


@inline
def _is_in(space: Space, walker: Walker, number: int) -> bool:
    probe = probe_of(walker, True)
    middle = middle_of(walker, Vec3(0, 0, 1))
    return meet_hull(space.machinery, number, probe, middle, Vec3(0, 0, 0)).is_stuck


@routine
def _push(space: Space, number: int, place: Vec3) -> bool:
    """Move a brush with those who ride it or are in its way, unless they have no room."""
    machine, is_free = space.machinery.machines[number], True
    before = machine.origin
    for walker in space.walkers:
        walker.was_at = walker.position
        if walker.height == 0 or not is_free or _is_in(space, walker, number):
            continue
        machine.origin = place
        if _rides(walker, number) or _is_in(space, walker, number):
            shove(space, walker, place - before + (unit(place - before) + Vec3(0, 0, 1)) * _HAIR)
            is_free = not _is_in(space, walker, number)
        machine.origin = before
    for walker in space.walkers:
        if not is_free:
            walker.position = walker.was_at
        elif _rides(walker, number):
            walker.foothold_was += place - before
    machine.origin = place if is_free else before
    return is_free


@inline
def _rides(walker: Walker, number: int) -> bool:
    return walker.ground == MOVER and walker.ground_number == number


@routine
def run_machinery(space: Space, dt: float) -> None:
    """Let `dt` seconds pass for a map's machinery, which pushes and carries the space's walkers."""
    machinery, status = space.machinery, space.machinery.status
    status.ticks += 1
    ticks = ceil_int(dt / LONGEST_TICK)
    for _ in range(ticks):
        status.time += dt / ticks
        for number in range(machinery.brushes):
            machine = machinery.machines[number]
            if (machine.is_moving or machine.timer > 0) and not machine.is_hidden:
                _run(space, number, dt / ticks)
        run_errands(machinery)


@inline
def _run(space: Space, number: int, dt: float) -> None:
    machinery = space.machinery
    machine, machinery.status.has_moved = machinery.machines[number], True
    if not machine.is_moving:
        machine.timer -= dt
        if machine.timer <= 0:
            _move_on(machinery, machine)
        return
    left, reach = machine.goal - machine.origin, machine.speed * dt
    arrives = length(left) <= reach
    place = machine.goal if arrives else machine.origin + left * (reach / length(left))
    if not _push(space, number, place):
        _turn_back(machine)
    elif arrives:
        _arrive(machinery, number)


@inline
def _show_prop(world: World, machine: Machine) -> None:
    for body in world.bodies:
        if body.id == machine.prop and not body.is_terrain:
            body.is_hidden = machine.is_hidden


@routine
def show_machinery(machinery: Machinery, world: World) -> None:
    """Make a game's world look as its machinery stands. Call it in `pose`."""
    for number in range(machinery.brushes):
        machine, mover = machinery.machines[number], world.bsp.movers[number]
        mover.origin, mover.is_hidden = machine.origin, machine.is_hidden
        mover.shows_alternate = machine.shows_alternate
    if not machinery.status.has_news:
        return
    for machine in machinery.machines:
        if machine.has_news and machine.kind == LIGHT:
            is_on = (machine.is_lit + machine.times_fired) & 1
            world.bsp.styles[machine.style, 1] = STEADY * is_on
        if machine.has_news and machine.prop != NOBODY:
            _show_prop(world, machine)
        machine.has_news = False
    machinery.status.has_news = False
