"""Changing the world from a game's `pose`. Things, sprites and doors go by their index.

A world belongs to one game, or to one thread's share of many: `pose` should set all that the
state decides, and not count on what it set before.
"""

from raylume.query.cells import is_on_map
from raylume.simd import Array, Vec3, inline, length, load_some, minimum, splat, store_some
from raylume.world.data import World
from raylume.world.grid import ALONG_X, ALONG_Y, MARGIN

NO_DOOR = -1
OFF_THE_MAP = -1
_LANES = 8


@inline
def wall_at(world: World, x: int, y: int) -> int:
    """The number of the wall in a cell: 0 if there is none, or OFF_THE_MAP."""
    if not is_on_map(world, x, y):
        return OFF_THE_MAP
    block = world.grid.blocks[world.grid.cells[y + MARGIN, x + MARGIN]]
    return 0 if block.door_axis else block.id


@inline
def set_walls(world: World, numbers: Array) -> None:
    """Give each cell the wall whose number an array [y, x] has there. Other numbers empty it."""
    cells, table = world.grid.cells, world.grid.wall_blocks
    columns = minimum(numbers.shape[1], cells.shape[1] - 2 * MARGIN)
    for y in range(minimum(len(numbers), len(cells) - 2 * MARGIN)):
        for x in range(0, columns, _LANES):
            given = load_some(numbers[y], x, columns - x, splat(0, _LANES))
            blocks = table[minimum(given, len(table) - 1)]
            store_some(cells[y + MARGIN], x + MARGIN, columns - x, blocks)


@inline
def door_at(world: World, x: int, y: int) -> int:
    """The index of the door in a cell, or NO_DOOR."""
    if not is_on_map(world, x, y):
        return NO_DOOR
    block = world.grid.blocks[world.grid.cells[y + MARGIN, x + MARGIN]]
    return block.door if block.door_axis else NO_DOOR


@inline
def door_opening(world: World, door: int) -> float:
    """From 0, shut, to 1."""
    return world.grid.blocks[world.grid.door_blocks[door]].open


@inline
def open_door(world: World, door: int, opening: float) -> None:
    world.grid.blocks[world.grid.door_blocks[door]].open = opening


@inline
def put_door(world: World, door: int, x: int, y: int, runs_along_x: bool) -> None:
    """Show a door in a cell, in place of what was there. It stays wherever else it is."""
    block = world.grid.door_blocks[door]
    if block and is_on_map(world, x, y):
        world.grid.blocks[block].door_axis = ALONG_X if runs_along_x else ALONG_Y
        world.grid.cells[y + MARGIN, x + MARGIN] = block


@inline
def set_visible(world: World, thing: int, is_visible: bool) -> None:
    world.bodies[thing].is_hidden = not is_visible


@inline
def set_axes(world: World, thing: int, x: Vec3, y: Vec3, z: Vec3, size: float) -> None:
    """Turn a thing's own axes to these three directions. `size` is as `size_of` gives it."""
    body = world.bodies[thing]
    body.axis_x, body.axis_y, body.axis_z = x * size, y * size, z * size


@inline
def size_of(world: World, thing: int) -> float:
    return length(world.bodies[thing].axis_y)


@inline
def put_instance(world: World, thing: int, model: int, position: Vec3, east: Vec3) -> None:
    """Make a mesh a copy of another that stands at the origin, with x turned about z to `east`.

    It must have been made with at least as many materials as that one, or it is hidden.
    """
    body, original = world.bodies[thing], world.bodies[model]
    body.model, body.id = original.model, original.id
    body.axis_x = _turned(original.axis_x, east)
    body.axis_y = _turned(original.axis_y, east)
    body.axis_z = _turned(original.axis_z, east)
    body.position = position + _turned(original.position, east)
    body.is_hidden = not _copy_materials(world, thing, model)


@inline
def _copy_materials(world: World, thing: int, model: int) -> bool:
    """Whether they fit. Slots cannot be shared, since engines find a body by its slot."""
    slots = world.slots
    own, other = world.bodies[thing].first_slot, world.bodies[model].first_slot
    while other < len(slots) and slots[other].body == model:
        if own == len(slots) or slots[own].body != thing:
            return False
        slots[own].material = slots[other].material
        own, other = own + 1, other + 1
    return True


@inline
def _turned(vector: Vec3, east: Vec3) -> Vec3:
    return east * vector.x + Vec3(-east.y, east.x, 0) * vector.y + Vec3(0, 0, vector.z)


@inline
def new_vertices(world: World, thing: int, origin: Vec3, reach: float) -> Array:
    """A rasterised mesh's (N, 3) vertices, to be written as offsets from `origin` up to `reach`."""
    body = world.bodies[thing]
    model = world.meshes.models[body.model]
    set_axes(world, thing, Vec3(1, 0, 0), Vec3(0, 1, 0), Vec3(0, 0, 1), 1.0)
    body.position, model.half_size = origin, Vec3(reach, reach, reach)
    return world.meshes.points[model.points : model.points + model.point_count]
