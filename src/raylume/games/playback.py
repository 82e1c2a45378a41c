"""A scene's keys, worked out ahead for each step, so that kernels can play them."""

import math
from typing import NamedTuple

import numpy as np

from raylume.games.pacing import STEP
from raylume.scenes.base import BaseScene
from raylume.scenes.camera import CameraRecord
from raylume.scenes.keys import Keyframes
from raylume.simd import Array, clamp, inline, minimum, mix
from raylume.world.data import World
from raylume.world.live import LiveWorld

_MOST_MOMENTS = 7200
_MOST_ROWS = 400_000
_TABLES = "bodies", "sprites", "lights"


class Reel(NamedTuple):
    """The rows that keys change, of one of the world's tables."""

    numbers: Array
    rows: Array  # (moments, rows)


class Playback(NamedTuple):
    """Moments are evenly spaced over `seconds`. There are no `cameras` unless the camera moves."""

    seconds: float
    cameras: Array
    bodies: Reel
    sprites: Reel
    lights: Reel

    @property
    def moves_things(self) -> bool:
        """Whether anything but the camera changes."""
        return any(len(getattr(self, name).numbers) for name in _TABLES)


def playback_of(scene: BaseScene, live: LiveWorld) -> Playback:
    """The keys of the scene's camera, and those that move, turn or scale a thing or set a light."""
    keyframes = Keyframes(scene.keys, scene.camera, scene.up)
    subjects = {key.subject for key in scene.keys}
    moments = min(
        math.ceil(keyframes.seconds / STEP), _MOST_MOMENTS, _MOST_ROWS // (len(subjects) + 1)
    )
    first = {name: _as_bytes(getattr(live.world, name)).copy() for name in _TABLES}
    cameras, changes = list[bytes](), {name: list[dict[int, bytes]]() for name in _TABLES}
    for time in np.linspace(0, keyframes.seconds, moments + 1).tolist() if subjects else []:
        with keyframes.posing(time) as camera:
            cameras += [camera.record] * ("camera" in subjects)
            if subjects != {"camera"}:
                live.update(scene, 0.0)
        for name, rows in first.items():
            changes[name].append(_changed_rows(rows, _as_bytes(getattr(live.world, name))))
    live.update(scene, 0.0)
    reels = [_reel(getattr(live.world, name), changes[name]) for name in _TABLES]
    records = np.frombuffer(b"".join(cameras), CameraRecord.dtype)
    return Playback(float(keyframes.seconds), records, *reels)


def _as_bytes(table: np.ndarray) -> np.ndarray:
    return table.view(np.uint8).reshape(len(table), table.itemsize)


def _changed_rows(before: np.ndarray, after: np.ndarray) -> dict[int, bytes]:
    return {int(n): after[n].tobytes() for n in np.flatnonzero((before != after).any(axis=1))}


def _reel(table: np.ndarray, changes: list[dict[int, bytes]]) -> Reel:
    numbers = sorted(set[int]().union(*changes))
    data = b"".join(changed.get(n) or table[n].tobytes() for changed in changes for n in numbers)
    rows = np.frombuffer(data, table.dtype).reshape(len(changes), len(numbers))
    return Reel(np.array(numbers, np.int64), rows)


@inline
def _moment(playback: Playback, count: int, time: float) -> float:
    return clamp(time / playback.seconds, 0.0, 1.0) * (count - 1)


@inline
def play_camera(playback: Playback, camera: CameraRecord, time: float) -> None:
    """Put a camera where the keys have it at a time. There must be `cameras`."""
    moment = _moment(playback, len(playback.cameras), time)
    before = playback.cameras[int(moment)]
    after = playback.cameras[minimum(int(moment) + 1, len(playback.cameras) - 1)]
    camera.eye = mix(before.eye, after.eye, moment - int(moment))
    camera.target = mix(before.target, after.target, moment - int(moment))
    camera.up, camera.fits = before.up, before.fits
    camera.tan_x, camera.tan_y = before.tan_x, before.tan_y


@inline
def play_things(playback: Playback, world: World, time: float) -> None:
    """Put things and lights as the keys have them at a time."""
    moment = int(_moment(playback, len(playback.bodies.rows), time) + 0.5)
    _play(playback.bodies, world.bodies, moment)
    _play(playback.sprites, world.sprites, moment)
    _play(playback.lights, world.lights, moment)


@inline
def _play(reel: Reel, table: Array, moment: int) -> None:
    for at in range(len(reel.numbers)):
        table[reel.numbers[at]] = reel.rows[moment, at]
