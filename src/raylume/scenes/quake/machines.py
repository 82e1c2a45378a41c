"""A map's entities as kernels see them. `raylume.query.machinery` runs them."""

from typing import Any, NamedTuple

import numpy as np

from raylume.scenes.quake.hulls import NO_HULLS, Hulls
from raylume.simd import Array, Record, Vec3d, f64, i32, i64

INERT, WALL, DOOR, SECRET_DOOR, LIFT, BUTTON, TRAIN = range(7)
TRIGGER, RELAY, COUNTER, TELEPORTER, PUSHER, EXIT, ITEM, MONSTER, LIGHT = range(7, 16)
AT_REST, GOING, AWAY, RETURNING, HELD = range(5)
"""A lift rests at the bottom. One that is HELD, or a train, waits to be fired."""
NOBODY = -1
KEYS: dict[Any, int] = {"silver": 1, "gold": 2}
SILVER_KEY, GOLD_KEY = KEYS.values()

STOCK_MESSAGES = (
    "",
    "You need the silver key",
    "You need the gold key",
    "You need both keys",
    "All done!",
    "One more to go...",
    "Two more to go...",
    "Three more to go...",
    "Several more to go...",
)
"""That of a locked door has the number of the keys that it needs."""
COUNTED = STOCK_MESSAGES.index("All done!")
LONGEST_MESSAGE = 72


class Machine(Record):
    """An entity. Games may write to `origin` and `is_hidden`."""

    origin: Vec3d
    low: Vec3d  # its box, about its origin
    high: Vec3d
    kind: i32
    model: i32  # for its hulls, if it is solid; else 0
    is_hidden: i32  # it does not show, block, feel or obey
    has_field: i32
    is_moving: i32
    state: i32
    timer: f64  # seconds until it moves on; it waits for ever unless this is above 0
    field_low: Vec3d  # the box in which it feels walkers, in the world
    field_high: Vec3d
    rest: Vec3d
    away: Vec3d  # for a teleporter's destination, where the feet land
    corner: Vec3d  # where a secret door turns, or how far a train is from its track
    goal: Vec3d
    way: Vec3d  # that a trigger faces, a destination turns to, or a pusher throws at
    speed: f64
    wait: f64
    delay: f64
    quiet_until: f64  # for a teleporter, when it stops working again
    target: i32  # the first machine with the name that it fires
    victim: i32  # likewise, that it removes
    namesake: i32  # the next with its own name
    leader: i32  # of doors that move as one
    follower: i32
    message: i32
    keys: i32  # that a door needs, or an item gives
    count: i32  # what a counter has left, a secret door's stops so far, or a train's next corner
    toggles: i32
    is_once: i32
    is_quiet: i32  # a counter that does not say how many are left
    is_shootable: i32
    is_named: i32
    is_for_players: i32
    shows_alternate: i32
    style: i32
    is_lit: i32  # a light, at first
    prop: i32  # the id of the thing that shows it
    times_fired: i32
    times_shown: i32  # of those, how many a light has followed
    has_news: i32  # its prop or its light must catch up


class Errand(Record):
    """A machine's targets, which are to be fired."""

    due: f64
    machine: i64


class Status(Record):
    time: f64
    ticks: i64  # how often the machinery has been advanced
    errands: i64
    has_moved: i64  # some brush has, since it was last shown
    has_news: i64
    message: i64
    message_until: f64
    exit: i64  # the machine through which a player has left, or NOBODY


class Machinery(NamedTuple):
    """The first `brushes` machines are the world's movers, in order."""

    machines: Array
    brushes: int
    errands: Array
    status: Any
    hulls: Hulls  # by the number of a model
    messages: Array  # uint8 (N, LONGEST_MESSAGE + 1): the length of each, then its ASCII

    def copy(self) -> "Machinery":
        changing = ("machines", "errands", "status")
        return self._replace(**{name: getattr(self, name).copy() for name in changing})


NO_MACHINERY = Machinery(
    Machine.zeros(0), 0, Errand.zeros(0), Status.zeros(), NO_HULLS, np.zeros((0, 0), np.uint8)
)
