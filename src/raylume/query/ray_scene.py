"""A world as rays see it: its trees, the way into each body, and wide trees if rays repay them."""

from typing import Any, NamedTuple

from raylume.query.data import FourFloats, as_packet, xyz
from raylume.query.forest import forest_of
from raylume.query.shapes import sides_shown
from raylume.query.wide_trees import WideForest, WideTrees
from raylume.simd import Array, Packed, Record, Vec3, i32, inline, kernel, largest, routine
from raylume.world.attributes import material_of
from raylume.world.data import HIDDEN, MESH, NONE, PLANE, SPRITE, Body, World
from raylume.world.live import LiveWorld
from raylume.world.packing.pools import grown, repacked
from raylume.world.placed import Placed, set_frame
from raylume.world.placing import bounds_of, has_holes, own_extents

FEWEST_RAYS = 12
"""Fewer than this are quicker one by one."""
_VAST = 256.0
"""Within this distance of a shape's centre, float32 is good to 3e-5."""


class Placement(Record):
    """The way into a body's own axes, or to the middle of the tree of bodies: 128 bytes."""

    center: FourFloats
    center_rest: FourFloats  # what float32 leaves out of it
    column_x: FourFloats  # of the matrix from the world's axes to its own
    column_y: FourFloats
    column_z: FourFloats
    low: Vec3  # the corners of a box that holds it, about the middle of the tree of bodies
    high: Vec3
    model: i32
    first_slot: i32
    is_plain_mesh: i32  # and shown at all times
    is_vast: i32  # a shape that float32 would place too coarsely
    is_choosy: i32  # some crossings of its triangles may not count as hits
    unused: i32


class RayScene(NamedTuple):
    world: Any  # a packed `World`
    forest: Any  # a packed `Forest`
    placed: Array  # each body, about its own centre
    placements: Array  # each body's, and last that of their tree
    wide: WideForest
    is_wide: int  # every tree has a wide one that is up to date


@inline
def set_placement(placement: Placement, center: Vec3, x: Vec3, y: Vec3, z: Vec3) -> None:
    """From the rows of the matrix into its own axes."""
    placement.center = as_packet(center)
    placement.center_rest = as_packet(center - xyz(placement.center))
    placement.column_x = as_packet(Vec3(x.x, y.x, z.x))
    placement.column_y = as_packet(Vec3(x.y, y.y, z.y))
    placement.column_z = as_packet(Vec3(x.z, y.z, z.z))


@routine
def place_for_rays(scene: RayScene) -> None:
    """Take in the bodies' new places. A game that moves them calls this after `update_top`."""
    world, crown = scene.world, scene.forest.crown
    for index in range(len(world.bodies)):
        _place(world, world.bodies[index], scene.placed[index], scene.placements[index])
    for slot in world.slots:
        material = world.materials[slot.material]
        is_choosy = material.is_one_sided | material.has_holes | material.is_sky
        scene.placements[slot.body].is_choosy |= is_choosy
    tree = scene.forest.top
    for place in range(tree.counts[0]):
        placement, box = scene.placements[tree.order[place]], tree.boxes[place]
        placement.low, placement.high = xyz(box), xyz(box[4:])
    top = scene.placements[len(scene.placements) - 1]
    set_placement(top, crown.center, Vec3(1, 0, 0), Vec3(0, 1, 0), Vec3(0, 0, 1))
    top.low, top.high = Vec3(-1, -1, -1) * crown.size, Vec3(1, 1, 1) * crown.size
    top.model = len(scene.wide.roots) - 1


@inline
def _place(world: World, body: Body, placed: Placed, placement: Placement) -> None:
    placed.kind = HIDDEN if body.is_hidden else body.kind
    placement.is_plain_mesh = placement.is_choosy = False
    if placed.kind == HIDDEN:
        return
    placed.model, placed.first_slot, placed.texture = body.model, body.first_slot, NONE
    placed.has_holes = body.kind < MESH and has_holes(world, body)
    if body.kind < MESH:
        placed.sides = sides_shown(placed, material_of(world, body.first_slot))
    if body.kind != SPRITE:  # That is placed anew for each ray.
        size = own_extents(world, body)
        set_frame(placed, body.axis_x, body.axis_y, body.axis_z, Vec3(0, 0, 0), size)
    middle, half = bounds_of(world, body)
    set_placement(placement, middle, placed.row_x, placed.row_y, placed.row_z)
    placement.model, placement.first_slot = body.model, body.first_slot
    placement.is_vast = largest(abs(middle) if body.kind == PLANE else half) > _VAST
    placement.is_plain_mesh = placed.kind == MESH and body.frames <= 1


@kernel
def _place_for_rays(scene: RayScene) -> None:
    place_for_rays(scene)


class _Keeper:
    def __init__(self, live: LiveWorld) -> None:
        self._wide = WideTrees(live)
        self._placed, self._placements = Placed.zeros(0), Placement.zeros(0)
        self._version = -1
        self._packed: Any = None

    def scene(self, live: LiveWorld, rays: int) -> Packed:
        if self._version != live.version:
            forest, count = forest_of(live), len(live.world.bodies)
            self._placed = grown(self._placed, count, Placed.zeros)
            self._placements = grown(self._placements, count + 1, Placement.zeros)
            self._wide.forget_changed(forest.value, with_bodies=True)
            self._pack(live, forest)
            _place_for_rays(self._packed)
            self._version = live.version
        if rays >= FEWEST_RAYS and not self._wide.are_complete:
            forest = self._packed.value.forest
            if self._wide.widen_if_repaid(live.packed, forest, rays):
                self._pack(live, forest)
        return self._packed

    def _pack(self, live: LiveWorld, forest: Packed) -> None:
        wide = self._wide
        scene = RayScene(
            world=live.packed,
            forest=forest,
            placed=self._placed,
            placements=self._placements,
            wide=wide.forest,
            is_wide=int(wide.are_complete),
        )
        self._packed = repacked(self._packed, scene)


def ray_scene_of(live: LiveWorld, rays: int = 0) -> Packed:
    """A packed `RayScene`, up to date, for about so many rays. Call it as a `Loan` prepares."""
    return live.derived(_Keeper).scene(live, rays)
