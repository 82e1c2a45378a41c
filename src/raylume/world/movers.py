"""Where a Quake map is drawn from triangles, each brush entity is a body that follows its mover."""

from raylume.simd import clamp, inline
from raylume.world.data import World

_FAINTEST = 0.5 / 256


@inline
def follow_movers(world: World) -> None:
    for mover in world.bsp.movers:
        if not mover.slots:
            continue
        body, alpha = world.bodies[mover.body], clamp(mover.alpha, 0.0, 1.0)
        body.position, body.shows_alternate = mover.origin + mover.center, mover.shows_alternate
        body.is_hidden = mover.is_hidden != 0 or alpha < _FAINTEST
        for slot in world.slots[body.first_slot : body.first_slot + mover.slots]:
            material = world.materials[slot.material]
            if material.opacity != alpha:
                material.opacity, material.lets_through = alpha, 1 - alpha
