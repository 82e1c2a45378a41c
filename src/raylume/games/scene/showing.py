"""Making the world that is drawn look as one game's scene stands."""

from raylume.games.scene.data import Store
from raylume.query.machinery import show_machinery
from raylume.simd import Array, floor_int, inline, routine
from raylume.world.data import World
from raylume.world.rigs import PLACED, VACANT


@inline
def _copy(target: Array, source: Array) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@routine
def show(store: Store, world: World, time: float) -> None:
    """Animations are held at the game's own time, so that they pause and replay with it."""
    own = store.world
    _copy(world.bodies, own.bodies)
    _copy(world.slots, own.slots)
    _copy(world.lights, own.lights)
    _copy(world.sprites, own.sprites)
    for sprite in world.sprites[: len(own.sprites)]:
        sprite.frame += floor_int((time - sprite.start) * sprite.fps)
        sprite.fps = 0.0
    for actor in world.rigs.actors:
        if actor.state != VACANT:
            actor.pose, actor.state = own.parts[store.shared.part_of_body[actor.body]].pose, PLACED
            pose, passed = actor.pose, actor.pose.speed * time
            pose.time, pose.blend_time, pose.speed = pose.time + passed, pose.blend_time + passed, 0
    air = world.air
    air.ambient, air.fog, air.fog_start = own.air.ambient, own.air.fog, own.air.fog_start
    air.fog_rate, air.fog_has_density = own.air.fog_rate, own.air.fog_has_density
    _show_grid(store, world)
    own.status.has_news = True  # Another game may have been shown since.
    for machine in own.machines:
        machine.has_news = True
    show_machinery(store.machinery, world)


@inline
def _show_grid(store: Store, world: World) -> None:
    own, grid = store.world.grid, world.grid
    _copy(grid.blocks, own.blocks)
    if grid.settings.edition != own.settings.edition:
        grid.settings.edition = own.settings.edition
        grid.settings.has_light_levels = own.settings.has_light_levels
        _copy(grid.cells.flat, own.cells.flat)
        _copy(grid.floor.flat, own.floor.flat)
        _copy(grid.ceiling.flat, own.ceiling.flat)
        _copy(grid.light.flat, own.light.flat)
