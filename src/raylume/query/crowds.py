"""A scene's walkers, and the one kernel through which Python moves them and a map's machinery."""

import struct
import weakref
from typing import Any

import numpy as np

from raylume.checks import Point
from raylume.query.machinery import fire, run_errands, run_machinery
from raylume.query.space import Space, Walker, contents_at, obstacles_of
from raylume.query.stepping import place_walker
from raylume.query.touching import step_with_machinery
from raylume.scenes.base import BaseScene
from raylume.scenes.quake.machines import NO_MACHINERY
from raylume.scenes.quake.map import QuakeMap
from raylume.simd import Array, Packed, Record, Vec3d, f64, i64, kernel
from raylume.world.lending import Loan
from raylume.world.packing.pools import Pool

STEP, JUMP, PLACE, RUN, FIRE, _CONTENTS = range(6)
LONGEST_STEP = 60.0
_ORDER = struct.Struct("4d2q")
_NO_MACHINERY = Packed(NO_MACHINERY)


class Order(Record):
    vector: Vec3d
    dt: f64
    task: i64
    number: i64  # of a walker or a machine


@kernel
def _obey(world: Any, forest: Any, machinery: Any, walkers: Array, order: Order) -> int:
    """Returns minus the contents, if they are asked for; else whether the machinery has changed."""
    space = Space(world, forest, machinery, walkers)
    if order.task == _CONTENTS:
        return -contents_at(space, order.vector, True)
    if order.task == PLACE:
        place_walker(space, walkers[order.number])
    elif order.task == RUN:
        run_machinery(space, order.dt)
    elif order.task == FIRE:
        fire(machinery, order.number)
        run_errands(machinery)
    else:
        step_with_machinery(
            space, walkers[order.number], order.vector, order.dt, order.task == JUMP
        )
    return machinery.status.has_moved | machinery.status.has_news


class Crowd:
    """The walkers are the rows of one array. It keeps no reference to them or to the scene."""

    def __init__(self, scene: BaseScene) -> None:
        self._pool, self._gone = Pool(Walker.zeros), list[int]()
        self._machinery = scene.works.packed if isinstance(scene, QuakeMap) else _NO_MACHINERY
        self._order = Packed(Order.zeros())
        self._repack()

    @property
    def ticks(self) -> int:
        return int(self._machinery.value.status["ticks"])

    def _repack(self) -> None:
        self.rows = self._pool.array
        self._packed, self.memory = Packed(self.rows), self.rows.view(np.uint8).data

    def join(self, walker: object) -> int:
        """A row, which is the walker's for as long as that lives."""
        while self._gone:
            self._pool.give_back(self._gone.pop(), 1)
        number = self._pool.take(1)
        self._repack()
        weakref.finalize(walker, self._leave, number)
        return number

    def _leave(self, number: int) -> None:
        self.rows["is_solid"][number] = self.rows["height"][number] = 0
        self._gone.append(number)

    def ask(self, scene: Any, time: float | None, *order: float) -> int:
        """`order` is the fields of an `Order`."""
        with Loan(scene, False, time, obstacles_of, True) as loan, loan.lock:
            _ORDER.pack_into(self._order.value.data, 0, *order)
            world, forest = loan.live.packed, loan.prepared
            answer = _obey(world, forest, self._machinery, self._packed, self._order)
            if answer and order[4] != _CONTENTS:
                scene.works.publish(scene)
            return answer


_crowds: weakref.WeakKeyDictionary[BaseScene, Crowd] = weakref.WeakKeyDictionary()


def crowd_of(scene: BaseScene) -> Crowd:
    return _crowds.get(scene) or _crowds.setdefault(scene, Crowd(scene))


def contents_of(scene: BaseScene, point: Point) -> int:
    return -crowd_of(scene).ask(scene, None, *point, 0.0, _CONTENTS, 0)
