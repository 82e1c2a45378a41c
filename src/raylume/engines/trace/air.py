"""Fog in front of what the camera's own rays meet, and the sky behind everything."""

from raylume.engines.trace.data import SKY, Scratch, Tracer, arrival
from raylume.shading.fog import fog_share
from raylume.shading.lighting import environment_light, sky_light
from raylume.simd import Floats, dot, inline, routine, select


@routine
def add_fog(stage: Tracer, scratch: Scratch) -> None:
    """Fog takes its share of the rays' weight. The sky stays clear."""
    air, path, result = stage.world.air, scratch.paths[0], scratch.result
    depth = dot(arrival(path)[0], scratch.view.forward)
    result.fogged = select(path.probe.slot >= 0, path.weight * fog_share(air, depth), 0.0)
    result.light += air.fog * result.fogged
    path.weight -= result.fogged


@inline
def take_back_fog(stage: Tracer, scratch: Scratch, passes: Floats) -> Floats:
    """The weight that goes straight through a surface, to be fogged by what it meets next."""
    result = scratch.result
    result.light -= stage.world.air.fog * (result.fogged * passes)
    return (scratch.paths[0].weight + result.fogged) * passes


@inline
def add_sky(stage: Tracer, scratch: Scratch) -> None:
    """End the rays that have met nothing. A transparent sky shows only in mirrors and glass."""
    path, result = scratch.paths[0], scratch.result
    is_sky, weight = path.probe.slot == SKY, path.weight
    path.weight = select(is_sky, 0.0, weight)
    if stage.world.air.is_transparent and not path.depth:
        result.uncovered += select(is_sky, weight, 0.0)
        return
    if path.is_mirrored and stage.world.air.has_environment:
        sky = environment_light(stage.world, path.probe.direction, path.spread, is_sky)
    else:
        sky = sky_light(stage.world, path.probe.direction, path.spread)
    if path.is_tinted:
        sky = sky * path.tint
    result.light += select(is_sky, sky * weight, 0.0)
