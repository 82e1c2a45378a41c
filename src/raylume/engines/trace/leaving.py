"""The rays that go on through a surface."""

from raylume.engines.trace.air import take_back_fog
from raylume.engines.trace.data import Path, Scratch, Tracer
from raylume.shading.lighting import refraction
from raylume.shading.microfacets import fresnel, head_on_reflectance
from raylume.simd import Floats, Mask, Vec3, inline, lesser, select


@inline
def weight_through(stage: Tracer, scratch: Scratch, passes: Floats, bends: bool) -> Floats:
    """The weight of the rays that go on, where this share passes."""
    path = scratch.paths[0]
    if stage.world.air.fog_rate and not path.depth and not bends:
        return take_back_fog(stage, scratch, passes)
    return path.weight * passes


@inline
def start_inward(
    path: Path,
    inward: Path,
    lanes: Mask,
    weight: Floats,
    tint: Vec3,
    origin: Vec3,
    direction: Vec3,
    bends: bool,
) -> None:
    if not inward.is_started:
        inward.is_started, inward.weight, inward.depth = True, 0.0, path.depth
        inward.is_mirrored = path.is_mirrored
    if bends:
        inward.depth = path.depth + 1
    inward.weight += select(lanes, weight, 0.0)
    inward.tint = select(lanes, tint, inward.tint)
    inward.probe.origin = select(lanes, origin, inward.probe.origin)
    inward.probe.direction = select(lanes, direction, inward.probe.direction)


@inline
def refracted(direction: Vec3, normal: Vec3, ratio: Floats) -> tuple[Vec3, Floats]:
    """Snell's direction, and the share that is reflected instead, by Schlick's approximation."""
    onward, cosine, beyond = refraction(direction, normal, ratio)
    reflected = fresnel(head_on_reflectance(ratio), 1.0, lesser(cosine, beyond))
    return select(ratio == 1, (direction, 0.0), (onward, reflected))
