"""`closest_points`."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from raylume import checks, limits
from raylume.errors import RaylumeError
from raylume.formats.loading import as_scene
from raylume.query.closest import closest_to
from raylume.query.forest import Forest, forest_of
from raylume.rendering.threads import helping, thread_count
from raylume.simd import INF, Array, Packed, Vec3, inline, kernel, minimum, row_of, take_next
from raylume.world.data import NONE, World
from raylume.world.lending import Loan, checked_scene
from raylume.world.view import View

_CHUNK = 1024


class ClosestPoints(NamedTuple):
    """For each point, the closest one on a surface.

    It has `points`, `distance`, and `ids` and `faces` as `Hits` does. With nothing in range,
    they are NaN, `inf` and -1.
    """

    points: np.ndarray  # float64 (..., 3)
    distance: np.ndarray  # float64
    ids: np.ndarray  # int32, as in `Frame.ids`
    faces: np.ndarray  # int32, as in `Hits`


def closest_points(
    scene: Any,
    points: ArrayLike,
    max_distance: float = math.inf,
    *,
    time: float = 0.0,
    threads: int | None = None,
) -> ClosestPoints:
    """Find the surface that is closest to each of (..., 3) points, from outside or inside.

    Holes in textures count as solid, and points and lines as having no thickness.
    """
    scene, time = checked_scene(as_scene(scene)), checks.number(time, "time")
    limit = checks.number(max_distance, "max_distance", 0, math.inf)
    given = checks.numeric_array(points, "points")
    if given.shape[-1:] != (3,):
        raise checks.refusal("the shape of points", "(..., 3)", given.shape)
    limits.enforce(given.size // 3, limits.RAYS, "points")
    rows = np.array(given, float, order="C").reshape(-1, 3)
    if not (is_valid := abs(rows) <= limits.COORDINATE).all():
        number = is_valid.argmin() // 3
        raise RaylumeError(f"point {number} must be finite and within {limits.COORDINATE:g}")
    count = len(rows)
    found = ClosestPoints(
        rows, np.empty(count), np.empty(count, np.int32), np.empty(count, np.int32)
    )
    next_chunk, helpers = np.zeros(1, np.int64), min(thread_count(threads), count // _CHUNK) - 1
    arguments = [Packed(value) for value in (View.of(time=time), found, limit, next_chunk)]

    with Loan(scene, True, time, forest_of) as loan:

        def work() -> None:
            while _find_chunk(loan.live.packed, loan.prepared, *arguments):
                pass

        with helping([work] * helpers, lambda: next_chunk.fill(count)):
            work()
    return ClosestPoints(
        rows.reshape(given.shape), *(a.reshape(given.shape[:-1]) for a in found[1:])
    )


@kernel
def _find_chunk(
    world: World, forest: Forest, view: View, found: ClosestPoints, limit: float, next_chunk: Array
) -> int:
    """Replace some of the points by their closest. Returns whether more may be left."""
    first = take_next(next_chunk) * _CHUNK
    for number in range(first, minimum(first + _CHUNK, len(found.points))):
        point = row_of(found.points, number)
        distance, offset, body, face = closest_to(world, forest, view, point, limit)
        id = NONE
        if body == NONE:
            distance, offset = INF, Vec3(np.nan, np.nan, np.nan)
        else:
            id = _id_of(world, body, face)
            face = NONE if world.bodies[body].is_terrain else face
        row, point = found.points[number], point + offset
        row[0], row[1], row[2] = point.x, point.y, point.z
        found.distance[number], found.ids[number], found.faces[number] = distance, id, face
    return first + _CHUNK < len(found.points)


@inline
def _id_of(world: World, number: int, face: int) -> int:
    body, meshes = world.bodies[number], world.meshes
    if face == NONE or meshes.models[body.model].face_ids == NONE:
        return body.id
    return meshes.face_ids[meshes.models[body.model].face_ids + face]
