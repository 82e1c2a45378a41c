"""Keyframes: values at given times, and those in between."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, Unpack

import numpy as np

from raylume import checks
from raylume.errors import RaylumeError
from raylume.scenes.camera import Camera, level_axes, plain_lens
from raylume.scenes.editable import settings_of
from raylume.scenes.keywords import KeyValues
from raylume.scenes.textures import Color
from raylume.scenes.things import Part

_CAMERA_CHECKS = {"eye": checks.numbers, "target": checks.numbers, "fov": checks.positive}
_NOT_BLENDED = {
    *("shadows", "follows_camera", "path_traced", "visible", "frame", "transform", "name"),
    *("material", "texture", "lightmap", "animation", "wall"),
}
_ANGLES = {"rotation", "facing", "heading"}


class Key:
    """Settings of "camera", an object, a light, a door or a sprite at a time, in seconds.

    From here to the next key they change steadily or, with `smooth`, along a curve that starts
    and ends at rest and never overshoots.
    """

    def __init__(
        self,
        time: float,
        subject: Part | Literal["camera"],
        *,
        smooth: bool = False,
        **values: Unpack[KeyValues],
    ) -> None:
        self.time = checks.number(time, "a key's time", 0)
        self.subject: Any = subject
        self.smooth = checks.instance(smooth, "smooth", bool)
        known: dict[str, Any] = _CAMERA_CHECKS
        if isinstance(subject, Part):
            known = {name: setting.check for name, setting in settings_of(type(subject)).items()}
        elif not (isinstance(subject, str) and subject == "camera"):
            raise checks.refusal("a key's subject", '"camera" or a part of the scene', subject)
        names = [name for name in known if name not in _NOT_BLENDED]
        if not values or any(value is None for value in values.values()):
            raise RaylumeError(f"a key needs a value for some of {', '.join(names)}")
        self.values = {
            name: known[checks.one_of(name, "what a key sets", names)](value, name)
            for name, value in values.items()
        }


class Track:
    """One setting through time. Before its first key and after its last it stands still."""

    def __init__(self, name: str, keys: list[tuple[float, Any, bool]]) -> None:
        times, values, self.smooth = zip(*sorted(keys, key=lambda key: key[0]), strict=True)
        self.is_light = None
        if isinstance(values[0], Color):
            self.is_light = values[0].is_light
            if any(color.is_light != self.is_light for color in values):
                raise RaylumeError("write a light's colours all as fractions, or none of them")
            values = tuple(color.rgb for color in values)
        self.times, self.values = np.array(times), np.array(np.broadcast_arrays(*values), float)
        steps, spans = np.diff(self.values, axis=0), np.diff(self.times)
        if steps[spans == 0].any():
            raise RaylumeError(f"two keys give {name} different values at the same time")
        if name in _ANGLES:  # The short way round, unless a whole turn or more is asked for.
            steps -= 360 * np.sign(steps) * ((abs(steps) > 180) & (abs(steps) < 360))
            self.values[1:] = self.values[0] + steps.cumsum(axis=0)
        rates = (steps.T / np.maximum(spans, 1e-12)).T
        before, after = rates[:-1], rates[1:]
        self.slopes = np.zeros_like(self.values)
        np.divide(2 * before * after, before + after, self.slopes[1:-1], where=before * after > 0)

    def at(self, time: float) -> Any:
        end = int(np.searchsorted(self.times, time, "right"))
        value = self.values[max(end - 1, 0)]
        if 0 < end < len(self.times):
            span, step = self.times[end] - self.times[end - 1], self.values[end] - value
            t = (time - self.times[end - 1]) / span
            leaving, arriving = self.slopes[end - 1 : end + 1] * span - step
            bend = t * (1 - t) * ((1 - t) * leaving - t * arriving)
            value = value + step * t + bend * self.smooth[end - 1]
        return value.tolist() if self.is_light is None else Color(tuple(value), self.is_light)


class Keyframes:
    """Calling it moves a scene's parts to where they are at a time, and gives the camera."""

    def __init__(self, keys: Iterable[Key], camera: Camera, up: Any) -> None:
        keys = checks.instances(keys, "keys", Key)
        self.seconds = max((key.time for key in keys), default=0.0)
        self._camera, self._axes = camera, level_axes(camera.up or up)
        found: dict[tuple[Any, str], list[Any]] = {}
        for key in keys:
            for name, value in key.values.items():
                found.setdefault((key.subject, name), []).append((key.time, value, key.smooth))
        self._tracks = {what: Track(what[1], points) for what, points in found.items()}
        times = sorted({0.0, *(key.time for key in keys if key.subject == "camera")})
        headings = [(time, self._sight(time)[2]) for time in times]
        known = [(time, yaw, False) for time, yaw in headings if yaw is not None]
        self._heading = Track("heading", known or [(0.0, 90.0, False)])

    def __call__(self, time: float) -> Camera:
        for (subject, name), track in self._tracks.items():
            if subject != "camera":
                setattr(subject, name, track.at(time))
        eye, target, yaw = self._sight(time)
        changes = {"eye": eye, "target": target}
        if lens := self._tracks.get(("camera", "fov")):
            changes |= plain_lens(lens.at(time))
        heading, distance = self._heading.at(time), math.dist(eye, target)
        if distance < 1e-9:  # The target is passing through the eye.
            changes["target"] = eye + self._level(heading)
        elif (steepness := abs((target - eye) @ self._axes[2]) / distance) > 0.75:
            # Near the vertical a view's own heading can flip, so that of the keys takes over.
            own_part = 0 if yaw is None else np.clip((0.97 - steepness) / 0.22, 0, 1)
            heading += own_part * math.remainder((yaw or 0) - heading, 360)
            changes["up"] = np.cross(self._level(heading - 90), target - eye)
        return self._camera.replace(**changes)

    @contextmanager
    def posing(self, time: float) -> Iterator[Camera]:
        """As calling it, but the parts are put back afterwards."""
        before = [
            (part, name, getattr(part, name)) for part, name in self._tracks if part != "camera"
        ]
        try:
            yield self(time)
        finally:
            for part, name, value in before:
                setattr(part, name, value)

    def _sight(self, time: float) -> tuple[Any, Any, float | None]:
        """The eye, the target and, unless the view is vertical, its heading."""
        eye, target = (
            np.array(track.at(time) if track else getattr(self._camera, name))
            for name in ("eye", "target")
            for track in [self._tracks.get(("camera", name))]
        )
        x, y, z = self._axes @ (target - eye)
        is_vertical = math.hypot(x, y) <= 1e-9 * abs(z)
        return eye, target, None if is_vertical else math.degrees(math.atan2(y, x))

    def _level(self, heading: float) -> np.ndarray:
        angle = math.radians(heading)
        return self._axes[0] * math.cos(angle) + self._axes[1] * math.sin(angle)
