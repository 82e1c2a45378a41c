"""The meshes of a world that are in a pose, and the kernel that poses them."""

from typing import Any, NamedTuple

from raylume.scenes.deforming import Bound, bone_matrix, deform, set_row
from raylume.scenes.posing import (
    Affine,
    Moment,
    Moments,
    Pose,
    after,
    moments_of,
    move_nodes,
    set_matrix,
)
from raylume.scenes.rigs import Matrix, RigArrays, RiggingArrays
from raylume.simd import (
    INF,
    Array,
    Record,
    Vec3,
    Vec3d,
    f64,
    greater,
    i32,
    inline,
    largest,
    lesser,
    routine,
    row_of,
)
from raylume.world.data import Body, Model, World

VACANT, PLACED, POSED = range(3)
"""An actor's states. The body of one that is PLACED stands where it would without a pose."""
_ROOM = 2.0
"""How far, in its own units, a mesh may reach before its body has to move with it."""
_FARTHEST = 1e15


class Span(Record):
    start: i32
    stop: i32


class Actor(Record):
    """A posed mesh. One that deforms has a model of its own, whose points are rewritten.

    The spans are its parts of the arrays of the same names in `Rigs`.
    """

    pose: Pose
    to_mesh: Matrix
    unposed: Matrix  # where the scene, or a game, has put its body
    written: Matrix  # where the pose then took it
    shift: Matrix  # from the one to the other, in the body's own axes
    center: Vec3d  # of its geometry, as is `radius`
    radius: f64
    shown_time: f64  # these five are the moments that it was last posed for
    shown_blend_time: f64
    shown_weight: f64
    shown_animation: i32
    shown_blend: i32
    state: i32
    body: i32
    outermost: i32  # the body of the largest group that it is in, or else its own
    animations: i32
    node: i32
    nodes: Span
    tracks: Span
    numbers: Span
    order: Span
    bones: Span
    points: Span
    normals: Span
    influences: Span
    target_ends: Span
    shifts: Span


class Rigs(NamedTuple):
    actors: Array
    rig: RigArrays
    mesh: RiggingArrays
    moved: Array  # working memory, as are `palette` and `stamp`
    palette: Array
    stamp: Array


@inline
def set_pose(world: World, thing: int, animation: int, time: float) -> None:
    """Hold a loaded model, by its index, as its animation of this number has it at `time`."""
    blend_poses(world, thing, animation, time, animation, time, 0.0)


@routine
def blend_poses(
    world: World,
    thing: int,
    animation: int,
    time: float,
    blend: int,
    blend_time: float,
    weight: float,
) -> None:
    """As `set_pose`, with `weight` of a second animation mixed in."""
    for actor in world.rigs.actors:
        if actor.state != VACANT and (actor.body == thing or actor.outermost == thing):
            pose = actor.pose
            pose.animation, pose.time, pose.speed = animation, time, 0.0
            pose.blend, pose.blend_time, pose.weight = blend, blend_time, weight


@routine
def pose_bodies(world: World, time: float) -> None:
    """Only those whose moment or place has changed cost anything."""
    rigs: Any = world.rigs
    latest_rig, latest = -1, Moments(Moment(0, 0.0), Moment(0, 0.0), 0.0)
    for actor in rigs.actors:
        if actor.state == VACANT:
            continue
        bound, body = _bound(rigs, actor), world.bodies[actor.body]
        moments = moments_of(bound.rig, actor.animations, actor.pose, time)
        if not body.is_hidden and not _are_same(moments, _shown(actor)):
            # The meshes of one model come in a row, and share the work on its nodes.
            rigs.stamp[0] += actor.nodes.start != latest_rig or not _are_same(moments, latest)
            latest_rig, latest = int(actor.nodes.start), moments
            move_nodes(bound.rig, bound.mesh.order, moments, rigs.moved, rigs.stamp[0])
            _pose(world, actor, bound, moments)
        _place(actor, body)


@inline
def _part(array: Array, span: Span) -> Array:
    return array[span.start : span.stop]


@inline
def _bound(rigs: Rigs, actor: Actor) -> Bound:
    rig = RigArrays(
        _part(rigs.rig.nodes, actor.nodes),
        _part(rigs.rig.tracks, actor.tracks),
        _part(rigs.rig.numbers, actor.numbers),
    )
    mesh = RiggingArrays(
        _part(rigs.mesh.order, actor.order),
        _part(rigs.mesh.bones, actor.bones),
        _part(rigs.mesh.points, actor.points),
        _part(rigs.mesh.normals, actor.normals),
        _part(rigs.mesh.influences, actor.influences),
        _part(rigs.mesh.target_ends, actor.target_ends),
        _part(rigs.mesh.shifts, actor.shifts),
    )
    return Bound(rig, mesh, actor.animations, actor.node, actor.to_mesh)


