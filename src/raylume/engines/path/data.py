"""What the path tracer adds to a world, and its working memory."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from raylume.simd import Array, Floats, Record, Vec3, Vec3d, f32, f64, i32, i64, packet_width

WIDTH = packet_width(2)
TILE = 32
BLOCK = 4
"""Camera rays go in squares of this side, which walk a tree together."""
BATCH = 2
"""A wave holds so many samples of each pixel of a tile."""
PATHS = TILE * TILE * BATCH
ROOM = PATHS + 16

IS_DIRECT, IS_UNGUIDED, HAS_LEFT_TERRAIN, IS_CAUGHT, AIMS_AT_LAMP = 1, 2, 4, 8, 16
"""A path's flags: it has not turned since the camera; it has met only mirrors and glass; it has
bounced off a level or a map; it only measures a shadow. The last is a shadow ray's."""
SEGMENT = 32
"""Above the flags, a path counts its segments."""

TRIANGLE, BALL, LAMP, ENVIRONMENT = range(4)


class Emitter(Record):
    """Something that light is sought from. Places are about `Lighting.anchor`."""

    kind: i32
    lamp: i32  # a row of the world's lights
    chance: f32  # of being picked
    is_one_sided: i32
    radiance: Vec3
    corner: Vec3  # of a triangle; a ball's centre
    first_edge: Vec3  # a ball's radius is its x
    second_edge: Vec3


class Lighting(Record):
    anchor: Vec3d
    count: i64  # of emitters
    per_power: f64  # a glowing surface's chance, for each unit of its area times its luminance
    environment_power: f64
    environment_chance: f64
    has_clear_blockers: i64  # some surface lets a lamp's light through
    has_glow: i64  # some material emits


class Lights(NamedTuple):
    summary: Any
    emitters: Array
    ends: Array  # float32: the running sum of their chances
    is_listed: Array  # uint8, by body: its glow is among the emitters
    cell_chances: Array  # float32 (rows, columns), of the environment's picture
    cell_ends: Array  # their running sum, flat


class PathTracer(NamedTuple):
    world: Any
    scene: Any  # a packed `RayScene`
    lights: Lights
    scatter: Any  # `scatter_plainly`, unless some material needs `scatter_in_detail`
    update: Any
    count_parts: Any
    prepare: Any
    draw: Any


class Paths(Record):
    """What each ray of a wave carries. Shadow rays carry the light that they would bring."""

    weight: Annotated[Array, np.float32, 3, ROOM]
    density: Annotated[Array, np.float32, ROOM]  # of its direction; 0 if no light was sought
    reach: Annotated[Array, np.float32, ROOM]  # a shadow ray's
    number: Annotated[Array, np.int32, ROOM]  # a row of `Starts`
    state: Annotated[Array, np.int32, ROOM]  # flags and segments


class Starts(Record):
    """For each path of a batch, in the order that they left the camera."""

    light: Annotated[Array, np.float32, ROOM, 4]
    pixel: Annotated[Array, np.int32, ROOM]  # its row of the tallies
    seed: Annotated[Array, np.int32, ROOM]
    phase: Annotated[Array, np.int32, ROOM]  # its sample's number, with the bits reversed


class Front(NamedTuple):
    wave: Any
    paths: Any


class Scratch(NamedTuple):
    placed: Array
    lights: Array
    first: Front  # these two take turns
    second: Front
    shadows: Front
    starts: Any
    order: Array  # int32 (2, ROOM): rays by slot, and room to sort them
    tallies: Array  # a tile's, for a canvas that has none


class LightSample(NamedTuple):
    direction: Vec3
    distance: Floats
    light: Vec3  # what arrives, over its density
    density: Floats  # by solid angle; INF for a lamp, which no bounce can find


class Scattering(NamedTuple):
    """What a surface does with light, toward one viewer."""

    emission: Vec3
    response: Vec3  # to the light that was sampled: the BRDF times the cosine
    light_density: Floats  # of bouncing toward that light
    direction: Vec3  # of the bounce
    weight: Vec3  # the BRDF times the cosine, over the density
    density: Floats  # 0 for a mirror or glass
    goes_through: Any
    albedo: Vec3
    normal: Vec3
