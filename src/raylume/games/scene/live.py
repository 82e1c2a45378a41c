"""The scene that rules are given."""

from typing import Any

from raylume.games.scene import asking, data
from raylume.games.scene.asking import Hit, LivePath
from raylume.games.scene.cells import (
    CEILING,
    FLOOR,
    LIGHT_LEVELS,
    block_at,
    put_tile,
    put_wall,
    wall_number,
    write_cell,
)
from raylume.games.scene.data import PLAYER, Name, Point, Store, Text, look_up
from raylume.games.scene.packing import name_code
from raylume.games.scene.parts import LivePart, LiveParts
from raylume.games.scene.placing import light_of_color, move, place
from raylume.games.scene.walkers import LiveWalker, settle, wake
from raylume.query.answers import CONTENTS
from raylume.query.space import contents_at
from raylume.query.touching import shoot
from raylume.scenes.grid import FULL_LIGHT
from raylume.scenes.quake.lumps import EMPTY
from raylume.scenes.quake.machines import NOBODY
from raylume.simd import INF, Handle, Vec3, clamp, floor_int, inline, maximum, routine, unit
from raylume.world.data import NONE

_WHERE_IT_BEGAN = Vec3(INF, INF, INF)
_CONTENTS = tuple(name_code(CONTENTS[EMPTY - number]) for number in range(len(CONTENTS)))


