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

IS_DIRECT = 1  # A path has not turned since the camera.
IS_UNGUIDED = 2  # It has met only mirrors and glass.
IS_SHARP = 4  # It has met only those and glossy surfaces.
HAS_LEFT_TERRAIN = 8  # It has bounced off a level or a map.
IS_CAUGHT = 16  # It only measures a shadow.
AIMS_AT_LAMP = 32  # A shadow ray's.
SEGMENT = 64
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


class Cluster(Record):
    """A node of the light tree: four clusters, each as its lights' mean by power."""

    power: Annotated[Array, np.float32, 4]
    middle: Annotated[Array, np.float32, 3, 4]
    spread: Annotated[Array, np.float32, 4]  # squared
    way: Annotated[Array, np.float32, 3, 4]  # that they face; 0 for one that shines all round
    unaimed: Annotated[Array, np.float32, 4]  # stands for the cosine where they face many ways


class Lighting(Record):
    anchor: Vec3d
    count: i64  # of emitters
    first_local: i64  # from this one on they fade with distance
    levels: i64  # of the light tree; 0 if there is none
    first_leaf: i64  # its first cluster that is a single emitter
    gain: f64  # about how much likelier the tree makes the emitters that matter
    per_power: f64  # a glowing surface's chance, for each unit of its area times its luminance
    environment_power: f64
    environment_chance: f64
    has_clear_blockers: i64  # some surface lets a lamp's light through
    has_glow: i64  # some material emits


class Lights(NamedTuple):
    summary: Any
    emitters: Array
    ends: Array  # float32: the running sum of their chances
    nodes: Array  # Cluster
    order: Array  # int64: the emitter at each leaf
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

    dazzle: f32  # a highlight's light past this is kept from the denoiser, which would smear it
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
