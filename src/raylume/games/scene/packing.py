"""A scene, into a catalogue and the record that each game begins with."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from raylume import checks, limits
from raylume.errors import RaylumeError
from raylume.games.scene import data
from raylume.games.scene.data import Animation, Catalogue, Facts, Listing, Status, code_of
from raylume.games.walking import walker_at
from raylume.query.forest import forest_of
from raylume.query.space import Walker
from raylume.query.stepping import step_walker
from raylume.query.touching import step_with_machinery
from raylume.rendering.engines import make_posable
from raylume.scenes.base import BaseScene
from raylume.scenes.camera import level_axes
from raylume.scenes.grid import EYE_HEIGHT, GridLevel
from raylume.scenes.grid_parts import Door, Fixture, SlidingWall
from raylume.scenes.lights import Light
from raylume.scenes.posing import AT_REST, Pose
from raylume.scenes.quake.machines import NO_MACHINERY
from raylume.scenes.shapes import Primitive
from raylume.scenes.sprites import Sprite
from raylume.scenes.things import Group, Part, Thing
from raylume.scenes.transforms import IDENTITY, matrix_of, posed
from raylume.simd import Packed
from raylume.world.data import LIQUID, NONE, PASSABLE
from raylume.world.encoding import light_of, screen_levels
from raylume.world.grid import MARGIN
from raylume.world.live import LiveWorld

_KINDS = {
    Sprite: data.SPRITE,
    Thing: data.BODY,
    Light: data.LIGHT,
    Door: data.DOOR,
    SlidingWall: data.SLIDING_WALL,
}
_LISTS = {
    data.THINGS: Thing,
    data.LIGHTS: Light,
    data.SPRITES: Sprite,
    data.DOORS: Door,
    data.SLIDING_WALLS: SlidingWall,
}


class Reserved(dict[Part, int]):
    """Spares that are in a scene already, hidden."""


def with_spares(scene: BaseScene, spares: Mapping[Part, int]) -> tuple[BaseScene, Reserved]:
    """A copy of a scene that holds so many hidden instances of each part, and those instances."""
    if isinstance(spares, Reserved):
        return scene, spares
    scene, reserved, free_cells = copy.copy(scene), Reserved(), _free_cells(scene)
    for part, count in checks.instance(spares, "spares", Mapping).items():  # type: ignore[type-abstract]
        if checks.instance(part, "each key of spares", Part).name is None:
            raise RaylumeError(f"a spare {type(part).__name__} needs a name, to be added by")
        for _ in range(checks.whole(count, f"the spares of {part.name}", 1, limits.OBJECTS)):
            spare = part.instance(visible=False)
            if isinstance(spare, Fixture):
                spare = spare.moved(next(free_cells))
            reserved[scene.add(spare)] = 1
    return scene, reserved


def _free_cells(level: Any) -> Iterator[tuple[int, int]]:
    for y, x in np.argwhere(
        checks.instance(level, "a scene with doors", GridLevel).cells[::-1] == 0
    ):
        if not level.fixture_at(x, y):
            yield x, y
    raise RaylumeError("the level needs an empty cell for each spare door and sliding wall")


def name_code(name: str | None) -> int:
    return code_of((name or "").encode("utf-32-le"))


def record_of(**fields: Any) -> np.ndarray:
    """One record that holds a copy of each of these arrays, records and numbers."""
    values = {name: np.asarray(value) for name, value in fields.items()}
    kinds = [(name, value.dtype, value.shape) for name, value in values.items()]
    record = np.zeros((), np.dtype(kinds, align=True))
    for name, value in values.items():
        record[name] = value
    return record


def _columns(matrix: np.ndarray) -> tuple[np.ndarray, ...]:
    return tuple(matrix[:3].T)


def _family(scene: BaseScene) -> Iterator[Part]:
    for part, entry in scene.entries().items():
        if entry.parent is None:
            yield part
            yield from part.descendants() if isinstance(part, Group) else ()


class ScenePacker:
    def __init__(self, scene: BaseScene, spares: Mapping[Part, int]) -> None:
        make_posable(scene)
        self._scene, self._live = scene, LiveWorld(scene, as_triangles=False)
        self._indices: dict[Any, int] = {part: n for n, part in enumerate(_family(scene))}
        count, world = len(self._indices), self._live.world
        self._facts, self._statuses = Facts.zeros(count + 1), Status.zeros(count + 1)
        self._animations: list[tuple[int, int, int]] = []
        self._lists: dict[int, list[int]] = defaultdict(list, {key: [] for key in _LISTS})
        self._part_of_body = np.full(len(world.bodies), count)
        self._part_of_block = np.full(len(world.grid.value.blocks), count)
        self._part_of_walker = [count, count]
        self._facts[count] = Facts.of(id=NONE, parent=NONE, walker=data.NOBODY)
        for part, index in self._indices.items():
            self._add(part, index, part in spares)

    def catalogue(self) -> Catalogue:
        live, no_tiles = self._live, np.zeros(1, np.int32)
        listings, listed = [], list[int]()
        for key, parts in sorted(self._lists.items()):
            listings.append((key, (len(listed), len(listed) + len(parts))))
            listed += parts
        ids = enumerate(self._facts["id"].tolist())
        owners = {id: index for index, id in reversed(list(ids)) if id != NONE}
        return Catalogue(
            facts=self._facts,
            first_statuses=self._statuses,
            first_slots=live.world.slots,
            animations=np.array(self._animations, Animation.dtype),
            listings=np.array(listings, Listing.dtype),
            listed=np.array(listed, np.int64),
            owners=np.array([(id, (owners[id], 0)) for id in sorted(owners)], Listing.dtype),
            part_of_body=self._part_of_body,
            part_of_block=self._part_of_block,
            part_of_walker=np.array(self._part_of_walker),
            floors=live.grid.table("floor") if live.grid else no_tiles,
            ceilings=live.grid.table("ceiling") if live.grid else no_tiles,
            first_walker=self._first_walker(),
            forest=forest_of(live),
            machinery=Packed(live.works.machinery if live.works else NO_MACHINERY),
            step_walker=step_with_machinery if live.works else step_walker,
        )

    def world(self) -> np.ndarray:
        live, world = self._live, self._live.world
        forest, grid = forest_of(live).value, world.grid.value
        machinery = live.works.machinery if live.works else NO_MACHINERY
        size = [max(side - 2 * MARGIN, 0) for side in grid.cells.shape]
        return record_of(
            up=np.array(self._scene.up, float),
            parts=self._statuses,
            bodies=world.bodies[: live.bodies.bodies.end],
            sprites=world.sprites[: live.bodies.sprites.end],
            slots=world.slots[: live.bodies.slots.end],
            materials=world.materials,
            lights=world.lights,
            meshes=record_of(models=world.meshes.models),
            air=world.air,
            grid=record_of(**grid._asdict()),
            walkers=Walker.zeros(len(self._part_of_walker)),
            top=record_of(**forest.top._asdict()),
            crown=forest.crown,
            is_top_stale=0,
            machines=machinery.machines,
            errands=machinery.errands,
            status=machinery.status,
            steps=np.zeros(size, np.int32),
            queue=np.zeros(size[0] * size[1], np.int32),
            steps_goal=NONE,
        )

    def _first_walker(self) -> np.ndarray:
        camera = self._scene.camera
        walker = walker_at(camera, self._scene)
        east, north, up = level_axes(self._scene.up) @ np.subtract(camera.target, camera.eye)
        walker["yaw"] = np.arctan2(north, east)
        walker["pitch"] = np.arctan2(up, np.hypot(east, north))
        return walker

    def _add(self, part: Any, index: int, is_spare: bool) -> None:
        entry, facts, status = (
            self._scene.entries()[part],
            self._facts[index],
            self._statuses[index],
        )
        facts["kind"] = next(kind for base, kind in _KINDS.items() if isinstance(part, base))
        facts["name"], facts["id"], facts["walker"] = name_code(part.name), entry.id, NONE
        facts["parent"] = self._indices.get(entry.parent, NONE)
        facts["end"] = index + 1 + (len(list(part.descendants())) if isinstance(part, Group) else 0)
        facts["outer"] = facts["inner"] = facts["own"] = _columns(matrix_of(IDENTITY))
        status["matrix"], status["scale"] = facts["own"], 1
        status["is_present"], status["is_visible"] = not is_spare, part.visible or is_spare
        if part.name:
            facts["number"] = len(self._lists[facts["name"].item()])
            self._lists[facts["name"].item()].append(index)
        for key, kind in _LISTS.items():
            if entry.parent is None and isinstance(part, kind):
                self._lists[key].append(index)
        first_animation = len(self._animations)
        if isinstance(part, Thing):
            self._add_thing(part, index, facts, status)
        elif isinstance(part, Light):
            self._add_light(part, facts, status)
        else:
            self._add_fixture(part, index, facts, status)
        facts["animations"] = first_animation, len(self._animations)

    def _add_thing(self, thing: Any, index: int, facts: Any, status: Any) -> None:
        facts["row"] = row = self._live.bodies.rows[thing]
        self._part_of_body[row] = index
        facts["slot_count"] = len(getattr(thing, "materials", ())) + isinstance(thing, Sprite)
        facts["own"] = _columns(matrix_of(thing.factors()[2]))
        if thing.transform is not None:
            is_placed_first = isinstance(thing, Primitive | Sprite)
            facts["outer" if is_placed_first else "inner"] = _columns(thing.transform)
        position: Any = (*thing.position, 0.0)[:3]
        status["matrix"] = _columns(matrix_of(posed(position, thing.rotation, thing.scale)))
        status["rotation"], status["scale"] = thing.rotation, thing.scale
        status["passage"] = LIQUID if thing.liquid else 0 if thing.solid else PASSABLE
        if thing.name and facts["parent"] == NONE:
            facts["walker"] = len(self._part_of_walker)
            self._part_of_walker.append(index)
        if isinstance(thing, Sprite):
            self._add_sprite(thing, facts, status)
        elif getattr(thing, "rigging", None):
            status["pose"] = np.frombuffer(thing.current_pose, Pose.dtype)[0]
            for number, name in enumerate(thing.rigging.rig.animations):
                self._animations += [(name_code(n), number, 0) for n in (name, str(number))]
            self._animations.append((name_code(None), AT_REST, 0))

    def _add_sprite(self, sprite: Sprite, facts: Any, status: Any) -> None:
        shown = sprite.material and sprite.material.texture
        textures = (shown,) if shown else sprite.textures
        facts["texture_width"], facts["texture_height"] = textures[0].width, textures[0].height
        facts["widest_texture"] = max(texture.width for texture in textures)
        facts["width"] = sprite.width or 0
        for name in "height", "elevation", "facing", "fps", "frame":
            status[name] = getattr(sprite, name)
        playing, status["start"], status["plays_once"] = sprite.playing
        world, lengths = self._live.world, list(map(len, sprite.animations.values()))
        number = list(sprite.animations).index(playing)
        status["animation"] = len(self._animations) + number
        first = world.sprites["texture"][world.bodies["sprite"][facts["row"]]] - sum(
            lengths[:number]
        )
        for name, length in zip(sprite.animations, lengths, strict=True):
            self._animations.append((name_code(name), first, length // sprite.directions))
            first += length

    def _add_light(self, light: Any, facts: Any, status: Any) -> None:
        facts["row"] = self._live.light_numbers[light]
        status["matrix"]["origin"] = getattr(light, "position", 0)
        status["direction"], status["intensity"] = getattr(light, "direction", 0), light.intensity
        status["light"] = light_of(light.color, int(self._live.world.air["encoding"]))
        levels = [round(min(level, 1) * 255) for level in screen_levels(light.color)]
        status["color"] = int.from_bytes(levels)

    def _add_fixture(self, fixture: Any, index: int, facts: Any, status: Any) -> None:
        assert self._live.grid
        is_door, (x, y) = isinstance(fixture, Door), fixture.cell
        facts["row"] = block = self._live.grid.first_blocks[fixture]
        self._part_of_block[block : block + (1 if is_door else 2)] = index
        status["matrix"]["origin"] = x + 0.5, y + 0.5, EYE_HEIGHT
        status["travel"] = fixture.open if is_door else fixture.slid
        status["direction"] = (0, 0, 0) if is_door else (*fixture.direction, 0)
        status["shown_x"], status["shown_y"] = np.floor(fixture.cell if is_door else fixture.corner)
