"""Time and resolution: a fixed step, a frame rate to show, and a size that keeps 60 a second."""

from raylume.games.controls import Devices
from raylume.simd import Record, clamp, f64, i64, inline, minimum, mix, sqrt, truncate

STEP = 1 / 60
_LONGEST_FRAME = 0.25
_DRAW_BUDGET = 0.011
_STILL_BUDGET = 0.25
"""Seconds that a still picture may take for the sake of a dense screen; input waits that long."""
_SHORTEST_SIDE = 180


class Pacing(Record):
    owed: f64  # seconds that have passed and are not yet stepped
    frames: i64  # in this half second
    counted_seconds: f64
    frame_rate: f64
    pixel_cost: f64  # seconds to draw one, averaged
    scale: f64
    still_scale: f64
    widest: i64  # that the canvas can hold
    tallest: i64


@inline
def steps_due(pacing: Pacing, devices: Devices) -> int:
    """Rounding to the nearest keeps a 60 Hz display at exactly one step a frame."""
    pacing.owed += clamp(devices.seconds, 0.0, _LONGEST_FRAME)
    pacing.counted_seconds += devices.seconds
    steps = truncate(pacing.owed / STEP + 0.5)
    pacing.owed -= steps * STEP
    return steps


@inline
def count_frame(pacing: Pacing) -> None:
    pacing.frames += 1
    if pacing.counted_seconds >= 0.5:
        pacing.frame_rate = pacing.frames / pacing.counted_seconds
        pacing.frames, pacing.counted_seconds = 0, 0.0


@inline
def adapt_scale(pacing: Pacing, devices: Devices, pixels_drawn: int) -> None:
    """The scale moves only when it is well off, so that the picture does not flicker."""
    if devices.draw_seconds > 0:
        cost = devices.draw_seconds / pixels_drawn
        usual = pacing.pixel_cost if pacing.pixel_cost else cost
        pacing.pixel_cost = mix(usual, minimum(cost, 2 * usual), 0.1)
        affordable = _affordable_scale(pacing, devices, _DRAW_BUDGET)
        if not 0.92 < affordable / pacing.scale < 1.15:
            least = _SHORTEST_SIDE / minimum(devices.width, devices.height)
            pacing.scale = clamp(affordable, minimum(least, 1.0), devices.pixel_ratio)


@inline
def choose_still_scale(pacing: Pacing, devices: Devices) -> None:
    affordable = _affordable_scale(pacing, devices, _STILL_BUDGET)
    pacing.still_scale = clamp(affordable, 1.0, devices.pixel_ratio)


@inline
def _affordable_scale(pacing: Pacing, devices: Devices, seconds: float) -> float:
    return sqrt(seconds / (pacing.pixel_cost * devices.width * devices.height))


@inline
def picture_size(pacing: Pacing, devices: Devices, scale: float) -> tuple[int, int]:
    scale = minimum(scale, minimum(pacing.widest / devices.width, pacing.tallest / devices.height))
    width = clamp(truncate(devices.width * scale + 0.5), 1, pacing.widest)
    return width, clamp(truncate(devices.height * scale + 0.5), 1, pacing.tallest)
