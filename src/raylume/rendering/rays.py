"""`cast_rays` and `occluded`."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from raylume import checks, limits
from raylume.errors import RaylumeError
from raylume.formats.loading import as_scene
from raylume.query.casting import FARTHEST
from raylume.query.ray_scene import ray_scene_of
from raylume.query.wave import BUNDLE, new_wave
from raylume.rendering.ray_batches import (
    ANY,
    ANY_UNDER_SKY,
    NEAREST,
    RUN,
    WAVE,
    Batch,
    Vectors,
    cast_batch,
)
from raylume.rendering.threads import helping, thread_count
from raylume.scenes.quake.map import QuakeMap
from raylume.simd import Packed
from raylume.world.lending import Loan, checked_scene

_FEW = 256
"""Up to this many rays are copied through arrays that are packed already."""
_RAYS_A_THREAD = 2 * WAVE
_COLUMNS = 1, 1, 3, 3, 1, 3
"""Of each field of `Hits`."""
_NO_SINGLES, _NO_DOUBLES = np.zeros(0, np.float32), np.zeros(0)


class _Triple(NamedTuple):
    distance: np.ndarray
    ids: np.ndarray
    normals: np.ndarray


class Hits(_Triple):
    """What each ray met first. It unpacks as `distance, ids, normals`.

    `distance` is in world units, whatever the direction's length. `ids` are as in `Frame.ids`, and
    `normals` face the ray. `points` are float32 if the origins were, and else float64. `faces` are
    rows of the `faces` of the mesh that was hit, and `barycentric` the weights of that row's three
    vertices. A miss has `inf`, -1 and NaN; shapes, sprites and walls have face -1 and no weights.
    """

    points: np.ndarray
    faces: np.ndarray
    barycentric: np.ndarray


def cast_rays(
    scene: Any,
    origins: ArrayLike,
    directions: ArrayLike,
    max_distance: ArrayLike = math.inf,
    *,
    time: float = 0.0,
    threads: int | None = None,
) -> Hits:
    """Find what rays hit first in any scene, nearer than `max_distance`.

    The two (..., 3) arrays and `max_distance` broadcast against each other. A sprite turns to face
    each ray. Rays pass through the holes in textures, but not through glass.
    """
    rays = _checked(origins, directions, max_distance)
    distance, ids, normals, points, faces, barycentric = _cast(scene, rays, False, time, threads)
    hits = Hits(distance, ids, normals)
    hits.points, hits.faces, hits.barycentric = points, faces, barycentric
    return hits


def occluded(
    scene: Any,
    origins: ArrayLike,
    directions: ArrayLike,
    max_distance: ArrayLike = math.inf,
    *,
    time: float = 0.0,
    threads: int | None = None,
) -> np.ndarray:
    """Whether each ray hits anything nearer than `max_distance`: as `cast_rays`, but quicker."""
    return _cast(scene, _checked(origins, directions, max_distance), True, time, threads)[0]


class _Rays(NamedTuple):
    shape: tuple[int, ...]
    origins: np.ndarray
    directions: np.ndarray
    limits: np.ndarray


def _checked(origins: Any, directions: Any, max_distance: Any) -> _Rays:
    origins = checks.numeric_array(origins, "origins")
    directions = checks.numeric_array(directions, "directions")
    lengths = checks.numeric_array(max_distance, "max_distance")
    if max_distance is not math.inf and lengths.dtype.itemsize > 4:
        lengths = np.minimum(lengths, FARTHEST)  # Or it might overflow float32.
    shape = origins.shape
    if shape[-1:] != (3,) or directions.shape[-1:] != (3,):
        shapes = [shape, directions.shape]
        raise checks.refusal("the shapes of origins and directions", "(..., 3) and alike", shapes)
    if shape != directions.shape or lengths.ndim:
        shapes = [shape, directions.shape, *[lengths.shape] * bool(lengths.ndim)]
        try:
            shape = np.broadcast_shapes(shape, directions.shape, (*lengths.shape, 1))
        except ValueError:
            what = "the shapes of origins, directions and max_distance"
            raise checks.refusal(what, "(..., 3), (..., 3) and (...), alike", shapes) from None
    return _Rays(shape[:-1], origins, directions, lengths)


def _outputs(count: int, is_any: bool, is_single: bool) -> list[np.ndarray]:
    """Flat arrays: only the booleans, or the fields of `Hits`."""
    if is_any:
        return [np.empty(count, bool)]
    # Large blocks get large pages, and the allocator hands them out again, which together halve
    # the time to fill them. Distances stay apart, for those who keep only them.
    first, second = (
        np.empty(4 * count, np.float32),
        np.empty((7 if is_single else 10) * count, np.float32),
    )
    ids, normals = first[:count].view(np.int32), first[count:]
    faces, weights, points = (
        second[:count].view(np.int32),
        second[count : 4 * count],
        second[4 * count :],
    )
    points = points if is_single else points.view(np.float64)
    return [np.empty(count, np.float32), ids, normals, points, faces, weights]


def _vectors(numbers: np.ndarray) -> Vectors:
    is_single = numbers.dtype == np.float32
    return Vectors(numbers, _NO_DOUBLES) if is_single else Vectors(_NO_SINGLES, numbers)


def _batch(inputs: list[np.ndarray], outputs: list[np.ndarray]) -> Packed:
    is_any = len(outputs) == 1
    blocked = outputs[0] if is_any else np.zeros(0, bool)
    distance, ids, normals, points, faces, weights = _outputs(0, False, True) if is_any else outputs
    return Packed(
        Batch(
            origins=_vectors(inputs[0]),
            directions=_vectors(inputs[1]),
            limits=inputs[2],
            blocked=blocked.view(np.uint8),
            distance=distance,
            ids=ids,
            faces=faces,
            normals=normals,
            barycentric=weights,
            points=_vectors(points),
            next_wave=np.zeros(1, np.int64),
            settings=np.zeros(3),
        )
    )


def _shaped(
    arrays: list[np.ndarray], columns: tuple[int, ...], shape: tuple[int, ...]
) -> list[np.ndarray]:
    """The first rows of flat arrays."""
    count = math.prod(shape)
    return [
        array[: 3 * count].reshape(*shape, 3) if width == 3 else array[:count].reshape(shape)
        for array, width in zip(arrays, columns, strict=False)
    ]


class _Desk:
    """What one thread casts with. It is kept, as packing takes longer than a few rays do."""

    def __init__(self) -> None:
        self.wave = Packed(new_wave(WAVE))
        self._trays: dict[tuple[Any, ...], tuple[Packed, list[np.ndarray], list[np.ndarray]]] = {}

    def tray(self, *key: Any) -> tuple[Packed, list[np.ndarray], list[np.ndarray]]:
        """A batch for a few rays, with views of its inputs and its outputs in their shape."""
        if key not in self._trays:
            shape, is_any, is_single = key
            room = max(math.prod(shape), BUNDLE)  # The spare rays are valid, but have no length.
            inputs = [np.ones(3 * room, np.float32 if is_single else float), np.ones(3 * room)]
            inputs.append(np.zeros(room, np.float32))
            outputs, views = _outputs(room, is_any, is_single), _shaped(inputs, (3, 3, 1), shape)
            if len(self._trays) >= _FEW:
                self._trays.clear()
            self._trays[key] = _batch(inputs, outputs), views, _shaped(outputs, _COLUMNS, shape)
        return self._trays[key]

    def work(self, scene: Packed, batch: Packed) -> None:
        while (status := cast_batch(scene, self.wave, batch)) == 1:
            pass
        if status:
            raise RaylumeError(
                f"ray {status - 2} must be finite, with a direction that is not zero "
                "and a max_distance that is not negative"
            )


_idle_desks: list[_Desk] = []


def _borrow_desk() -> _Desk:
    try:
        return _idle_desks.pop()
    except IndexError:
        return _Desk()


def _cast(
    scene: Any, rays: _Rays, is_any: bool, time: float, threads: int | None
) -> list[np.ndarray]:
    scene, time = checked_scene(as_scene(scene)), checks.number(time, "time")
    count, is_single = math.prod(rays.shape), rays.origins.dtype == np.float32
    limits.enforce(count, limits.RAYS, "rays")
    asked = (ANY_UNDER_SKY if isinstance(scene, QuakeMap) else ANY) if is_any else NEAREST
    if threads is not None or count > _RAYS_A_THREAD:
        threads = min(thread_count(threads), count // _RAYS_A_THREAD)
    desk = _borrow_desk()
    if count <= _FEW:
        batch, inputs, results = desk.tray(rays.shape, is_any, is_single)
        inputs[0][...], inputs[1][...], inputs[2][...] = rays[1:]
        batch.value.next_wave[0] = 0
    else:
        outputs = _outputs(count, is_any, is_single)
        batch, results = _batch(_flattened(rays), outputs), _shaped(outputs, _COLUMNS, rays.shape)
    settings = batch.value.settings
    settings[0], settings[1], settings[2] = max(count, BUNDLE), asked, time
    with Loan(scene, True, time, lambda live: ray_scene_of(live, count)) as loan:
        if threads and threads > 1:
            _share(desk, loan.prepared, batch, threads)
        else:
            desk.work(loan.prepared, batch)
    if count <= _FEW:
        results = [array.copy() for array in results]
    _idle_desks.append(desk)
    return results


def _flattened(rays: _Rays) -> list[np.ndarray]:
    """What is the same for every ray is given for just one run."""

    def flat(array: np.ndarray, shape: tuple[int, ...], once: int, dtype: Any) -> np.ndarray:
        whole = (
            np.resize(array, RUN * once) if array.size == once else np.broadcast_to(array, shape)
        )
        return np.ascontiguousarray(whole, dtype).reshape(-1)

    vectors = [
        flat(array, (*rays.shape, 3), 3, np.float32 if array.dtype == np.float32 else float)
        for array in (rays.origins, rays.directions)
    ]
    return [*vectors, flat(rays.limits, rays.shape, 1, np.float32)]


def _share(desk: _Desk, scene: Packed, batch: Packed, threads: int) -> None:
    def help_out() -> None:
        own = _borrow_desk()
        own.work(scene, batch)
        _idle_desks.append(own)

    with helping([help_out] * (threads - 1), lambda: batch.value.next_wave.fill(limits.RAYS)):
        desk.work(scene, batch)
