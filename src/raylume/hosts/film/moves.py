"""Ways to go through a scene. `move(number, count, seconds)` poses a frame and gives its camera."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from raylume import checks
from raylume.errors import RaylumeError
from raylume.formats.amiga import ViewFile, camera_and_ground, read_view
from raylume.scenes.camera import Camera
from raylume.scenes.keys import Keyframes
from raylume.scenes.lights import PointLight
from raylume.scenes.scene import Scene
from raylume.scenes.shapes import Plane

_TURN_SECONDS, _STOP_SECONDS, _PAN = 4.0, 3.0, math.radians(50)


def _turned(camera: Camera, pivot: Any, up: Any, angle: float) -> Camera:
    cross = np.cross(np.eye(3), up)
    turn = np.eye(3) + math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross
    eye, target = np.subtract([camera.eye, camera.target], pivot) @ turn.T + pivot
    return camera.replace(eye=eye, target=target, up=camera.up and turn @ camera.up)


@dataclass
class Keyed:
    keyframes: Keyframes

    @property
    def seconds(self) -> float:
        return self.keyframes.seconds

    def __call__(self, number: int, count: int, seconds: float) -> Camera:
        return self.keyframes(seconds)


@dataclass
class Turntable:
    """Once round a model or, in a level, on the spot. The last frame leads into the first."""

    scene: Any
    keyframes: Keyframes
    seconds: float = _TURN_SECONDS

    def __call__(self, number: int, count: int, seconds: float) -> Camera:
        camera = self.keyframes(seconds)
        pivot = camera.target if isinstance(self.scene, Scene) else camera.eye
        return _turned(camera, pivot, self.scene.up, math.tau * number / count)


@dataclass
class Tour:
    """A slow pan at each viewpoint. It cuts between them, since a straight flight meets walls."""

    scene: Any

    @property
    def seconds(self) -> float:
        return _STOP_SECONDS * len(self.scene.viewpoints)

    def __call__(self, number: int, count: int, seconds: float) -> Camera:
        cameras = list(self.scene.viewpoints.values())
        stop, part = divmod(number * len(cameras), count)
        return _turned(cameras[stop], cameras[stop].eye, self.scene.up, _PAN * (0.5 - part / count))


class BetweenViews:
    """From one Amiga view file to another."""

    seconds = _TURN_SECONDS

    def __init__(self, scene: Any, views: Any) -> None:
        if not isinstance(views, list | tuple) or len(views) != 2:
            raise checks.refusal("views", "two view files, the start and the end", views)
        parts: Any = [*scene.objects[1:], *scene.lights] if isinstance(scene, Scene) else []
        if list(map(type, parts)) != [Plane, PointLight]:
            raise RaylumeError("views apply only to an Amiga object that was loaded with a view")
        self.ground, self.light = parts
        self.start, self.end = (read_view(Path(view)) for view in views)

    def __call__(self, number: int, count: int, seconds: float) -> Camera:
        part = number / max(count - 1, 1)
        ends = zip(self.start, self.end, strict=True)
        view = ViewFile(*(first * (1 - part) + last * part for first, last in ends))
        camera, self.ground.point = camera_and_ground(view)
        self.light.position = view.light
        return camera
