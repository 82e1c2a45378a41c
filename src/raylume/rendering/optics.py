"""What a camera asks for beyond a pinhole, where an engine does not see to it alone."""

import numpy as np

from raylume import limits
from raylume.errors import RaylumeError
from raylume.rendering.painter import Painter, Progress
from raylume.scenes.camera import CameraRecord, focal_lengths
from raylume.scenes.frame import OUTPUTS, Canvas, Frame
from raylume.simd import Packed
from raylume.world.atlas import OPAQUE

_PAST_EVERYTHING = 100 * limits.COORDINATE
_NOTHING = {"color": OPAQUE, "depth": np.inf, "ids": -1, "uv": np.nan}
"""What an output holds where there is nothing, if not zero."""


def engine_for_lens(engine: str | None) -> str:
    if engine in ("cast", "raster"):
        raise RaylumeError(
            f'engine="{engine}" draws through a plain pinhole, with no skew or distortion; '
            'use engine="trace", which is the default for this camera'
        )
    return "trace" if engine is None else engine


def blank_out(frame: Frame, pixels: np.ndarray) -> None:
    """Empty the same pixels of every picture."""
    width, height = frame.size
    for name in frame.outputs if len(pixels) else ():
        values = frame._canvas.value[OUTPUTS.index(name)]
        pictures = values.reshape(-1, width * height, *values.shape[1:])
        pictures[:, pixels] = _NOTHING.get(name, 0)


def paint_within_far(
    painter: Painter, stage: Packed, frame: Frame, threads: int | None, progress: Progress | None
) -> None:
    """Where the nearest surface is too far, show the sky: a picture that starts past everything."""
    canvas: Canvas = frame._canvas.value
    count = int(np.prod(frame._shape))
    if not len(canvas.depth):
        canvas = canvas._replace(depth=np.empty(count, np.float32))
    painter.paint(stage, Packed(canvas), threads, progress)
    is_beyond = (canvas.depth > painter.settings.far) & (canvas.depth < np.inf)
    if not is_beyond.any():
        return
    sky = Canvas.blank(count, tuple({"color", "linear"} & set(frame.outputs)))
    if len(sky.pixels):
        near = painter.cameras["near"].copy()
        painter.cameras["near"] = _PAST_EVERYTHING
        painter.paint(stage, Packed(sky), threads)
        painter.cameras["near"] = near
    fills = sky.pixels, np.inf, -1, 0, sky.linear
    for values, fill in zip(canvas, fills, strict=False):
        if len(values):
            np.copyto(values, fill, where=is_beyond if values.ndim == 1 else is_beyond[:, None])


def levelled(records: bytes, size: tuple[int, int]) -> bytes:
    """The same cameras as the ray caster takes them: level, with the picture slid for the pitch."""
    cameras = np.frombuffer(records, CameraRecord.dtype).copy()
    for camera in cameras:
        x, y, z = camera["target"] - camera["eye"]
        camera["shift_y"] += focal_lengths(camera, *size)[1] * z / np.hypot(x, y)
    cameras["target"][:, 2], cameras["up"] = cameras["eye"][:, 2], (0, 0, 1)
    return cameras.tobytes()