@inline
def _shown(actor: Actor) -> Moments:
    first = Moment(int(actor.shown_animation), actor.shown_time)
    return Moments(
        first, Moment(int(actor.shown_blend), actor.shown_blend_time), actor.shown_weight
    )


@inline
def _are_same(a: Moments, b: Moments) -> bool:
    is_first_same = a.first.animation == b.first.animation and a.first.time == b.first.time
    is_second_same = a.second.animation == b.second.animation and a.second.time == b.second.time
    return is_first_same and is_second_same and a.weight == b.weight


@inline
def _stretch(size: float, origin: Vec3) -> Affine:
    return Affine(Vec3(size, 0.0, 0.0), Vec3(0.0, size, 0.0), Vec3(0.0, 0.0, size), origin)


@inline
def _pose(world: World, actor: Actor, bound: Bound, moments: Moments) -> None:
    actor.shown_animation, actor.shown_time = moments.first
    actor.shown_blend, actor.shown_blend_time = moments.second
    actor.shown_weight = moments.weight
    in_mesh = _stretch(actor.radius, actor.center)
    count = len(bound.mesh.points)
    if count:
        meshes = world.meshes
        model = meshes.models[world.bodies[actor.body].model]
        points, normals = meshes.points[model.points :][:count], meshes.normals[:0]
        if len(bound.mesh.normals):
            normals = meshes.normals[model.normals :][:count]
        deform(bound, moments, world.rigs.moved, world.rigs.palette, points, normals)
        in_mesh = _to_own_units(actor, model, points)
        model.bends += 1
    if not len(bound.mesh.influences):
        in_mesh = after(bone_matrix(bound, world.rigs.moved, 0), in_mesh)
    to_own = _stretch(1 / actor.radius, actor.center * (-1 / actor.radius))
    set_matrix(actor.shift, after(to_own, in_mesh))


@inline
def _to_own_units(actor: Actor, model: Model, points: Array) -> Affine:
    """Bring points in the mesh's axes near the origin. Returns the way back."""
    low, high, total = Vec3(INF, INF, INF), Vec3(-INF, -INF, -INF), Vec3(0.0, 0.0, 0.0)
    for vertex in range(len(points)):
        point = row_of(points, vertex)
        low, high, total = lesser(low, point), greater(high, point), total + abs(point)
    if not total.x + total.y + total.z < _FARTHEST * len(points):  # It has overflowed.
        for vertex in range(len(points)):
            set_row(points, vertex, Vec3(0.0, 0.0, 0.0))
        return _stretch(0.0, actor.center)
    center, radius = actor.center, actor.radius
    if largest(greater(high - center, center - low)) > _ROOM * radius:
        center, radius = (low + high) * 0.5, greater(largest(high - low) * 0.5, radius)
    scale = 1 / radius
    for vertex in range(len(points)):
        set_row(points, vertex, (row_of(points, vertex) - center) * scale)
    model.half_size = greater(high - center, center - low) * scale
    return _stretch(radius, center)


@inline
def _differ(a: Vec3, b: Vec3) -> bool:
    return a.x != b.x or a.y != b.y or a.z != b.z


@inline
def _place(actor: Actor, body: Body) -> None:
    """What a game has written to the body since last time is where it wants the mesh unposed."""
    unposed, written, is_new = actor.unposed, actor.written, actor.state == PLACED
    if (
        is_new
        or _differ(body.axis_x, written.x)
        or _differ(body.axis_y, written.y)
        or _differ(body.axis_z, written.z)
    ):
        unposed.x, unposed.y, unposed.z = body.axis_x, body.axis_y, body.axis_z
    if is_new or _differ(body.position, written.origin):
        unposed.origin = body.position
    posed = after(unposed, actor.shift)
    size = abs(posed.x) + abs(posed.y) + abs(posed.z) + abs(posed.origin)
    if not size.x + size.y + size.z < _FARTHEST:  # With no size, it is not drawn.
        posed = _stretch(0.0, unposed.origin)
    set_matrix(written, posed)
    body.axis_x, body.axis_y, body.axis_z, body.position = posed
    actor.state = POSED
