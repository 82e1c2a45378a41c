"""The light that reaches a surface from all round: the scene's `ambient`, and the terrain's own."""

from raylume.simd import Floats, Vec3, dot, greater, inline, routine, select, with_sign
from raylume.world.baked_light import light_below
from raylume.world.bsp import leaf_at
from raylume.world.data import MESH, SPRITE, Body, World
from raylume.world.grid import cell_value
from raylume.world.placed import Placed

_TOP, _UNDERSIDE = 1.12, 0.6
"""A thing's light on those sides, as a share of that on its sides that face along x."""
_MAP_SIDE_SHADE = 0.8
_DIMMEST = 0.1
"""Things in a map keep this much light, or a pitch-black floor would hide them."""


@inline
def has_terrain(world: World) -> bool:
    """If not, the ambient light is the same everywhere."""
    return len(world.grid.cells) + len(world.bsp.faces) > 0


@inline
def light_in_grid(
    world: World, eye: Vec3, body: Body, point: Vec3, direction: Vec3, normal: Vec3, flat: Vec3
) -> Floats:
    """A share of `ambient`. `normal` is for shading, and `flat` is the true one."""
    if body.kind == SPRITE:
        return cell_light(world, world.sprites[body.sprite].position)
    toward_viewer = with_sign(1.0, -dot(direction, flat))
    # A wall is lit by the cell in front of it.
    light = cell_light(world, point + flat * (toward_viewer * 0.01) + eye)
    if body.is_terrain or body.kind > MESH:
        return light
    return light * _form(normal * toward_viewer, world.grid.settings.side_shade)


@inline
def cell_light(world: World, place: Vec3) -> Floats:
    """The light level at a place in the world, which is 1 beyond the level's edge."""
    if not world.grid.settings.has_light_levels:
        return 1.0
    return cell_value(world.grid.light, place) * (1 / 128)


@inline
def light_on_thing(
    world: World, eye: Vec3, body: Body, placed: Placed, direction: Vec3, normal: Vec3, flat: Vec3
) -> Vec3:
    """A share of `ambient`, in a Quake map: that of the floor under the body."""
    if not placed.knows_light:  # Most bodies are never seen, so this waits for the first hit.
        placed.light, placed.knows_light = _floor_light(world, eye, placed), True
    if body.kind > MESH:  # Sprites, points and lines are flat pictures.
        return placed.light
    return placed.light * _form(normal * with_sign(1.0, -dot(direction, flat)), _MAP_SIDE_SHADE)


@routine
def _floor_light(world: World, eye: Vec3, placed: Placed) -> Vec3:
    start = placed.center + eye
    if leaf_at(world.bsp, start) == 0:  # Its middle has sunk into the floor.
        start += Vec3(0, 0, placed.radius)
    return greater(light_below(world.bsp, start, placed.time), _DIMMEST)


@inline
def _form(normal: Vec3, side_shade: float) -> Floats:
    """Light from six sides, which matches a level's walls and keeps things from looking flat."""
    share = normal * normal
    return share.x + share.y * side_shade + share.z * select(normal.z > 0, _TOP, _UNDERSIDE)
