"""`cast_rays`."""

import math
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from raylume import checks, limits
from raylume.errors import RaylumeError
from raylume.formats.loading import as_scene
from raylume.rendering.threads import helping, thread_count
from raylume.simd import Packed
from raylume.world.lending import Loan, checked_scene
from raylume.world.view import View

_CHUNK = 1 << 15


class Hits(NamedTuple):
    """What each ray met first. For a miss: `inf`, -1 and a zero normal."""

    distance: np.ndarray  # float32, in world units whatever the direction's length
    ids: np.ndarray  # int32, as in `Frame.ids`
    normals: np.ndarray  # float32 (..., 3), facing the ray


def cast_rays(
    scene: Any, origins: Any, directions: Any, *, time: float = 0.0, threads: int | None = None
) -> Hits:
    """Trace any rays through any scene. The two (..., 3) arrays broadcast against each other.

    Sprites face the scene's own camera. Neighbouring rays that run alike are traced faster.
    """
    from raylume.engines.trace import TraceStage

    scene, time = checked_scene(as_scene(scene)), checks.number(time, "time")
    with Loan(scene, True, time, lambda live: live.derived(TraceStage).packed(live)) as loan:
        return _cast(loan, origins, directions, time, threads)


def _cast(loan: Loan, origins: Any, directions: Any, time: float, threads: int | None) -> Hits:
    from raylume.engines.trace import TraceStage
    from raylume.engines.trace.rays import RayBatch, trace_rays

    shape, origins, directions = _as_rows(origins, directions)
    count, stage = math.prod(shape), loan.live.derived(TraceStage)
    hits = Hits(
        np.empty(count, np.float32), np.empty(count, np.int32), np.empty((count, 3), np.float32)
    )
    threads = thread_count(threads)
    anchor = checks.numbers(origins[0], "each origin") if count else (0, 0, 0)
    forward = np.subtract(loan.camera.target, loan.camera.eye)
    view = View.of(eye=anchor, forward=forward, right=(1, 0, 0), time=time)
    world, batch = loan.prepared, Packed(RayBatch(origins, directions, *hits, origins.itemsize > 4))
    chunk = max(_CHUNK, 4 * len(loan.live.world.bodies))  # Each call places every object again.
    starts = iter(range(0, count, chunk))

    def work() -> None:
        scratch = Packed(stage.scratch(loan.live, 1, 1))
        for start in starts:
            if bad := trace_rays(world, view, scratch, batch, start, min(start + chunk, count)):
                raise RaylumeError(
                    f"ray {bad - 1} must be finite, with a direction that is not zero"
                )

    with helping([work] * (min(threads, count // chunk) - 1), lambda: deque(starts, 0).clear()):
        work()
    return Hits(
        hits.distance.reshape(shape), hits.ids.reshape(shape), hits.normals.reshape(*shape, 3)
    )


def _as_rows(origins: Any, directions: Any) -> tuple[tuple[int, ...], np.ndarray, np.ndarray]:
    arrays = (
        checks.numeric_array(origins, "origins"),
        checks.numeric_array(directions, "directions"),
    )
    shapes = [array.shape for array in arrays]
    try:
        if any(shape[-1:] != (3,) for shape in shapes):
            raise ValueError
        shape = np.broadcast_shapes(*shapes)
    except ValueError:
        raise checks.refusal(
            "the shapes of origins and directions", "(..., 3) and alike", shapes
        ) from None
    limits.enforce(math.prod(shape[:-1]), limits.RAYS, "rays")
    dtype = np.float32 if all(array.dtype == np.float32 for array in arrays) else np.float64
    full = (array if array.size == 3 else np.broadcast_to(array, shape) for array in arrays)
    origins, directions = (np.ascontiguousarray(array, dtype).reshape(-1, 3) for array in full)
    return shape[:-1], origins, directions
