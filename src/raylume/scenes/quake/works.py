"""A map's machinery and entities, as Python sees them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from raylume import checks
from raylume.checks import Point
from raylume.scenes.editable import PLACE, Editable
from raylume.scenes.quake.entities import Brush, Entity, is_spawned
from raylume.scenes.quake.lumps import Lumps
from raylume.scenes.quake.machines import LIGHT, Machinery
from raylume.scenes.quake.wiring import wired
from raylume.scenes.things import Thing
from raylume.simd import Packed

if TYPE_CHECKING:
    from raylume.scenes.quake.map import QuakeMap

_PLACES = "origin", "rest", "away", "corner", "goal", "field_low", "field_high"


class Works(Editable):
    """Holds the machinery, which is wired when first wanted, and tells worlds when it has moved."""

    def __init__(
        self,
        entities: Sequence[Entity],
        brushes: Sequence[Brush],
        props: Mapping[int, tuple[int, Point]],
        lumps: Lumps,
    ) -> None:
        """`props` are the id and the position of each entity's thing."""
        places = {id(entity): index for index, entity in enumerate(entities)}
        present = [index for index, entity in enumerate(entities) if is_spawned(entity)]
        self.order = list(dict.fromkeys([*(places[id(b.entity)] for b in brushes), *present]))
        """Each machine's place in the map's entities."""
        props = {number: props[index] for number, index in enumerate(self.order) if index in props}
        self._parts = [entities[index] for index in self.order], brushes, props, lumps

    def __repr__(self) -> str:
        return f"<Works of {len(self.order):,} machines>"

    def __copy__(self) -> "Works":
        other = Works.__new__(Works)
        other.order, other._parts = self.order, self._parts
        if self.is_wired:
            other._wired = self.machinery.copy(), self.messages
        return other

    @cached_property
    def _wired(self) -> tuple[Machinery, list[str]]:
        return wired(*self._parts)

    @property
    def is_wired(self) -> bool:
        return "_wired" in vars(self)

    @property
    def machinery(self) -> Machinery:
        return self._wired[0]

    @property
    def messages(self) -> list[str]:
        return self._wired[1]

    @cached_property
    def packed(self) -> Packed:
        return Packed(self.machinery)

    def publish(self, world: "QuakeMap") -> None:
        """Let the map's worlds, things and switches catch up with the machines."""
        machines, status = self.machinery.machines, self.machinery.status
        if status["has_moved"]:
            self._report(self, PLACE)
        lights = set()
        for number in np.flatnonzero(machines["has_news"]) if status["has_news"] else ():
            machine = machines[number]
            if (thing := world.props.get(self.order[number])) is not None:
                thing.visible = not machine["is_hidden"]
            if machine["kind"] == LIGHT and (machine["times_fired"] - machine["times_shown"]) % 2:
                lights.add(machine["style"])
            machine["has_news"], machine["times_shown"] = False, machine["times_fired"]
        for switch in world.switches.values() if lights else ():
            switch.on ^= not lights.isdisjoint(switch.styles)
        status["has_moved"] = status["has_news"] = False


class MapEntity:
    """What a mapper placed in a Quake map. `QuakeMap.find` gives these."""

    __slots__ = ("_map", "_number")

    def __init__(self, world: "QuakeMap", number: int) -> None:
        self._map, self._number = world, number

    def __repr__(self) -> str:
        name = f" {self.name!r}" if self.name else ""
        x, y, z = self.position
        return f"<{self.kind}{name} at ({x:g}, {y:g}, {z:g})>"

    def __eq__(self, other: object) -> bool:
        is_alike = isinstance(other, MapEntity) and other._map is self._map
        return is_alike and other._number == self._number  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash((id(self._map), self._number))

    @property
    def _machine(self) -> Any:
        return self._map.works.machinery.machines[self._number]

    @property
    def properties(self) -> Mapping[str, str]:
        """Its keys and values, as the map has them."""
        return self._map.entities[self._map.works.order[self._number]]

    @property
    def kind(self) -> str:
        """Its classname."""
        return self.properties.get("classname", "")

    @property
    def name(self) -> str:
        """Its targetname, or "" if it has none."""
        return self.properties.get("targetname", "")

    @property
    def thing(self) -> Thing | None:
        """What shows an item, a torch or a monster, if its model was found."""
        return self._map.props.get(self._map.works.order[self._number])

    @property
    def position(self) -> Point:
        """Its origin or, if it is made of brushes, their middle. Setting it moves its track too."""
        machine, is_brush = self._machine, self.properties.get("model", "").startswith("*")
        x, y, z = (machine["origin"] + (machine["low"] + machine["high"]) / 2 * is_brush).tolist()
        return x, y, z

    @position.setter
    def position(self, position: ArrayLike) -> None:
        shift = np.subtract(checks.numbers(position, "position"), self.position)
        for field in _PLACES:
            self._machine[field] += shift
        if (thing := self.thing) is not None:
            thing.position = position
        self._publish()

    @property
    def visible(self) -> bool:
        """While it is not, it blocks nothing, feels nobody, and the map cannot fire it."""
        return not self._machine["is_hidden"]

    @visible.setter
    def visible(self, visible: bool) -> None:
        self._machine["is_hidden"] = not visible
        self._machine["has_news"] = self._map.works.machinery.status["has_news"] = True
        self._publish()

    @property
    def times_fired(self) -> int:
        """How often it has been set off, by a walker, the map or you."""
        return int(self._machine["times_fired"])

    def fire(self) -> None:
        """Set it off as a touch or a shot would, with no key. A monster fires its targets."""
        self._map.answers.fire(self._map, self._number)

    def _publish(self) -> None:
        self._map.works.machinery.status["has_moved"] = True
        self._map.works.publish(self._map)
