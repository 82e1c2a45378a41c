"""`render` and `render_batch`."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from numpy.typing import ArrayLike

from raylume import checks
from raylume.errors import RaylumeError
from raylume.formats.loading import as_scene
from raylume.rendering import posed
from raylume.rendering.drawing import Settings, draw
from raylume.rendering.engines import Engine
from raylume.rendering.painter import Progress
from raylume.rendering.threads import thread_count
from raylume.scenes.base import BaseScene
from raylume.scenes.camera import Camera, CameraRecord
from raylume.scenes.cameras import Cameras
from raylume.scenes.frame import Frame, Output, checked_outputs
from raylume.scenes.keys import Keyframes
from raylume.scenes.things import Thing
from raylume.world.lending import checked_scene, lock_of

_COLOR: tuple[Output] = ("color",)
_RECORD_BYTES = CameraRecord.dtype.itemsize
_SMALL_PICTURE = 1 << 17
"""With fewer pixels, threads do better to take a posed picture each than to share one."""
_PICTURES_A_THREAD = 8


def render(
    scene: Any,
    camera: Camera | None = None,
    *,
    size: tuple[int, int],
    time: float = 0.0,
    samples: int | None = None,
    outputs: Output | Sequence[Output] = _COLOR,
    engine: Engine | None = None,
    threads: int | None = None,
    out: Frame | None = None,
    adaptive: bool = False,
    seed: int = 0,
    denoise: bool | None = None,
    seconds: float | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> Frame:
    """Draw a scene as a camera sees it; by default, the scene's own.

    `size` is (width, height). `time`, in seconds, drives whatever is animated, and the scene's
    `keys`. `samples` a pixel smooth the edges; with `adaptive`, they are spent only where
    there is one. `outputs` names some of "color", "linear", "albedo", "depth", "ids", "normals"
    and "uv". `engine` is "cast", "trace", "raster" or "path". `threads` defaults to the cores
    available. `out` is an earlier frame to draw into. `progress` is called now and then with the
    fraction that is done.

    The path tracer takes 64 samples by default, or as many as fit in `seconds`; with `adaptive`,
    it leaves off wherever the picture is already clean. The same `seed` gives the same pixels.
    It denoises "color"; `denoise=True` denoises "linear" too, and False neither. `client`, a Dask
    client or a scheduler's address, shares the picture among workers.
    """
    width, height = checks.picture_size(size)
    frame = _frame_for((height, width), outputs, out)
    settings = Settings(time, samples, adaptive, threads, progress, seed, denoise, seconds, client)
    scene = scene if isinstance(scene, BaseScene) else checked_scene(as_scene(scene))
    camera = _own_camera(scene, time) if camera is None else camera
    if camera is not None:
        checks.instance(camera, "camera", Camera)._enter(scene.up)
        settings = _through(camera, frame, settings)
    draw(scene, engine, None if camera is None else camera._pinhole, frame, settings)
    return frame


def render_batch(
    scene: Any,
    cameras: Cameras | Iterable[Camera] | Camera,
    *,
    size: tuple[int, int],
    things: Iterable[Thing] | None = None,
    transforms: ArrayLike | None = None,
    time: float = 0.0,
    samples: int | None = None,
    outputs: Output | Sequence[Output] = _COLOR,
    engine: Engine | None = None,
    threads: int | None = None,
    out: Frame | None = None,
    seed: int = 0,
    denoise: bool | None = None,
    seconds: float | None = None,
    progress: Progress | None = None,
) -> Frame:
    """As `render`, for a list of cameras or a `Cameras`. Every array gains a leading axis.

    With `transforms`, (pictures, things, 4, 4), each picture has its own `transform` for each of
    `things`, and one camera may serve them all. The scene is left as it was.
    """
    scene = checked_scene(as_scene(scene))
    records, special = _records_of(cameras, scene)
    count = len(records) // _RECORD_BYTES
    poses = (
        None if things is None and transforms is None else posed.Poses(scene, things, transforms)
    )
    if poses and count == 1:
        records, special, count = records * poses.count, special * poses.count, poses.count
    if poses and count != poses.count:
        raise RaylumeError(f"there are {count} cameras, and transforms for {poses.count} pictures")
    width, height = checks.picture_size(size)
    frame = _frame_for((count, height, width), outputs, out)
    settings = Settings(time, samples, False, threads, progress, seed, denoise, seconds)
    if not (count and (poses or special)):
        draw(scene, engine, records, frame, settings)
        return frame

    runs = [(n, n + 1) for n in range(count)] if poses else _runs_of_a_lens(special, frame)
    sharers = 1
    if poses and width * height < _SMALL_PICTURE and engine != "path":
        sharers = max(
            1, min(thread_count(threads), posed.MOST_THREADS, count // _PICTURES_A_THREAD)
        )
    settings = settings._replace(threads=1 if sharers > 1 else threads, progress=None)

    def draw_run(number: int) -> None:
        first, stop = runs[number]
        own = _through(special[first], frame, settings) if special else settings
        own = own._replace(
            posing=partial(poses.posing, first) if poses else None,
            seconds=seconds and checks.positive(seconds, "seconds") * (stop - first) / count,
        )
        cameras = records[first * _RECORD_BYTES : stop * _RECORD_BYTES]
        draw(scene, engine, cameras, frame[first:stop], own)

    posed.share_pictures(draw_run, len(runs), sharers, progress)
    return frame


def _own_camera(scene: BaseScene, time: float) -> Camera | None:
    """None stands for one that its keys move, and that is known only once the world is lent."""
    if not scene.keys:
        return scene.camera
    if scene.camera._is_plain:
        return None
    keyframes = Keyframes(scene.keys, scene.camera, scene.up)
    with lock_of(scene), keyframes.posing(checks.number(time, "time")) as camera:
        return camera


def _through(camera: Camera, frame: Frame, settings: Settings) -> Settings:
    if camera._is_plain:
        return settings
    lens = camera._lens(*frame.size) if camera.skew or camera.distortion else None
    return settings._replace(far=camera.far or 0.0, lens=lens)


def _records_of(cameras: Any, scene: BaseScene) -> tuple[bytes, tuple[Camera, ...]]:
    """Their records and, if some camera has more to it than a record holds, all the cameras."""
    if isinstance(cameras, Cameras):
        cameras._common._enter(scene.up)
        return cameras.records, () if cameras._common._is_plain else tuple(cameras)
    listed = checks.instances(cameras, "cameras", Camera)
    for camera in listed:
        camera._enter(scene.up)
    are_plain = all(camera._is_plain for camera in listed)
    return b"".join([camera._pinhole for camera in listed]), () if are_plain else listed


def _runs_of_a_lens(cameras: tuple[Camera, ...], frame: Frame) -> list[tuple[int, int]]:
    """The first and the stop of each row of cameras that can be drawn in one go."""
    plain = Settings(0, None, False, None, None)
    groups = groupby(range(len(cameras)), lambda n: _through(cameras[n], frame, plain))
    return [(run[0], run[-1] + 1) for run in (list(numbers) for _, numbers in groups)]


def _frame_for(shape: tuple[int, ...], outputs: Any, out: Frame | None) -> Frame:
    outputs = outputs if outputs is _COLOR else checked_outputs(outputs)
    if out is None:
        return Frame(shape, outputs)
    if checks.instance(out, "out", Frame)._shape != shape:
        raise RaylumeError(f"out has the shape {out._shape}, and this picture needs {shape}")
    if outputs != out._outputs and not set(outputs) <= set(out._outputs):
        raise RaylumeError(f"out holds {out._outputs}, and {outputs} is asked for")
    return out
