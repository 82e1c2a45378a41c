"""The sky: a panorama wrapped once round a cylinder that stands on the horizon, or a gradient."""

from raylume.engines.cast.data import GRADIENT, WIDTH, Scratch, Sight
from raylume.engines.cast.lamps import inverse_root
from raylume.engines.cast.sight import direction_of
from raylume.engines.texels import put_texels
from raylume.shading.lighting import sky_gradient
from raylume.simd import TAU, Array, clamp, inline, length, load, ramp, store, truncate
from raylume.world.atlas import mip_level
from raylume.world.data import NONE, Atmosphere, World
from raylume.world.encoding import packed
from raylume.world.sampling import panorama_u


@inline
def prepare_sky(air: Atmosphere, sight: Sight) -> None:
    for at in range(0, 2 * GRADIENT + 1 if air.panorama == NONE else 0, WIDTH):
        light = sky_gradient(air, (ramp(WIDTH) + (at - GRADIENT)) * (1 / GRADIENT))
        store(sight.gradient, at, packed(clamp(light, 0.0, 1.0) * 255))


@inline
def put_sky(world: World, scratch: Scratch, pixels: Array, row: int, x: int, stop: int) -> None:
    """It spills up to a packet past `stop`."""
    slab, below = scratch.slab, row + 0.5 - scratch.sight.horizon
    if not slab.sky_texels:
        _aim_at_sky(world, scratch)
    if world.air.panorama == NONE:
        for at in range(x, stop, WIDTH):
            slope = load(slab.sky_step, at, WIDTH) * -below
            rise = slope * inverse_root(1 + slope * slope)
            put_texels(
                pixels, at, scratch.sight.gradient, truncate(rise * GRADIENT + (GRADIENT + 0.5))
            )
        return
    last = slab.sky_texels - 1
    for at in range(x, stop, WIDTH):
        v = truncate(clamp(load(slab.sky_step, at, WIDTH) * below + (last + 1), 0, last))
        put_texels(pixels, at, world.atlas.texels, load(slab.sky_start, at, WIDTH) + v)


@inline
def _aim_at_sky(world: World, scratch: Scratch) -> None:
    """A column's step is what a row adds to its slope or, in a panorama, to its texel."""
    sight, slab = scratch.sight, scratch.slab
    slab.sky_texels = 1
    for x in range(0, slab.width, WIDTH):
        direction = direction_of(sight, ramp(WIDTH) + (slab.left + x))
        step = sight.per_row / length(direction)
        if world.air.panorama != NONE:
            mips = world.atlas.mips[world.air.panorama]
            mip = mips[mip_level(mips[0].width / (TAU * sight.focal_x))]
            u = truncate(panorama_u(direction.x, direction.y) * mip.width)
            store(slab.sky_start, x, clamp(u, 0, mip.width - 1) * mip.height + mip.start)
            slab.sky_texels, step = mip.height, step * (mip.width / TAU)
        store(slab.sky_step, x, step)
