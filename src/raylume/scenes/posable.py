"""`pose` and `play`, which a model, a group and each of their meshes have."""

import reprlib
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

from raylume import checks
from raylume.errors import RaylumeError
from raylume.scenes.posing import AT_REST, POSE_LAYOUT
from raylume.scenes.rigs import Animation, Rig

Choice = str | int | None


def number_of(choice: Any, names: Sequence[str], what: str) -> int:
    """From a name or an index, which the command line gives as text."""
    if isinstance(choice, str) and choice in names:
        return names.index(choice)
    is_digits = (
        isinstance(choice, str) and choice.isascii() and choice.isdigit() and len(choice) < 10
    )
    is_index = is_digits or (isinstance(choice, Integral) and not isinstance(choice, bool))
    if is_index and -len(names) <= int(choice) < len(names):
        return int(choice) % len(names)
    known = ", ".join(repr(str(name)) for name in names[:30]) or "none"
    raise RaylumeError(f"the model has no {what} {reprlib.repr(choice)}; it has {known:.999}")


class Posable:
    """Each instance has a pose of its own."""

    __slots__ = ()

    def _members(self) -> Iterable[Any]:
        """Everything in it that might have a `rigging`."""
        raise NotImplementedError

    def _rigged(self) -> list[Any]:
        return [each for each in self._members() if getattr(each, "rigging", None)]

    def _rigs(self) -> list[Rig]:
        return [each.rigging.rig for each in self._rigged()]

    @property
    def animations(self) -> tuple[Animation, ...]:
        """The names of its animations, each of which also has a `duration` in seconds."""
        return tuple(
            animation for rig in dict.fromkeys(self._rigs()) for animation in rig.animations
        )

    def pose(
        self,
        animation: Choice,
        time: float = 0.0,
        *,
        blend: Choice = None,
        blend_time: float | None = None,
        weight: float = 0.5,
        loop: bool = True,
    ) -> None:
        """Hold it as an animation, by name or index, has it at `time`. None is the pose of rest.

        `blend` mixes in `weight` of a second animation, at `blend_time` or else the same time.
        Past its end an animation begins again or, without `loop`, stays there.
        """
        self._set_poses(animation, time, blend, blend_time, weight, loop, speed=0.0)

    def play(
        self,
        animation: Choice,
        time: float = 0.0,
        *,
        speed: float = 1.0,
        blend: Choice = None,
        blend_time: float | None = None,
        weight: float = 0.5,
        loop: bool = True,
    ) -> None:
        """As `pose`, but the time of each picture, multiplied by `speed`, is added to `time`."""
        speed = checks.number(speed, "speed")
        self._set_poses(animation, time, blend, blend_time, weight, loop, speed)

    def _set_poses(
        self,
        animation: Choice,
        time: float,
        blend: Choice,
        blend_time: float | None,
        weight: float,
        loop: bool,
        speed: float,
    ) -> None:
        time, weight = checks.number(time, "time"), checks.number(weight, "weight", 0, 1)
        blend_time = time if blend_time is None else checks.number(blend_time, "blend_time")
        names, poses = self.animations, {}
        first, second = (
            None if choice is None else names[number_of(choice, names, "animation")]
            for choice in (animation, blend)
        )
        for each in self._rigged():
            if (rig := each.rigging.rig) not in poses:
                numbers = _number_in(rig.animations, first), _number_in(rig.animations, second)
                values = (
                    time,
                    blend_time,
                    0.0 if blend is None else weight,
                    speed,
                    *numbers,
                    bool(loop),
                )
                is_meant = animation is None or max(numbers) != AT_REST
                poses[rig] = POSE_LAYOUT.pack(*values) if is_meant else None
            if poses[rig]:
                each._set_pose(poses[rig])


def _number_in(own: Sequence[Animation], wanted: Animation | None) -> int:
    """A model may have two animations of one name, and two models each have a "Walk"."""
    for number, animation in enumerate(own):
        if animation is wanted:
            return number
    return own.index(wanted) if wanted in own else AT_REST
