"""A Quake map's own sky: two drifting layers on a dome, or the six sides of a skybox."""

from raylume.simd import (
    Floats,
    Ints,
    Vec3,
    clamp,
    floor,
    floor_int,
    inline,
    largest,
    routine,
    select,
    splat,
    truncate,
    unit,
    width_of,
)
from raylume.world.atlas import OPAQUE
from raylume.world.bsp import ROW_PADDING, Bsp
from raylume.world.data import NONE, World

LAYER_SIDE = 128
_SPEED, _FLATTENING, _RADIUS = 8, 3, 378


@routine
def own_sky(bsp: Bsp, direction: Vec3, time: float) -> Ints:
    """Packed texels, before fog. A map with no sky has a black one."""
    if bsp.settings.skybox_side:
        s, t = on_skybox(bsp, direction)
        return bsp.texels[
            truncate(t) * bsp.settings.skybox_side + truncate(s) + bsp.settings.skybox
        ]
    if bsp.settings.sky == NONE:
        return splat(OPAQUE, width_of(direction))
    s, t = on_dome(direction)
    return layered_texel(bsp, bsp.settings.sky, floor_int(s), floor_int(t), drift_at(time))


@inline
def sky_fog(world: World) -> float:
    """The share of fog over the map's own sky."""
    return world.bsp.settings.sky_fog if world.air.fog_has_density else 0.0


@inline
def on_dome(direction: Vec3) -> tuple[Floats, Floats]:
    """The dome is flattened, and stands about the eye wherever the sky's faces are."""
    point = unit(Vec3(direction.x, direction.y, direction.z * _FLATTENING)) * _RADIUS
    return point.x, point.y


@inline
def drift_at(time: float) -> int:
    return int(floor(time * _SPEED)) & (LAYER_SIDE - 1)


@inline
def layered_texel(bsp: Bsp, texture: int, column: Ints, row: Ints, drift: int) -> Ints:
    """The clouds, on the left of the texture, drift over its right half at twice its speed."""
    texels = bsp.texels[bsp.pictures[texture].starts[0] :]
    pitch, wrap = 2 * LAYER_SIDE + ROW_PADDING, LAYER_SIDE - 1
    back = texels[((column + drift) & wrap) + ((row + drift) & wrap) * pitch + LAYER_SIDE]
    cloud = texels[((column + 2 * drift) & wrap) + ((row + 2 * drift) & wrap) * pitch]
    return select(cloud < 0, cloud, back | OPAQUE)


@inline
def on_skybox(bsp: Bsp, direction: Vec3) -> tuple[Floats, Floats]:
    """In texels. The sides lie toward +x, -x, +y, -y, +z and -z, each as seen from inside."""
    x, y, z = direction.x, direction.y, direction.z
    reach, size = largest(abs(direction)), bsp.settings.skybox_side
    is_x, is_y = abs(x) == reach, abs(y) == reach
    is_back = select(is_x, x, select(is_y, y, z)) < 0
    sign = select(is_back, -1.0, 1.0)
    right = select(is_x, -y * sign, select(is_y, x * sign, -y))
    down = select(is_x | is_y, -z, x * sign)
    side = select(is_x, 0, select(is_y, 2, 4)) + select(is_back, 1, 0)
    scale, middle = size / 2 / reach, size / 2
    s = clamp(right * scale + middle, 0.01, size - 0.01)
    return s, clamp(down * scale + middle, 0.01, size - 0.01) + side * size
