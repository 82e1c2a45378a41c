"""The records of a packed scene."""

from typing import Any, NamedTuple

from raylume.simd import Array, Record, Vec3, Vec3d, f32, i32
from raylume.world.atlas import Atlas
from raylume.world.optics import MapRecord

HIDDEN, SPHERE, BOX, PLANE, CYLINDER, CAPSULE, MESH, POINTS, LINES, SPRITE = range(10)
"""Kinds of body. A vacant row, which is all zeros, and a group have nothing to draw: HIDDEN."""
NONE = -1
POINT_PIXELS, LINE_PIXELS = 0.71, 0.51
"""The least radius, in pixels, that holds a pixel's centre wherever it lies."""
PASSABLE, LIQUID = 1, 2
"""Bits of a body's `passage`. With neither, it is solid."""
PERIOD = 4
"""A checker's own units to a pair of squares."""


class Body(Record):
    """A thing, and where its own axes lie in the world. Games move it by writing to these.

    In its own axes a sphere has radius 1, a box and a mesh lie within -1 to 1, and a plane is
    z = 0. A cylinder has radius 1 and runs along z from -1 to 1; a capsule has radius 1 about z
    from -`half_length` to `half_length`. A sprite is placed by its row of `sprites` instead.
    """

    axis_x: Vec3d
    axis_y: Vec3d
    axis_z: Vec3d
    position: Vec3d
    kind: i32
    id: i32
    model: i32  # a row of `models`, for a mesh, a sprite, points or lines
    first_slot: i32
    sprite: i32
    lightmap: i32
    frame: i32  # it shows only during this one of a loop of tenths of a second
    frames: i32
    u_scale: f32
    half_length: f32
    is_terrain: i32  # a piece of a grid level or of a Quake map
    is_hidden: i32
    passage: i32
    shows_alternate: i32  # as its mover does, in a Quake map


class Slot(Record):
    """The part of one object that has one material: a box has six, a mesh any number."""

    body: i32
    material: i32


class MaterialRecord(Record):
    """A material. Where there is a checker, a value is its mean plus or minus its swing."""

    color: Vec3
    color_swing: Vec3
    emission: Vec3
    mirror: f32
    mirror_swing: f32
    mirror_takes: f32  # 1 if what is mirrored is taken from the colour, 0 if it is added
    checker_rate: f32  # the checker's own units to the world's, or 0
    highlight: f32
    shininess: f32
    glass: f32
    ior: f32
    opacity: f32
    lets_through: f32  # of the light, in its shadow
    texture_rate: f32
    texture: i32
    has_holes: i32
    blends: i32
    has_fullbrights: i32
    is_unlit: i32
    is_one_sided: i32
    is_sky: i32
    has_two_colors: i32
    is_shadeless: i32
    is_additive: i32
    is_catcher: i32
    is_physical: i32
    transmits: i32  # it is physical, and has transmission
    details: i32  # a row of `optics.details`
    sampler: MapRecord  # of its texture


class LightRecord(Record):
    place: Vec3d  # its position or, for a sun, the direction toward it
    color: Vec3
    falloff: f32  # 1 / distance squared
    axis: Vec3  # the way that a spot light shines
    cone_slope: f32  # it gives clamp(cosine * slope + offset) squared; 0 if it is not a spot light
    cone_offset: f32
    per_range: f32  # 1 / the distance at which it has died away, or 0
    size: f32  # a point light's radius; for a sun, 1 less the cosine of its disc's
    is_path_traced: i32
    is_stand_in: i32  # it is off while there is an environment
    is_sun: i32
    has_shadows: i32
    follows_camera: i32
    is_hidden: i32


class Model(Record):
    """Where one geometry's rows begin in each of the scene's arrays; NONE if it has none."""

    half_size: Vec3
    thickness: f32  # of points or lines, in its own units
    radius: f32  # its own unit, in those of its vertices
    face_count: i32
    point_count: i32
    bends: i32  # it grows whenever a kernel moves the points
    faces: i32
    points: i32
    normals: i32
    uvs: i32
    second_uvs: i32
    tangents: i32
    colors: i32
    lightmap_uvs: i32
    face_materials: i32
    face_ids: i32


class Meshes(NamedTuple):
    """The arrays of every `Geometry`, each in a range of its own."""

    models: Array
    faces: Array
    points: Array
    normals: Array
    uvs: Array
    second_uvs: Array
    tangents: Array
    colors: Array  # int32, packed as pixels are
    lightmap_uvs: Array
    face_materials: Array
    face_ids: Array
    most_points: int  # that any one model has had


class Atmosphere(Record):
    ambient: Vec3
    zenith: Vec3
    horizon: Vec3
    nadir: Vec3
    fog: Vec3
    fog_start: f32
    fog_rate: f32  # 0 for none
    fog_has_density: i32
    shadow_strength: f32
    panorama: i32
    is_transparent: i32
    max_depth: i32
    encoding: i32  # between levels and the numbers that shading works with
    film_encoding: i32  # between levels and light; it differs where shading works with levels
    has_own_sky: i32  # a Quake map shows its sky texture
    has_environment: i32
    shows_environment: i32  # as the sky
    exposure: f32
    is_tone_neutral: i32
    is_graded: i32  # the exposure or the tone curve changes the light


class World(NamedTuple):
    """Its tables have vacant rows. `grid` and `bsp` are empty unless the scene is of that kind."""

    bodies: Array
    sprites: Array
    slots: Array
    materials: Array
    lights: Array
    meshes: Meshes
    atlas: Atlas
    air: Any
    up: Vec3
    optics: Any  # a packed `Optics`
    grid: Any  # a packed `Grid`
    bsp: Any  # a packed `Bsp`
    rigs: Any  # a packed `Rigs`
