"""Which of a few objects come near a bundle of rays, by the spheres that hold them."""

from typing import NamedTuple

from raylume.engines.trace.data import FEW_BODIES, Scratch
from raylume.shading.lighting import FAR
from raylume.simd import (
    Vec3,
    dot,
    greater,
    inline,
    lane_bits,
    length,
    lesser,
    load,
    load_columns,
    maximum,
    sqrt,
)
from raylume.world.data import HIDDEN, PLANE


class Cone(NamedTuple):
    """At `origin + direction * t`, for t up to `longest`, its radius is `width + spread * t`."""

    origin: Vec3
    direction: Vec3
    width: float
    spread: float
    longest: float


@inline
def set_balls(scratch: Scratch) -> None:
    for index in range(len(scratch.placed) if len(scratch.placed) <= FEW_BODIES else 0):
        placed, balls = scratch.placed[index], scratch.balls
        center, radius = placed.center, placed.radius * 1.001 + placed.slop
        balls[0, index], balls[1, index], balls[2, index] = center.x, center.y, center.z
        balls[3, index] = -FAR if placed.kind == HIDDEN else FAR if placed.kind == PLANE else radius


@inline
def objects_near(scratch: Scratch, cone: Cone) -> int:
    """A bit for each that the cone may touch, four at a time. Planes always may."""
    speed_squared, bits = dot(cone.direction, cone.direction), 0
    for first in range(0, len(scratch.placed), 4):
        radius = load(scratch.balls[3], first, 4) + cone.width
        to_center = load_columns(scratch.balls, first, radius) - cone.origin
        if cone.spread:
            gain = maximum(sqrt(speed_squared) - cone.spread, 1e-9)
            passed = (length(to_center) + radius) * (1 / gain)
            radius += lesser(passed, cone.longest) * cone.spread
        nearest = dot(to_center, cone.direction) * (1 / speed_squared)
        gap = to_center - cone.direction * lesser(greater(nearest, 0.0), cone.longest)
        bits |= lane_bits(dot(gap, gap) <= radius * abs(radius)) << first
    return bits & (1 << len(scratch.placed)) - 1