class LiveScene(Handle):
    """A game's scene, level or map. A point is a `Vec3`, three numbers, a walker or a thing."""

    store: Store

    @property
    @inline
    def record(self) -> Any:
        return self.store.world

    @inline
    def __getitem__(self, name: Text) -> LivePart:
        return self.find(name).item(0)

    @inline
    def find(self, name: Text) -> LiveParts:
        """All that have this name. Its item n is the one whose `number` is n."""
        return self._list(name.code)

    @property
    @inline
    def things(self) -> LiveParts:
        """All but lights, doors and sliding walls."""
        return self._list(data.THINGS)

    @property
    @inline
    def lights(self) -> LiveParts:
        """Those that are in no group."""
        return self._list(data.LIGHTS)

    @property
    @inline
    def sprites(self) -> LiveParts:
        """Those that are in no group."""
        return self._list(data.SPRITES)

    @property
    @inline
    def doors(self) -> LiveParts:
        """A level's."""
        return self._list(data.DOORS)

    @property
    @inline
    def sliding_walls(self) -> LiveParts:
        """A level's."""
        return self._list(data.SLIDING_WALLS)

    @property
    @inline
    def player(self) -> LiveWalker:
        """A walker that starts at the scene's camera."""
        wake(self.store, PLAYER)
        return LiveWalker(self.store, PLAYER)

    @routine
    def add(self, name: Text, position: Point = _WHERE_IT_BEGAN) -> LivePart:
        """Bring in a spare, or what was removed, as new. It is false if none is left."""
        store, named = self.store, self.find(name)
        for number in range(named.stop - named.start):
            part = named.item(number)
            if not part:
                _renew(store, part.index)
                move(store, part.index, part.position if position.x == INF else position)
                return part
        return LivePart(store, store.absent)

    @routine
    def remove(self, part: LivePart) -> None:
        """Take it out, with its walker. `add` can bring it back."""
        store, facts = self.store, self.store.shared.facts[part.index]
        store.world.parts[part.index].is_present = False
        if facts.walker != NONE:
            store.walkers[facts.walker].is_solid = store.walkers[facts.walker].height = 0
        place(store, part.index)

    @inline
    def id_of(self, part: LivePart) -> int:
        """As in Python. Keep it in your state to find the thing again."""
        return self.store.shared.facts[part.index].id

    @inline
    def by_id(self, id: int) -> LivePart:
        """It is false if no thing has the id."""
        owners = self.store.shared.owners
        row = look_up(owners, id)
        return LivePart(self.store, self.store.absent if row == NONE else owners[row].parts.start)

    @inline
    def sees(self, a: Point, b: Point) -> bool:
        """Whether nothing solid and opaque lies between."""
        return asking.sees(self.store, a, b)

    @inline
    def cast_ray(self, origin: Point, direction: Point, max_distance: float = INF) -> Hit:
        """The first wall, door, solid thing or walker. It leaves a walker that it starts in."""
        return asking.cast_ray(self.store, origin, direction, max_distance)

    @inline
    def path(self, a: Point, b: Point) -> LivePath:
        """A shortest way in a level: through doors, and round walls and solid things."""
        return LivePath(self.store, a, b)

    @routine
    def contents_at(self, point: Point) -> Name:
        """What fills a point: "air", "solid", "water", "slime" or "lava"."""
        settle(self.store)
        return Name(_CONTENTS[EMPTY - contents_at(self.store.space, point, True)])

    @routine
    def shoot(self, origin: Point, direction: Point) -> None:
        """In a Quake map, work the button or the door that a shot meets, or remove the monster."""
        shoot(self.store.machinery, origin, unit(direction))

    @property
    @inline
    def has_exit(self) -> bool:
        """Whether the player has reached a Quake map's way out."""
        return len(self.store.world.machines) > 0 and self.store.world.status.exit != NOBODY

    @inline
    def wall_at(self, x: float, y: float) -> int:
        """The number of the wall at a position; 0 where there is none, off the map too."""
        return wall_number(self.store, floor_int(x), floor_int(y))

    @inline
    def fixture_at(self, x: float, y: float) -> LivePart:
        """The door or the sliding wall that is in a cell now. It is false if there is none."""
        store, block = self.store, block_at(self.store.world, floor_int(x), floor_int(y))
        return LivePart(store, store.shared.part_of_block[block] if block else store.absent)

    @inline
    def set_wall(self, x: float, y: float, number: int) -> None:
        """Put one of the level's `walls` in a cell or, with 0, take it away."""
        put_wall(self.store, floor_int(x), floor_int(y), number)

    @inline
    def set_floor(self, x: float, y: float, tile: int) -> None:
        """Lay one of the level's `floor_textures` in a cell or, with 0, leave a gap."""
        put_tile(self.store, FLOOR, floor_int(x), floor_int(y), tile)

    @inline
    def set_ceiling(self, x: float, y: float, tile: int) -> None:
        """As `set_floor`."""
        put_tile(self.store, CEILING, floor_int(x), floor_int(y), tile)

    @routine
    def set_light(self, x: float, y: float, level: float) -> None:
        """Change one cell's light, from 0 to 2."""
        world, stored = self.store.world, clamp(floor_int(level * FULL_LIGHT + 0.5), 0, 255)
        write_cell(world, world.grid.light, LIGHT_LEVELS, floor_int(x), floor_int(y), stored)
        world.grid.settings.has_light_levels = True

    @property
    @inline
    def ambient(self) -> float:
        """Setting it makes the ambient light white."""
        return self.store.world.air.ambient.y

    @ambient.setter
    @inline
    def ambient(self, ambient: float) -> None:
        self.store.world.air.ambient = Vec3(1, 1, 1) * maximum(ambient, 0.0)

    @routine
    def set_fog(self, color: int, start: float, end: float) -> None:
        """As `scene.fog = Fog(color, start, end)`. An infinite `end` clears it."""
        if not 0 <= start < end:
            raise ValueError("fog must start at 0 or beyond, and before its end")
        air = self.store.world.air
        air.fog, air.fog_has_density = light_of_color(self.store, color), False
        air.fog_start, air.fog_rate = start, 1 / (end - start)

    @inline
    def _list(self, key: int) -> LiveParts:
        listings = self.store.shared.listings
        row = look_up(listings, key)
        if row == NONE:
            raise LookupError("nothing in the scene, or among its spares, has that name")
        return LiveParts(self.store, listings[row].parts.start, listings[row].parts.stop)


@inline
def _renew(store: Store, first: int) -> None:
    world, shared = store.world, store.shared
    for index in range(first, shared.facts[first].end):
        facts, world.parts[index] = shared.facts[index], shared.first_statuses[index]
        for slot in range(facts.slot_count):
            at = world.bodies[facts.row].first_slot + slot
            world.slots[at] = shared.first_slots[at]
        if facts.walker != NONE:
            store.walkers[facts.walker].is_solid = store.walkers[facts.walker].height = 0
    world.parts[first].is_present = True
